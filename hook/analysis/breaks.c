#include "hook/analysis/breaks.h"

#include "hook/molecule/model/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

tug_status tug_breaks_add(tug_table *table, tug_break found, tug_error *error) {
  TUG_TRY(tug_reserve(&table->breaks, &table->break_capacity, table->break_count + 1, sizeof found,
                      error));
  table->breaks[table->break_count++] = found;
  return TUG_OK;
}

void tug_breaks_rewind(tug_table *table, double step) {
  while (table->break_count && table->breaks[table->break_count - 1].first > step)
    table->break_count--;
}

/* Whether the work falls back to what one interval between rows could have done from 0, from a
 * value too large to be undone in one. The target may have been reset as well, so its advance is
 * taken from the interval before if that is less. */
static bool work_starts_again(const tug_row *row, const tug_row *first, double largest_force) {
  double advance = fabs(row->target - row[-1].target);
  if (row - 1 > first)
    advance = fmin(advance, fabs(row[-1].target - row[-2].target));
  double most = 2 * largest_force * advance;
  return (row->work == 0 && row[-1].work != 0) ||
         (fabs(row->work) <= most && fabs(row[-1].work) > 2 * most);
}

/* The interval may be changed during a run, so only one that is longer than the equal intervals
 * on either side of it shows that rows are missing. */
static bool skips_rows(const tug_row *row, const tug_row *first, const tug_row *end) {
  if (row - 1 == first || row + 1 == end)
    return false;
  double usual = row[-1].step - row[-2].step;
  return row->step - row[-1].step > usual && row[1].step - row->step == usual;
}

static bool is_known(const tug_table *table, size_t known, const tug_row *row) {
  for (size_t i = 0; i < known; i++)
    if (table->breaks[i].first >= row[-1].step && table->breaks[i].first <= row->step)
      return true;
  return false;
}

tug_status tug_breaks_infer(tug_table *table, size_t count, tug_error *error) {
  const tug_row *first = table->rows, *end = first + count;
  size_t known = table->break_count;
  double largest_force = 0;
  for (const tug_row *row = first; row < end; row++)
    largest_force = fmax(largest_force, fabs(row->force));
  for (const tug_row *row = first + 1; row < end; row++) {
    /* A row that was cut short leaves a hole too, though the bias had none. */
    bool skips = !table->torn && skips_rows(row, first, end);
    bool resets = work_starts_again(row, first, largest_force);
    if ((!skips && !resets) || is_known(table, known, row))
      continue;
    if (skips)
      TUG_TRY(tug_breaks_add(
          table, (tug_break){TUG_MISSING_ROWS, row[-1].step + 1, row->step - 1, 0}, error));
    if (resets)
      TUG_TRY(tug_breaks_add(table, (tug_break){TUG_WORK_RESET, row->step, row->step, 0}, error));
  }
  return TUG_OK;
}

tug_break_text tug_break_describe(const tug_break *found) {
  tug_break_text made;
  char *text = made.text;
  size_t size = sizeof made.text;
  if (found->kind == TUG_GAP)
    snprintf(text, size, "a gap: steps %.0f to %.0f ran with no bias", found->first, found->last);
  else if (found->kind == TUG_MISSING_ROWS)
    snprintf(text, size, "a gap: steps %.0f to %.0f have no rows, and may have had no bias",
             found->first, found->last);
  else if (found->kind == TUG_WORK_RESET)
    snprintf(text, size, "the work was reset to 0 at step %.0f", found->first);
  else if (found->kind == TUG_WORK_JUMP)
    snprintf(text, size,
             "the work jumps at line %" PRId64 ", as when a restart without 'state' has reset it",
             found->line);
  else
    snprintf(text, size,
             "the steps and the work were reset at line %" PRId64 ", where another run begins",
             found->line);
  return made;
}

#include "hook/analysis/table.h"

#include "hook/analysis/breaks.h"
#include "hook/analysis/table_reader.h"
#include "hook/base/log.h"
#include "hook/molecule/model/array.h"

#include <inttypes.h>
#include <math.h>

static bool parse_value(tug_field field, int slot, double *value) {
  if (tug_field_number(field, value))
    return slot != STEP || *value == floor(*value);
  *value = NAN;
  int sign = *field.text == '-';
  bool optional = slot >= COLUMNS || (slot >= POSITION && slot <= FORCE);
  return optional && tug_spells(field.text + sign, (size_t)(field.length - sign), "nan");
}

/* Whether the rest of a line is the beginning of a value. */
static bool is_cut_short(const char *text) {
  text += *text == '-';
  size_t length = strlen(text);
  if (length < 3 && strncmp(text, "nan", length) == 0)
    return true;
  return strspn(text, "0123456789.e+-") == length && strchr("e+-", text[length - 1]);
}

/* A writer that dies leaves part of a row, and the next one ends that line and goes on below. */
static tug_status parse_row(const tug_table_reader *self, double *slots, bool *torn,
                            tug_error *error) {
  const char *cursor = self->lines->text;
  int count = 0;
  *torn = true;
  for (tug_field field; (field = tug_field_next(&cursor)).length; count++) {
    int slot = count < self->width ? self->slot[count] : -1;
    if (slot < 0 || parse_value(field, slot, &slots[slot]))
      continue;
    if (is_cut_short(field.text))
      return TUG_OK;
    return TUG_BAD_LINE(self->lines, error, "the %s, '%.*s', is not a %s number",
                        tug_table_slot_name(slot), field.length < 40 ? field.length : 40,
                        field.text, slot == STEP ? "whole" : "finite");
  }
  if (count > self->width)
    return TUG_BAD_LINE(self->lines, error, "%d values, but the header names %d columns", count,
                        self->width);
  *torn = count < self->width || !self->lines->ended;
  return TUG_OK;
}

/* Whether the work changes by more than the spring could have done. */
static bool work_jumps(const tug_table_reader *self, const tug_row *from, const tug_row *to) {
  return fabs(to->work - from->work) > 2 * self->largest_force * fabs(to->target - from->target);
}

/* The target goes on from the row before, and the position is the image nearest to the target. */
static void unwrap(double period, const tug_row *before, tug_row *row) {
  if (before && isfinite(before->target))
    row->target -= period * round((row->target - before->target) / period);
  if (isfinite(row->target))
    row->position -= period * round((row->position - row->target) / period);
}

/* `row` replaces all rows but the first `kept`. */
static tug_status note_restart(const tug_table_reader *self, size_t kept, const tug_row *row,
                               tug_error *error) {
  tug_table *table = self->table;
  tug_break found = {kept ? TUG_WORK_JUMP : TUG_STEP_RESET, row->step, row->step,
                     self->lines->number};
  bool broken = kept ? work_jumps(self, &table->rows[kept - 1], row)
                     : table->rows[table->count - 1].work != 0;
  bool stated = table->break_count && table->breaks[table->break_count - 1].first == row->step;
  return broken && !stated && !self->states_breaks ? tug_breaks_add(table, found, error) : TUG_OK;
}

static tug_status read_row(tug_table_reader *self, tug_error *error) {
  tug_table *table = self->table;
  if (!self->width)
    return TUG_BAD_LINE(self->lines, error, "%s",
                        self->titled ? "a row comes before the line that names the columns"
                                     : "not a table: '# mdtug table, version 1' should come first; "
                                       "give the file that a client's 'table' key names");
  double slots[SLOTS];
  size_t stride = (size_t)table->stride;
  for (size_t i = 0; i < COLUMNS + stride; i++)
    slots[i] = i <= TIME || i == ENERGY || i == WORK ? 0 : NAN;
  bool torn;
  TUG_TRY(parse_row(self, slots, &torn, error));
  if (torn) {
    if (table->torn++ == 0)
      table->first_torn = self->lines->number;
    return TUG_OK;
  }
  tug_row row = {slots[table->from_plumed ? TIME : STEP],
                 slots[TIME],
                 slots[POSITION],
                 slots[TARGET],
                 slots[FORCE],
                 slots[ENERGY],
                 slots[WORK]};
  size_t kept = table->count;
  while (kept && table->rows[kept - 1].step >= row.step)
    kept--;
  self->largest_force = fmax(self->largest_force, fabs(row.force));
  if (table->variables->quantity.period > 0)
    unwrap(table->variables->quantity.period, kept ? &table->rows[kept - 1] : NULL, &row);
  if (kept < table->count) {
    tug_breaks_rewind(table, row.step);
    TUG_TRY(note_restart(self, kept, &row, error));
  }
  if (!self->states_breaks)
    self->unstated_rows = kept + 1;
  else if (self->unstated_rows > kept)
    self->unstated_rows = kept;
  table->replaced += (int64_t)(table->count - kept);
  TUG_TRY(tug_reserve(&table->rows, &table->capacity, kept + 1, sizeof row, error));
  TUG_TRY(tug_reserve(&table->values, &table->value_capacity, (kept + 1) * stride, sizeof *slots,
                      error));
  if (stride)
    memcpy(table->values + kept * stride, slots + COLUMNS, stride * sizeof *slots);
  table->rows[kept] = row;
  table->count = kept + 1;
  return TUG_OK;
}

static tug_status read_lines(tug_table_reader *self, tug_error *error) {
  for (;;) {
    TUG_TRY(tug_lines_next(self->lines, error));
    const char *text = self->lines->text;
    if (!text)
      break;
    text += strspn(text, " \t");
    if (*text)
      TUG_TRY(*text == '#' ? tug_table_read_comment(self, text + 1, error) : read_row(self, error));
  }
  if (!self->table->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the table has no %srows",
                    self->table->torn ? "complete " : "");
  /* One row more, since a break may lie where the one writer took over from the other. */
  size_t count = self->unstated_rows + (self->unstated_rows < self->table->count);
  return tug_breaks_infer(self->table, count, error);
}

tug_status tug_table_read(const char *path, tug_table *table, tug_error *error) {
  *table = (tug_table){0};
  tug_table_reader self = {.table = table};
  TUG_TRY(tug_lines_open(path, &self.lines, error));
  tug_status status = read_lines(&self, error);
  tug_lines_close(self.lines);
  return status;
}

void tug_table_describe_faults(const char *path, const tug_table *table) {
  if (table->replaced)
    tug_note("%s: the %s goes back; later rows replace %" PRId64 " earlier", path,
             table->from_plumed ? "time" : "step", table->replaced);
  if (table->torn)
    tug_note("warning: %s: line %" PRId64 " is cut short and left out (%" PRId64 " in all)", path,
             table->first_torn, table->torn);
  for (size_t i = 0; i < table->break_count; i++)
    tug_note("warning: %s: %s", path, tug_break_describe(&table->breaks[i]).text);
}

bool tug_table_is_of_a_spring(const tug_table *table) {
  static const char *const springs[] = {"", "harmonic", "distance", "smd"};
  for (size_t i = 0; i < TUG_LENGTH(springs); i++)
    if (strcasecmp(table->bias, springs[i]) == 0)
      return !table->recorded;
  return false;
}

void tug_table_free(tug_table *table) {
  free(table->rows);
  free(table->values);
  free(table->breaks);
}

/* From a list of sums to the tables that the kernels read. The hook takes its list from another
 * process, so every count and index in it is checked here. */
#include "kernels/sums/backend.h"

static bool is_valid(const tug_sum *sum) {
  if (sum->kind < 0 || sum->kind >= TUG_SUM_KINDS || sum->member_count < 1 || sum->part_count < 1 ||
      sum->part_count > TUG_MOST_PARTS)
    return false;
  const tug_switch *s = &sum->switching;
  return sum->kind != TUG_PAIRS_SUM ? sum->row_count == 0
                                    : sum->row_count >= 0 && sum->row_count < sum->member_count &&
                                          s->n > 0 && s->n < s->m && s->m <= TUG_MOST_SWITCH_POWER;
}

static bool has_valid_list(const tug_summer *summer) {
  const tug_sum_counts *counts = &summer->counts;
  int64_t members = 0, partials = 0, factors = 0;
  for (const tug_sum *sum = summer->host.sums; sum < summer->host.sums + counts->sums; sum++) {
    if (!is_valid(sum))
      return false;
    members += sum->member_count;
    partials += (int64_t)sum->part_count * tug_total_count(sum->kind);
    factors += tug_factor_count(sum->kind);
  }
  for (int32_t m = 0; m < counts->members; m++)
    if (summer->host.members[m].entry < 0 || summer->host.members[m].entry >= summer->capacity)
      return false;
  return members == counts->members && partials == counts->partials && factors == counts->factors;
}

/* The parts lie across the columns, and those that are left over split the rows. A part beyond the
 * last full set has no rows. */
static void divide(const tug_sum *sum, int32_t index, int32_t first_member, int32_t first_partial,
                   tug_sum_part *parts) {
  int32_t across = (tug_sum_columns(sum) - 1) / TUG_PART_THREADS + 1;
  across = across < sum->part_count && sum->kind == TUG_PAIRS_SUM ? across : sum->part_count;
  int64_t down = sum->part_count / across, rows = tug_sum_rows(sum);
  for (int32_t p = 0; p < sum->part_count; p++) {
    int64_t set = p / across;
    parts[p] = (tug_sum_part){
        .kind = sum->kind,
        .sum = index,
        .pushes = sum->pushes,
        .first_partial = first_partial + p * tug_total_count(sum->kind),
        .begin = first_member + sum->row_count + p % across * TUG_PART_THREADS,
        .end = first_member + sum->member_count,
        .stride = across * TUG_PART_THREADS,
        .within = !sum->row_count,
        .row_begin = first_member + (int32_t)(set < down ? rows * set / down : rows),
        .row_end = first_member + (int32_t)(set < down ? rows * (set + 1) / down : rows)};
  }
}

/* Appends the parts of the sums that are binned, or of those that are not. */
static int32_t make_parts(tug_summer *summer, bool binned, int32_t count) {
  int32_t first_member = 0, first_partial = 0;
  for (int32_t s = 0; s < summer->counts.sums; s++) {
    const tug_sum *sum = &summer->host.sums[s];
    if (tug_sum_is_binned(summer, sum) == binned) {
      divide(sum, s, first_member, first_partial, &summer->host.parts[count]);
      count += sum->part_count;
    }
    first_member += sum->member_count;
    first_partial += sum->part_count * tug_total_count(sum->kind);
  }
  return count;
}

/* The chains' first shares fill the array from its start, and the others from its end. */
static void make_shares(tug_summer *summer) {
  const tug_sum_tables *tables = &summer->host;
  int32_t *lasts = memset(summer->last_shares, -1, sizeof(int32_t) * (size_t)summer->capacity);
  int32_t m = 0, first_factor = 0, firsts = 0, others = summer->counts.members;
  for (const tug_sum *sum = tables->sums; sum < tables->sums + summer->counts.sums; sum++) {
    for (int32_t end = m + sum->member_count; m < end; m++) {
      const tug_sum_member *member = &tables->members[m];
      if (!sum->pushes)
        continue;
      int32_t *last = &lasts[member->entry], place = *last < 0 ? firsts++ : --others;
      tables->shares[place] =
          (tug_share){member->entry, m, sum->kind, first_factor, -1, member->weight};
      if (*last >= 0)
        tables->shares[*last].next = place;
      *last = place;
    }
    first_factor += tug_factor_count(sum->kind);
  }
  summer->pushed_atom_count = firsts;
}

tug_status tug_sum_tables_make(tug_summer *summer, tug_error *error) {
  if (!has_valid_list(summer))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the list of sums is damaged");
  summer->direct_part_count = make_parts(summer, false, 0);
  make_parts(summer, true, summer->direct_part_count);
  make_shares(summer);
  return TUG_OK;
}

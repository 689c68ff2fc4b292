/* Pairs on the CPU. The distances from one row to a run of columns are taken with vector
 * instructions. The pairs within the cutoff are set aside until they fill a batch, whose switching
 * function is taken with vector instructions too. */
#include "kernels/sums/cpu.h"

#include "kernels/sums/math/wide.h"

typedef struct batch {
  const tug_sums_job *job;
  const tug_sum *sum;
  int count;
  int32_t rows[TUG_PAIR_BATCH], columns[TUG_PAIR_BATCH];
  double d[3][TUG_PAIR_BATCH], r2[TUG_PAIR_BATCH];
  tug_wide totals[TUG_PAIRS_TOTALS];
} batch;

VECTORISED static void add_batch(batch *pairs) {
  double value[TUG_PAIR_BATCH], slope[TUG_PAIR_BATCH];
  uint64_t sums[TUG_PAIRS_TOTALS] = {0}, gradients[3][TUG_PAIR_BATCH];
  const tug_switch switching = pairs->sum->switching;
  int count = pairs->count;
  tug_switch_each(&switching, count, pairs->r2, value, slope);
  for (int i = 0; i < count; i++) {
    uint64_t gradient[3];
    tug_pair_add(value[i], slope[i], (double[]){pairs->d[0][i], pairs->d[1][i], pairs->d[2][i]},
                 gradient, sums);
    for (int c = 0; c < 3; c++)
      gradients[c][i] = gradient[c];
  }
  for (int i = 0; i < TUG_PAIRS_TOTALS; i++)
    pairs->totals[i] += (int64_t)sums[i];
  tug_member_vector *vectors = pairs->job->tables.vectors;
  for (int i = 0; pairs->job->pushes && pairs->sum->pushes && i < count; i++)
    for (int c = 0; c < 3; c++) {
      vectors[pairs->columns[i]].fixed_point[c] += gradients[c][i];
      vectors[pairs->rows[i]].fixed_point[c] -= gradients[c][i];
    }
  pairs->count = 0;
}

/* Takes at most a batch of columns. */
VECTORISED static void meet_some(batch *pairs, tug_pair_atom row, const tug_pair_atom *columns,
                                 int count) {
  const tug_lattice *lattice = &pairs->job->lattice;
  double d[3][TUG_PAIR_BATCH], r2[TUG_PAIR_BATCH], one[3];
  double cutoff2 = pairs->sum->switching.cutoff_squared;
  for (int i = 0; i < count; i++) {
    for (int c = 0; c < 3; c++)
      one[c] = columns[i].x[c] - row.x[c];
    r2[i] = tug_pair_round(lattice, one);
    for (int c = 0; c < 3; c++)
      d[c][i] = one[c];
  }
  for (int i = 0; cutoff2 > pairs->job->rounding_reach2 && i < count; i++) {
    for (int c = 0; c < 3; c++)
      one[c] = d[c][i];
    r2[i] = tug_pair_shorten(lattice, one);
    for (int c = 0; c < 3; c++)
      d[c][i] = one[c];
  }
  /* Whether a pair is near is hard to predict, so the near ones are listed with no branch. */
  int near[TUG_PAIR_BATCH] = {0}, near_count = 0;
  bool within = !pairs->sum->row_count;
  for (int i = 0; i < count; i++) {
    near[near_count] = i;
    near_count += (r2[i] < cutoff2) & tug_pair_counts(within, &row, &columns[i]);
  }
  for (const int *i = near; i < near + near_count; i++) {
    int place = pairs->count++;
    pairs->rows[place] = row.member;
    pairs->columns[place] = columns[*i].member;
    pairs->r2[place] = r2[*i];
    for (int c = 0; c < 3; c++)
      pairs->d[c][place] = d[c][*i];
    if (pairs->count == TUG_PAIR_BATCH)
      add_batch(pairs);
  }
}

static void meet(batch *pairs, const tug_pair_atom *row, const tug_pair_atom *columns,
                 int32_t begin, int32_t end) {
  for (; begin < end; begin += TUG_PAIR_BATCH)
    meet_some(pairs, *row, columns + begin,
              end - begin < TUG_PAIR_BATCH ? end - begin : TUG_PAIR_BATCH);
}

/* Bins that follow each other make one longer run. */
static void meet_neighbours(batch *pairs, const tug_pair_atom *row, const tug_binned_job *binned) {
  const tug_grid *grid = &binned->grid;
  int32_t home = tug_grid_locate(grid, row->x), begin = 0, end = 0;
  for (int32_t step = 0; step < grid->neighbour_count; step++) {
    int32_t bin = tug_grid_neighbour(grid, home, step, NULL);
    if (bin < 0)
      continue;
    if (binned->starts[bin] != end) {
      meet(pairs, row, binned->sorted, begin, end);
      begin = binned->starts[bin];
    }
    end = binned->starts[bin + 1];
  }
  meet(pairs, row, binned->sorted, begin, end);
}

/* Only the parts' sum matters, so each in turn takes as much of it as it can hold. */
static void store_totals(batch *pairs, const tug_binned_job *binned) {
  const tug_wide most = INT64_MAX;
  tug_partial *to = &pairs->job->partials[binned->first_partial];
  for (int32_t part = 0; part < binned->part_count; part++)
    for (tug_wide *rest = pairs->totals; rest < pairs->totals + TUG_PAIRS_TOTALS; rest++) {
      tug_wide taken = *rest > most ? most : *rest < -most ? -most : *rest;
      *rest -= taken;
      tug_partial_store(to++, (uint64_t)taken, pairs->job->sequence);
    }
}

void tug_pairs_sum_on_cpu(const tug_sums_job *job, const tug_binned_job *binned) {
  const tug_sum *sum = &job->tables.sums[binned->sum];
  batch pairs = {.job = job, .sum = sum};
  for (int32_t i = 0; i < sum->member_count; i++)
    pairs.totals[TUG_PAIRS_FAULTS] += tug_pair_atom_is_faulty(&binned->atoms[i]);
  const tug_pair_atom *rows = binned->starts && !sum->row_count ? binned->sorted : binned->atoms;
  for (int32_t i = 0; i < tug_sum_rows(sum) && !pairs.totals[TUG_PAIRS_FAULTS]; i++)
    if (binned->starts)
      meet_neighbours(&pairs, &rows[i], binned);
    else
      meet(&pairs, &rows[i], binned->atoms, sum->row_count ? sum->row_count : i + 1,
           sum->member_count);
  add_batch(&pairs);
  store_totals(&pairs, binned);
}

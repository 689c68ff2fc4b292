#include "kernels/sums/backend.h"

#include "kernels/common/space.h"

#include <stdlib.h>

enum { MOST_MEMBERS = 1 << 29, LEAST_TOTALS = TUG_CENTER_TOTALS, NEIGHBOUR_BINS = 27 };

bool tug_sum_counts_are_valid(const tug_sum_counts *counts) {
  int64_t sums = counts->sums;
  return sums > 0 && sums <= TUG_MOST_SUMS && counts->members >= sums &&
         counts->members <= MOST_MEMBERS && counts->partials >= sums * LEAST_TOTALS &&
         counts->partials <= sums * TUG_MOST_PARTS * TUG_MOST_TOTALS && counts->factors >= sums &&
         counts->factors <= sums * TUG_MOMENTS_FACTORS;
}

static void *take(char *block, size_t *used, size_t size, int32_t count) {
  size_t at = *used;
  *used += (size * (size_t)count + 255) / 256 * 256;
  return block ? block + at : NULL;
}

/* Gives the block's size. With a NULL block it only measures. */
static size_t lay_out(tug_summer *summer, char *block, tug_sum_tables *tables) {
  const tug_sum_counts *counts = &summer->counts;
  size_t used = 0;
  tables->sums = take(block, &used, sizeof(tug_sum), counts->sums);
  tables->members = take(block, &used, sizeof(tug_sum_member), counts->members);
  tables->parts = take(block, &used, sizeof(tug_sum_part), counts->partials / LEAST_TOTALS);
  tables->shares = take(block, &used, sizeof(tug_share), counts->members);
  summer->table_bytes = used;
  tables->slots = take(block, &used, sizeof(int32_t), counts->members);
  tables->vectors = take(block, &used, sizeof(tug_member_vector), counts->members);
  return used;
}

tug_status tug_summer_create(tug_space space, const tug_sum_counts *counts, int32_t capacity,
                             tug_summer **created, tug_error *error) {
  TUG_TRY(tug_space_require(space, error));
  tug_summer *summer = *created = malloc(sizeof *summer);
  if (!summer)
    return TUG_NO_MEMORY(error);
  *summer = (tug_summer){&tug_summer_cpu, space, *counts, capacity, .rounding_reach2 = NAN};
#if TUG_CUDA
  if (space == TUG_CUDA_DEVICE)
    summer->backend = &tug_summer_cuda;
#endif
  size_t bytes = lay_out(summer, NULL, &summer->host);
  summer->host_block = calloc(1, bytes);
  summer->last_shares = calloc((size_t)capacity, sizeof(int32_t));
  if (!summer->host_block || !summer->last_shares)
    return TUG_NO_MEMORY(error);
  if (space == TUG_HOST)
    summer->block = summer->host_block;
  else
    TUG_TRY(summer->backend->allocate(bytes, (void **)&summer->block, error));
  lay_out(summer, summer->host_block, &summer->host);
  lay_out(summer, summer->block, &summer->tables);
  return summer->backend->create(summer, error);
}

void tug_summer_destroy(tug_summer *summer) {
  if (!summer)
    return;
  tug_binner_destroy(summer->binner);
  summer->backend->release(summer->pair_atoms);
  if (summer->block != summer->host_block)
    summer->backend->release(summer->block);
  free(summer->host_block);
  free(summer->last_shares);
  free(summer);
}

tug_status tug_summer_load(tug_summer *summer, const tug_sum *sums, const tug_sum_member *members,
                           void *stream, tug_error *error) {
  const tug_sum_counts *counts = &summer->counts;
  memcpy(summer->host.sums, sums, sizeof *sums * (size_t)counts->sums);
  memcpy(summer->host.members, members, sizeof *members * (size_t)counts->members);
  TUG_TRY(tug_sum_tables_make(summer, error));
  for (int32_t s = 0; s < counts->sums && !summer->pair_atoms; s++)
    if (summer->host.sums[s].kind == TUG_PAIRS_SUM)
      TUG_TRY(summer->backend->allocate(2 * sizeof(tug_pair_atom) * (size_t)counts->members,
                                        (void **)&summer->pair_atoms, error));
  return summer->backend->upload(summer, stream, error);
}

tug_status tug_summer_place(tug_summer *summer, const int32_t *slots, void *stream,
                            tug_error *error) {
  summer->settled = false;
  return summer->backend->place(&(tug_place_job){summer->tables, slots}, summer->counts.members,
                                stream, error);
}

static tug_status adopt_cell(tug_summer *summer, const double cell[9], tug_error *error) {
  const tug_cell *made = &summer->lattice.cell;
  bool same = !isnan(summer->rounding_reach2);
  for (int i = 0; i < 9; i++)
    same &= cell[i] == made->vector[i / 3][i % 3];
  if (same)
    return TUG_OK;
  summer->rounding_reach2 = NAN;
  TUG_TRY(tug_lattice_make(cell, &summer->lattice, error));
  /* A vector shorter than half of each of the cell's thicknesses has fractions below a half. */
  double steepest = 0;
  for (int k = 0; summer->lattice.skewed && k < 3; k++)
    steepest = fmax(steepest, tug_dot(made->reciprocal[k], made->reciprocal[k]));
  summer->rounding_reach2 = steepest > 0 ? 0.2499 / steepest : HUGE_VAL;
  return TUG_OK;
}

/* Where the atoms lie along an axis that is not periodic is not known here. So its bins repeat, as
 * a periodic axis's do; atoms that are far apart may then share one, which costs only time. */
static bool make_grid(const tug_sums_job *job, const tug_sum *sum, tug_grid *grid) {
  double cutoff = sqrt(sum->switching.cutoff_squared), side = cutoff * cbrt(tug_sum_columns(sum));
  if (tug_grid_make((const double *)job->lattice.cell.vector, (double[3]){0},
                    (double[]){side, side, side}, cutoff, tug_sum_columns(sum), grid,
                    NULL) != TUG_OK)
    return false;
  for (int k = 0; k < 3; k++)
    grid->periodic[k] = true;
  return grid->bin_count > NEIGHBOUR_BINS && grid->neighbour_count <= NEIGHBOUR_BINS;
}

static tug_status sort_columns(tug_summer *summer, const tug_sum *sum, tug_binned_job *binned,
                               void *stream, tug_error *error) {
  if (!summer->binner || summer->binner_stream != stream) {
    tug_binner_destroy(summer->binner);
    summer->binner_stream = stream;
    TUG_TRY(tug_binner_create(summer->space, stream, &summer->binner, error));
  }
  const tug_pair_atom *columns = binned->atoms + sum->row_count;
  tug_points points = {sizeof points,
                       {&columns->x[0], &columns->x[1], &columns->x[2]},
                       tug_sum_columns(sum),
                       .stride = sizeof *columns};
  const tug_bins *bins;
  TUG_TRY(tug_binner_sort(summer->binner, &binned->grid, &points, &bins, error));
  binned->starts = bins->start;
  return tug_binner_apply(summer->binner, &(tug_payload){columns, binned->sorted, sizeof *columns},
                          1, error);
}

/* `part` is the sum's first. In a cell of only a few bins, all its pairs are tried after all. */
static tug_status sum_binned(tug_summer *summer, tug_sums_job *job, int32_t part, void *stream,
                             tug_error *error) {
  const tug_sum_part *first = &summer->host.parts[part];
  const tug_sum *sum = &summer->host.sums[first->sum];
  tug_binned_job binned = {first->sum,
                           first->row_begin,
                           sum->member_count,
                           first->first_partial,
                           sum->part_count,
                           summer->pair_atoms,
                           .sorted = summer->pair_atoms + sum->member_count};
  job->tables.parts = summer->tables.parts + part;
  if (!make_grid(job, sum, &binned.grid))
    return summer->backend->sum(summer, job, sum->part_count, stream, error);
  TUG_TRY(summer->backend->list_atoms(job, &binned, stream, error));
  TUG_TRY(sort_columns(summer, sum, &binned, stream, error));
  return summer->backend->sum_binned(job, &binned, stream, error);
}

tug_status tug_summer_sum(tug_summer *summer, tug_sums_job *job, const double cell[9], void *stream,
                          tug_error *error) {
  TUG_TRY(adopt_cell(summer, cell, error));
  job->tables = summer->tables;
  job->lattice = summer->lattice;
  job->rounding_reach2 = summer->rounding_reach2;
  int32_t part = summer->direct_part_count;
  if (part)
    TUG_TRY(summer->backend->sum(summer, job, part, stream, error));
  for (const tug_sum *sum = summer->host.sums;
       summer->pair_atoms && sum < summer->host.sums + summer->counts.sums; sum++)
    if (tug_sum_is_binned(summer, sum)) {
      TUG_TRY(sum_binned(summer, job, part, stream, error));
      part += sum->part_count;
    }
  summer->settled = true;
  return TUG_OK;
}

tug_status tug_summer_push(tug_summer *summer, tug_forces_job *job, void *stream,
                           tug_error *error) {
  job->tables = summer->tables;
  job->atom_count = summer->pushed_atom_count;
  job->factor_count = summer->counts.factors;
  /* As arguments of the launch, the factors spare the kernel a read across the bus. */
  if (!job->verdict && job->factor_count <= TUG_CARRIED_FACTORS) {
    memcpy(job->carried, job->factors, sizeof(double) * (size_t)job->factor_count);
    job->factors = NULL;
  }
  return job->atom_count ? summer->backend->push(summer, job, stream, error) : TUG_OK;
}

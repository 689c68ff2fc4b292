/* The CPU adds in the order of the GPU's threads, so that the two give the same bits. A run may
 * then pass from one to the other at any step, as it does at a restart. */
#include "kernels/sums/cpu.h"

#include <stdlib.h>

enum { LANES = 32 };

static tug_status create(tug_summer *summer, tug_error *error) {
  (void)summer, (void)error;
  return TUG_OK;
}

static tug_status allocate(size_t bytes, void **memory, tug_error *error) {
  *memory = malloc(bytes);
  return *memory ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status upload(tug_summer *summer, void *stream, tug_error *error) {
  (void)stream, (void)error;
  memset(summer->tables.vectors, 0, sizeof(tug_member_vector) * (size_t)summer->counts.members);
  return TUG_OK;
}

static tug_status place(const tug_place_job *job, int32_t count, void *stream, tug_error *error) {
  (void)stream, (void)error;
  for (int32_t m = 0; m < count; m++)
    tug_place_member(job, m);
  return TUG_OK;
}

TUG_ALWAYS_INLINE void add_member(const tug_sums_job *job, const tug_sum_part *part, int32_t kind,
                                  int32_t m, double *sums) {
  const tug_sum_tables *tables = &job->tables;
  int32_t slot = tables->slots[m];
  double x[3], n[3];
  if (slot < 0)
    return;
  tug_atoms_position(&job->atoms, slot, (const double *)job->lattice.cell.vector, x, n);
  tug_sum_add_member(job, kind, &tables->sums[part->sum].springs, &tables->members[m], x,
                     tug_atoms_fixed(&job->atoms, slot), tables->vectors[m].real, sums);
}

/* Each warp's lanes are added as a tree, and then the warps in turn. */
TUG_ALWAYS_INLINE void sum_part(const tug_sums_job *job, const tug_sum_part *part, int32_t kind) {
  const int width = tug_total_count(kind);
  double totals[TUG_MOST_TOTALS] = {0}, lanes[LANES][TUG_MOST_TOTALS];
  for (int32_t first = part->begin; first < part->begin + TUG_PART_THREADS && first < part->end;
       first += LANES) {
    int used = part->end - first < LANES ? part->end - first : LANES;
    for (int lane = 0; lane < used; lane++)
      memset(lanes[lane], 0, sizeof(double) * (size_t)width);
    for (int32_t row = first; row < part->end; row += part->stride)
      for (int lane = 0; lane < used && row + lane < part->end; lane++)
        add_member(job, part, kind, row + lane, lanes[lane]);
    for (int offset = LANES / 2; offset; offset /= 2)
      for (int lane = 0; lane < offset && lane + offset < used; lane++)
        for (int i = 0; i < width; i++)
          lanes[lane][i] += lanes[lane + offset][i];
    for (int i = 0; i < width; i++)
      totals[i] += lanes[0][i];
  }
  for (int i = 0; i < width; i++) {
    uint64_t bits;
    memcpy(&bits, &totals[i], sizeof bits);
    tug_partial_store(&job->partials[part->first_partial + i], bits, job->sequence);
  }
}

VECTORISED static void sum_members(const tug_sums_job *job, const tug_sum_part *part) {
  if (part->kind == TUG_CENTER_SUM)
    sum_part(job, part, TUG_CENTER_SUM);
  else if (part->kind == TUG_MOMENTS_SUM)
    sum_part(job, part, TUG_MOMENTS_SUM);
  else
    sum_part(job, part, TUG_SPRINGS_SUM);
}

static tug_status list_atoms(const tug_sums_job *job, const tug_binned_job *binned, void *stream,
                             tug_error *error) {
  (void)stream, (void)error;
  for (int32_t i = 0; i < binned->member_count; i++)
    binned->atoms[i] = tug_pair_atom_of(job, binned->first_member + i);
  return TUG_OK;
}

static void announce(const tug_sums_job *job) {
  if (job->begun)
    __atomic_store_n(job->begun, job->sequence, __ATOMIC_RELEASE);
}

static tug_status sum_parts(tug_summer *summer, const tug_sums_job *job, int32_t count,
                            void *stream, tug_error *error) {
  for (const tug_sum_part *part = job->tables.parts; part < job->tables.parts + count;) {
    const tug_sum *sum = &job->tables.sums[part->sum];
    if (part->kind != TUG_PAIRS_SUM) {
      sum_members(job, part++);
      continue;
    }
    tug_binned_job all = {part->sum,           part->row_begin, sum->member_count,
                          part->first_partial, sum->part_count, .atoms = summer->pair_atoms};
    list_atoms(job, &all, stream, error);
    tug_pairs_sum_on_cpu(job, &all);
    part += sum->part_count;
  }
  announce(job);
  return TUG_OK;
}

static tug_status sum_binned(const tug_sums_job *job, const tug_binned_job *binned, void *stream,
                             tug_error *error) {
  (void)stream, (void)error;
  tug_pairs_sum_on_cpu(job, binned);
  announce(job);
  return TUG_OK;
}

static tug_status push(tug_summer *summer, const tug_forces_job *job, void *stream,
                       tug_error *error) {
  (void)summer, (void)stream, (void)error;
  if (job->verdict && __atomic_load_n(job->verdict, __ATOMIC_ACQUIRE) != job->apply)
    return TUG_OK;
  const tug_share *shares = job->tables.shares;
  for (const tug_share *share = shares; share < shares + job->atom_count; share++)
    tug_push_atom(job, *share, job->tables.slots[share->member],
                  job->factors ? job->factors : job->carried);
  return TUG_OK;
}

const tug_summer_backend tug_summer_cpu = {.least_binned_pairs = 2e4,
                                           .create = create,
                                           .allocate = allocate,
                                           .release = free,
                                           .upload = upload,
                                           .place = place,
                                           .sum = sum_parts,
                                           .list_atoms = list_atoms,
                                           .sum_binned = sum_binned,
                                           .push = push};

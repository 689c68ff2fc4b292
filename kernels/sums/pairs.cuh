// Pairs on the GPU: all of them, or those of neighbouring bins.
#ifndef TUG_KERNELS_SUMS_PAIRS_CUH
#define TUG_KERNELS_SUMS_PAIRS_CUH

#include "kernels/sums/parts.cuh"

namespace tug_parts {

struct PairSums {
  const tug_sums_job &job;
  const tug_switch switching;
  const bool within, pushes;
  uint64_t totals[TUG_PAIRS_TOTALS] = {};

  // Adds the pair if it counts and is near, and then gives the gradient at the column.
  __device__ bool meet(const tug_pair_atom &row, const tug_pair_atom &column, uint64_t *gradient) {
    double d[3], value, slope, r2 = tug_pair_vector(&job.lattice, row.x, column.x, d);
    if (switching.cutoff_squared > job.rounding_reach2)
      r2 = tug_pair_shorten(&job.lattice, d);
    if (!(r2 < switching.cutoff_squared) || !tug_pair_counts(within, &row, &column))
      return false;
    tug_switch_each(&switching, 1, &r2, &value, &slope);
    tug_pair_add(value, slope, d, gradient, totals);
    return true;
  }

  __device__ void push(int32_t member, int axis, uint64_t gradient) const {
    uint64_t *sum = &job.tables.vectors[member].fixed_point[axis];
    if (pushes && gradient)
      atomicAdd(reinterpret_cast<unsigned long long *>(sum), gradient);
  }

  // For a row that the whole warp has met. `gradient` is the columns', and has a fourth value, 0.
  __device__ void push_row(int32_t member, uint64_t *gradient) const {
    uint64_t total = add_lanes<4>(gradient);
    if (lane() % (lanes / 4) == 0 && lane() / (lanes / 4) < 3)
      push(member, lane() / (lanes / 4), -total);
  }
};

// Each lane has one row, and lends it to the whole warp in turn.
__device__ inline void meet_rows(PairSums &sums, const tug_pair_atom &mine, int count,
                                 const tug_pair_atom &column, uint64_t *column_gradient) {
#pragma unroll 1
  for (int r = 0; r < count; r++) {
    tug_pair_atom row = {{}, __shfl_sync(all_lanes, mine.slot, r), mine.member - lane() + r};
    for (int c = 0; c < 3; c++)
      row.x[c] = __shfl_sync(all_lanes, mine.x[c], r);
    uint64_t gradient[4] = {};
    bool near = column.slot >= 0 && sums.meet(row, column, gradient);
    for (int c = 0; c < 3; c++)
      column_gradient[c] += gradient[c];
    if (__any_sync(all_lanes, near) && sums.pushes)
      sums.push_row(row.member, gradient);
  }
}

template <class Atom> __device__ void sum_pairs(const tug_sums_job &job, const tug_sum_part &part) {
  const int32_t *slots = job.tables.slots;
  PairSums sums = {job, job.tables.sums[part.sum].switching, part.within != 0,
                   job.pushes && part.pushes};
  // The lanes of a warp go round together, since they exchange rows.
  for (int32_t m = part.begin + thread(); m - lane() < part.end; m += part.stride) {
    tug_pair_atom column = {{}, m < part.end ? slots[m] : -1, m};
    uint64_t gradient[3] = {};
    for (int32_t first = part.row_begin; first < part.row_end; first += lanes) {
      int32_t r = first + lane();
      tug_pair_atom row = {{}, r < part.row_end ? slots[r] : -1, r};
      await_earlier_kernels();
      Atom of_row(job.atoms, row.slot), of_column(job.atoms, column.slot);
      of_row.position(job, row.x);
      of_column.position(job, column.x);
      sums.totals[TUG_PAIRS_FAULTS] += (r < part.row_end && tug_pair_atom_is_faulty(&row)) ||
                                       (m < part.end && tug_pair_atom_is_faulty(&column));
      meet_rows(sums, row, min(part.row_end - first, lanes), column, gradient);
    }
    for (int c = 0; m < part.end && c < 3; c++)
      sums.push(m, c, gradient[c]);
  }
  hand_over(job, sums.totals, TUG_PAIRS_TOTALS, part.first_partial);
}

// A warp takes a row, and each of its lanes one of the neighbouring bins.
__device__ inline void sum_binned_pairs(const tug_sums_job &job, const tug_binned_job &binned) {
  const tug_sum &sum = job.tables.sums[binned.sum];
  const tug_grid *grid = &binned.grid;
  PairSums sums = {job, sum.switching, !sum.row_count, job.pushes && sum.pushes};
  for (int32_t i = tug_each::element(); i < binned.member_count; i += binned.part_count * threads)
    sums.totals[TUG_PAIRS_FAULTS] += tug_pair_atom_is_faulty(&binned.atoms[i]);
  const tug_pair_atom *rows = sums.within ? binned.sorted : binned.atoms;
  for (int32_t i = tug_each::element() / lanes, count = tug_sum_rows(&sum); i < count;
       i += binned.part_count * warps) {
    const tug_pair_atom row = rows[i];
    int32_t home = tug_grid_locate(grid, row.x), bin = -1;
    if (home < grid->bin_count && lane() < grid->neighbour_count)
      bin = tug_grid_neighbour(grid, home, lane(), nullptr);
    uint64_t row_gradient[4] = {}, gradient[3];
    for (int32_t j = bin < 0 ? 0 : binned.starts[bin], end = bin < 0 ? 0 : binned.starts[bin + 1];
         j < end; j++) {
      const tug_pair_atom column = binned.sorted[j];
      if (!sums.meet(row, column, gradient))
        continue;
      for (int c = 0; c < 3; c++) {
        row_gradient[c] += gradient[c];
        sums.push(column.member, c, gradient[c]);
      }
    }
    sums.push_row(row.member, row_gradient);
  }
  hand_over(job, sums.totals, TUG_PAIRS_TOTALS,
            binned.first_partial + static_cast<int32_t>(blockIdx.x) * TUG_PAIRS_TOTALS);
}

} // namespace tug_parts

#endif

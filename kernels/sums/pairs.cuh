// Pairs on the GPU: all of them, or those of neighbouring bins.
//
// A near pair takes ten times the instructions of a far one, and few are near. So a warp sets the
// near ones aside, and works them out when it has one for each lane.
#ifndef TUG_KERNELS_SUMS_PAIRS_CUH
#define TUG_KERNELS_SUMS_PAIRS_CUH

#include "kernels/sums/parts.cuh"

namespace tug_parts {

// All its functions are for the whole warp.
class PairSums {
public:
  uint64_t totals[TUG_PAIRS_TOTALS] = {};

  __device__ PairSums(const tug_sums_job &of, const tug_switch &given, bool pushing)
      : job(of), switching(given), pushes(pushing), near(near_pairs()) {}

  // Sets the pair aside if it `counts` and is near. With `backwards`, the vector is taken from the
  // column, since half a cell rounds otherwise in one direction than in the other.
  __device__ void meet(const tug_pair_atom &row, const tug_pair_atom &column, bool counts,
                       bool backwards) {
    const double sign = backwards ? -1 : 1;
    double d[3];
    for (int c = 0; c < 3; c++)
      d[c] = sign * (column.x[c] - row.x[c]);
    double r2 = tug_pair_round(&job.lattice, d);
    if (switching.cutoff_squared > job.rounding_reach2)
      r2 = tug_pair_shorten(&job.lattice, d);
    const bool kept = counts && r2 < switching.cutoff_squared;
    const unsigned keepers = __ballot_sync(all_lanes, kept);
    if (kept) {
      const int place = count + __popc(keepers & ((1U << lane()) - 1));
      for (int c = 0; c < 3; c++)
        near.d[c][place] = sign * d[c];
      near.rows[place] = row.member;
      near.columns[place] = column.member;
    }
    count += __popc(keepers);
  }

  // After each meeting. Works out the pairs if they fill the warp, or after the last, all of them.
  __device__ void add_near(bool last) {
#pragma unroll 1
    while (count >= (last ? 1 : lanes)) {
      const int taken = min(count, lanes), place = count - 1 - lane();
      count -= taken;
      __syncwarp();
      uint64_t gradient[3] = {};
      int32_t row = -1, column = -1;
      if (lane() < taken) {
        const double d[3] = {near.d[0][place], near.d[1][place], near.d[2][place]};
        double r2 = tug_fused_dot(d, d), value, slope;
        tug_switch_each(&switching, 1, &r2, &value, &slope);
        tug_pair_add(value, slope, d, gradient, totals);
        row = near.rows[place];
        column = near.columns[place];
      }
      __syncwarp();
      if (!pushes)
        continue;
      push(column, gradient);
      push_rows(row, gradient);
    }
  }

private:
  struct Near {
    double d[3][2 * lanes]; // from the row to the column
    int32_t rows[2 * lanes], columns[2 * lanes];
  };

  __device__ static Near &near_pairs() {
    __shared__ Near by_warp[warps];
    return by_warp[thread() / lanes];
  }

  // Adds to the gradient of each lane's member, unless that is -1. The cache takes its atomics one
  // sector at a time, so a member's three go out together, from neighbouring lanes. They get there
  // through the places that the pairs have left free.
  __device__ void push(int32_t member, const uint64_t gradient[3]) const {
    near.rows[count + lane()] = member;
    for (int c = 0; c < 3; c++)
      near.d[c][count + lane()] = __longlong_as_double(static_cast<long long>(gradient[c]));
    __syncwarp();
#pragma unroll
    for (int i = lane(); i < 3 * lanes; i += lanes) {
      const int place = count + i / 3, c = i % 3;
      if (const int32_t to = near.rows[place]; to >= 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(&job.tables.vectors[to].fixed_point[c]),
                  static_cast<unsigned long long>(__double_as_longlong(near.d[c][place])));
    }
    __syncwarp();
  }

  // A row's pairs are in neighbouring lanes. Many of them are added up first, or they would queue
  // for its gradient. A lane with no pair has the row -1.
  __device__ void push_rows(int32_t row, uint64_t gradient[3]) const {
    const bool first = __shfl_up_sync(all_lanes, row, 1) != row || lane() == 0;
    const unsigned later_firsts = __ballot_sync(all_lanes, first) >> lane() >> 1;
    const int followers =
        later_firsts ? __ffs(static_cast<int>(later_firsts)) - 1 : lanes - 1 - lane();
    const bool many = __any_sync(all_lanes, row >= 0 && followers >= lanes / 4);
#pragma unroll 1
    for (int apart = 1; many && apart < lanes; apart *= 2)
      for (int c = 0; c < 3; c++) {
        const uint64_t more = __shfl_down_sync(all_lanes, gradient[c], apart);
        gradient[c] += apart <= followers ? more : 0;
      }
    for (int c = 0; c < 3; c++)
      gradient[c] = -gradient[c];
    push(first || !many ? row : -1, gradient);
  }

  const tug_sums_job &job;
  const tug_switch switching;
  const bool pushes;
  Near &near;
  int count = 0;
};

// Within one group, a pair counts once: in the row of its first atom or of its second, by turns, so
// that every row has as many.
__device__ inline void meet(PairSums &sums, bool within, const tug_pair_atom &row,
                            const tug_pair_atom &column) {
  const bool backwards = within && (row.member ^ column.member) & 1;
  const bool counts =
      backwards ? tug_pair_counts(true, &column, &row) : tug_pair_counts(within, &row, &column);
  sums.meet(row, column, column.slot >= 0 && counts, backwards);
}

template <class Atom> __device__ void sum_pairs(const tug_sums_job &job, const tug_sum_part &part) {
  const int32_t *slots = job.tables.slots;
  PairSums sums(job, job.tables.sums[part.sum].switching, job.pushes && part.pushes);
  // The lanes of a warp go round together. Each has one row, and lends it to them all in turn.
  for (int32_t m = part.begin + thread(); m - lane() < part.end; m += part.stride) {
    tug_pair_atom column = {{}, m < part.end ? slots[m] : -1, m};
    for (int32_t first = part.row_begin; first < part.row_end; first += lanes) {
      int32_t r = first + lane();
      tug_pair_atom mine = {{}, r < part.row_end ? slots[r] : -1, r};
      await_earlier_kernels();
      Atom of_row(job.atoms, mine.slot), of_column(job.atoms, column.slot);
      of_row.position(job, mine.x);
      of_column.position(job, column.x);
      sums.totals[TUG_PAIRS_FAULTS] += (r < part.row_end && tug_pair_atom_is_faulty(&mine)) ||
                                       (m < part.end && tug_pair_atom_is_faulty(&column));
#pragma unroll 1
      for (int i = 0; i < min(part.row_end - first, lanes); i++) {
        tug_pair_atom row = {{}, __shfl_sync(all_lanes, mine.slot, i), first + i};
        for (int c = 0; c < 3; c++)
          row.x[c] = __shfl_sync(all_lanes, mine.x[c], i);
        meet(sums, part.within, row, column);
        sums.add_near(row.member + 1 == part.row_end);
      }
    }
  }
  hand_over(job, sums.totals, TUG_PAIRS_TOTALS, part.first_partial);
}

// A warp takes a row, and each of its lanes one of the neighbouring bins.
__device__ inline void sum_binned_pairs(const tug_sums_job &job, const tug_binned_job &binned) {
  const tug_sum &sum = job.tables.sums[binned.sum];
  const tug_grid *grid = &binned.grid;
  PairSums sums(job, sum.switching, job.pushes && sum.pushes);
  for (int32_t i = tug_each::element(); i < binned.member_count; i += binned.part_count * threads)
    sums.totals[TUG_PAIRS_FAULTS] += tug_pair_atom_is_faulty(&binned.atoms[i]);
  const bool within = !sum.row_count;
  const tug_pair_atom *rows = within ? binned.sorted : binned.atoms;
  for (int32_t i = tug_each::element() / lanes, count = tug_sum_rows(&sum); i < count;
       i += binned.part_count * warps) {
    const tug_pair_atom row = rows[i];
    int32_t home = tug_grid_locate(grid, row.x), bin = -1;
    if (home < grid->bin_count && lane() < grid->neighbour_count)
      bin = tug_grid_neighbour(grid, home, lane(), nullptr);
    // Within one group, a pair is met from the atom that is sorted first.
    int32_t j = bin < 0 ? 0 : max(binned.starts[bin], within ? i + 1 : 0);
    const int32_t end = bin < 0 ? 0 : binned.starts[bin + 1];
    for (tug_pair_atom next = binned.sorted[j < end ? j : 0]; __any_sync(all_lanes, j < end); j++) {
      const tug_pair_atom column = next;
      next = binned.sorted[j + 1 < end ? j + 1 : 0];
      sums.meet(row, column, j < end && (within || tug_pair_counts(false, &row, &column)),
                within && column.member < row.member);
      sums.add_near(false);
    }
  }
  sums.add_near(true);
  hand_over(job, sums.totals, TUG_PAIRS_TOTALS,
            binned.first_partial + static_cast<int32_t>(blockIdx.x) * TUG_PAIRS_TOTALS);
}

} // namespace tug_parts

#endif

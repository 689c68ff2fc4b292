/* The centre of mass of the centre selection on the CPU. */
#include "kernels/pbc/cpu.h"

VECTORISED static void seek_reference(const tug_pass *pass, const tug_gathering *gathering) {
  const bool single = is_single(&gathering->points);
  double points[TUG_SAMPLES][3];
  for (int k = 0; k < gathering->sample_count; k++)
    tug_piece_load(single, gathering, gathering->samples[k].piece, points[k]);
  tug_candidate *candidates = gathering->state->candidates;
  for (int start = 0; start < TUG_STARTS; start++) {
    tug_candidate_start(pass, single, gathering, start, &candidates[start]);
    for (int refinement = 0; refinement < TUG_REFINEMENTS; refinement++) {
      int64_t sum[4] = {0};
      for (int k = 0; k < gathering->sample_count; k++) {
        double d[3];
        for (int c = 0; c < 3; c++)
          d[c] = points[k][c] - candidates[start].reference[c];
        tug_piece_gather(&pass->lattice, d);
        tug_candidate_weigh(&pass->lattice, d, gathering->samples[k].weight, sum);
      }
      tug_candidate_refine(sum, &candidates[start]);
    }
    if (tug_candidate_is_tight(&candidates[0]))
      break;
  }
  tug_candidates_choose(pass, single, gathering);
}

VECTORISED static void weigh_block(const tug_pass *pass, const tug_gathering *gathering,
                                   int32_t first, int64_t total[3]) {
  int64_t sum[3] = {0};
  for (int32_t piece = first; piece < first + BLOCK && piece < gathering->count; piece++) {
    double p[3];
    tug_piece_load(is_single(&gathering->points), gathering, piece, p);
    tug_piece_weigh(pass, gathering->unwrapped.axis[0] != NULL, gathering, piece,
                    gathering->state->center, p, gathering->weights[piece], sum);
  }
  for (int c = 0; c < 3; c++)
    total[c] += sum[c];
}

tug_status tug_gather_on_cpu(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                             double *copy, tug_error *error) {
  (void)error;
  if (!tug_gathering_follows(pass, gathering))
    seek_reference(pass, gathering);
  int64_t *sum = gathering->state->sum;
#pragma omp parallel for num_threads(thread_count(queue, gathering->count)) reduction(+ : sum[:3])
  for (int32_t first = 0; first < gathering->count; first += BLOCK)
    weigh_block(pass, gathering, first, sum);
  tug_gathering_finish(gathering->state, copy);
  return TUG_OK;
}

/* U = k/2 (|R2 - R1| - d0)^2 between the centres of mass of two groups, with no minimum image.
 * What the C plugin and the CUDA plugin share. */
#ifndef SPRING_H
#define SPRING_H

#include <mdtug/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __CUDACC__
#define SPRING_MATH __host__ __device__ static inline
#else
#define SPRING_MATH static inline
#endif

typedef struct spring {
  double k, d0;
  int32_t split; /* the place of the second group's first atom */
} spring;

/* For each group, the sums of m x, m y, m z and m. */
typedef struct moments {
  double of[2][4];
} moments;

SPRING_MATH void spring_weigh(const tug_plugin_frame *frame, int32_t j, double sums[4]) {
  for (int c = 0; c < 3; c++)
    sums[c] += frame->masses[j] * frame->positions[j + c * frame->count];
  sums[3] += frame->masses[j];
}

/* Returns the energy, and gives the force on the second group. */
SPRING_MATH double spring_pull(const spring *self, const moments *sums, double force[3]) {
  double gap[3];
  for (int c = 0; c < 3; c++)
    gap[c] = sums->of[1][c] / sums->of[1][3] - sums->of[0][c] / sums->of[0][3];
  double distance = sqrt(gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2]);
  double stretch = distance - self->d0;
  for (int c = 0; c < 3; c++)
    force[c] = distance == 0 ? 0 : -self->k * stretch * gap[c] / distance;
  return self->k / 2 * stretch * stretch;
}

SPRING_MATH void spring_spread(const spring *self, const tug_plugin_frame *frame,
                               const moments *sums, const double force[3], int32_t j) {
  double mass_fraction = frame->masses[j] / (j < self->split ? -sums->of[0][3] : sums->of[1][3]);
  for (int c = 0; c < 3; c++)
    frame->forces[j + c * frame->count] = mass_fraction * force[c];
}

static inline tug_status spring_create(tug_plugin_setup *setup, tug_error *error) {
  if (setup->group_count != 2) {
    snprintf(error->message, sizeof error->message, "select must list two groups");
    return TUG_ERROR_INPUT;
  }
  spring *self = (spring *)malloc(sizeof *self);
  if (!self) {
    snprintf(error->message, sizeof error->message, "out of memory");
    return TUG_ERROR_RUNTIME;
  }
  setup->self = self;
  setup->reads = TUG_PLUGIN_MASSES;
  self->split = setup->starts[1];
  tug_status status = setup->number(setup, "k", &self->k, error);
  return status == TUG_OK ? setup->number(setup, "d0", &self->d0, error) : status;
}

#endif

/* Steered molecular dynamics: a moving spring on a group's mass centre R.
 *
 *   D = R - R0    s = D.n    P = D - s n    lag = travel - s
 *   U = k lag^2 / 2 + k2 |P|^2 / 2    F = k lag n - k2 P    f_i = F m_i / M */
#ifndef TUG_KERNELS_STEERING_MATH_SMD_H
#define TUG_KERNELS_STEERING_MATH_SMD_H

#include "kernels/common/atoms.h"

typedef struct tug_spring {
  double k, k2;
  double direction[3]; /* n, of length 1 */
  double reference[3]; /* R0 */
  double travel;       /* how far the target has moved from R0 */
} tug_spring;

typedef struct tug_pull {
  double center[3], force[3];
  double extension; /* s */
  double energy;
} tug_pull;

typedef struct tug_smd_job {
  tug_spring spring;
  int32_t count;
  const double *positions, *masses;
  double total_mass;
  double offset[3]; /* added to the mass centre: what making the group whole moves it by */
  double *forces;
  tug_pull *result; /* in memory that the host can read */
} tug_smd_job;

TUG_INLINE void tug_smd_weigh(const tug_smd_job *job, int32_t j, double moment[3]) {
  for (int c = 0; c < 3; c++)
    moment[c] += job->masses[j] * job->positions[j + (ptrdiff_t)c * job->count];
}

TUG_INLINE tug_pull tug_smd_pull(const tug_smd_job *job, const double moment[3]) {
  const tug_spring *spring = &job->spring;
  tug_pull pull;
  double across[3];
  for (int c = 0; c < 3; c++) {
    pull.center[c] = moment[c] / job->total_mass + job->offset[c];
    across[c] = pull.center[c] - spring->reference[c];
  }
  pull.extension = tug_dot(across, spring->direction);
  double lag = spring->travel - pull.extension;
  for (int c = 0; c < 3; c++) {
    across[c] -= pull.extension * spring->direction[c];
    pull.force[c] = spring->k * lag * spring->direction[c] - spring->k2 * across[c];
  }
  pull.energy = 0.5 * (spring->k * lag * lag + spring->k2 * tug_dot(across, across));
  return pull;
}

TUG_INLINE void tug_smd_share(const tug_smd_job *job, int32_t j, const double force[3]) {
  double share = job->masses[j] / job->total_mass;
  for (int c = 0; c < 3; c++)
    job->forces[j + (ptrdiff_t)c * job->count] = share * force[c];
}

#endif

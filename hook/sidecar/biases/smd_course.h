/* Where a pull's target goes, and how `mdtug set` changes that without a jump. */
#ifndef TUG_BIASES_SMD_COURSE_H
#define TUG_BIASES_SMD_COURSE_H

#include "hook/sidecar/biases/smd_state.h"

enum { TUG_SET_K = 1, TUG_SET_K2 = 2, TUG_SET_VELOCITY = 4, TUG_SET_DIRECTION = 8 };

typedef struct tug_smd_change {
  unsigned given; /* TUG_SET_ bits */
  double k, k2, velocity, direction[3];
} tug_smd_change;

/* Scales a direction to length 1. */
tug_status tug_smd_aim(double direction[3], tug_error *error);

tug_spring tug_smd_spring_at(const tug_smd_course *course, int64_t step);

/* Adds one assignment to a change. */
tug_status tug_smd_change_parse(const char *key, const char *value, tug_smd_change *change,
                                tug_error *error);

/* Changes the course for `step` and after. If the state is that of the step before, `continued`,
 * the energy that the change gives the spring is added to the work. A new direction needs that. */
void tug_smd_change_apply(const tug_smd_change *change, int64_t step, bool continued,
                          tug_smd_state *state);

#endif

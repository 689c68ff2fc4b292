/* ABF's extended variables: one particle for each variable, on a spring to it, in Langevin
 * dynamics. Time is counted in steps, so that it is stable whatever the engine's time step and
 * units. */
#ifndef TUG_BIASES_ADAPTIVE_EXTENDED_H
#define TUG_BIASES_ADAPTIVE_EXTENDED_H

#include "hook/adaptive/history.h"

/* A state is a sample. These are the places of its values for axis `a`. */
#define TUG_VARIABLE_OF(header, a) (a)
#define TUG_EXTENDED_OF(header, a) ((header)->axis_count + (a))
#define TUG_VELOCITY_OF(header, a) (2 * (header)->axis_count + (a))

typedef struct tug_extended_dynamics {
  const tug_history_header *header;
  double oscillation, damping; /* in steps */
  uint64_t seed;
} tug_extended_dynamics;

/* Whether the grid goes all the way round a periodic variable. */
static inline bool tug_is_closed(const tug_history_axis *axis) {
  return axis->period && axis->upper - axis->lower >= axis->period;
}

/* At rest, where the variables are. */
tug_record tug_extended_place(const tug_history_header *header, int64_t step, const double *values);

/* Whether one integration step can go from the state's step to this one. */
bool tug_extended_reaches(const tug_extended_dynamics *dynamics, const tug_record *state,
                          int64_t step);

/* The state at a step that it reaches, but for the variables, which stay as they were. `forces` act
 * on the extended variables, besides the springs and the bounds. */
tug_record tug_extended_advance(const tug_extended_dynamics *dynamics, const tug_record *state,
                                const double *forces, int64_t step);

#endif

/* The work of viewers' forces, atom by atom, by the trapezoid rule over the steps at which an atom
 * is pushed. It gets a row in the push log when its force begins, changes or ends. */
#ifndef TUG_CLIENTS_STREAM_IMD_PUSH_WORK_H
#define TUG_CLIENTS_STREAM_IMD_PUSH_WORK_H

#include "hook/sidecar/clients/push_log.h"

typedef struct tug_pushed_atom {
  int32_t id;
  bool goes_on;
  double position[3], force[3], work;
} tug_pushed_atom;

/* Start it zeroed. */
typedef struct tug_push_work {
  tug_push_log log;
  int64_t step;
  int32_t count;
  tug_pushed_atom *atoms, *spare; /* those of `step`; and room for the next */
  int32_t *places;                /* by id: 1 + the place in `atoms`, or 0 */
} tug_push_work;

tug_status tug_push_work_create(tug_push_work *self, const tug_run *run, int32_t capacity,
                                tug_error *error);
void tug_push_work_destroy(tug_push_work *self);

/* For a new step. `forces` has x, y and z of each atom in turn, and `positions` is planar. */
void tug_push_work_step(tug_push_work *self, const tug_evaluation *evaluation, const tug_list *list,
                        const double *forces, const double *positions);
void tug_push_work_stop(tug_push_work *self);

#endif

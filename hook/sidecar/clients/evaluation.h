/* One force evaluation, as a client sees it. The framework classifies it once, against the steps
 * that the client has had before, in this sidecar or in an earlier one of the same simulation. */
#ifndef TUG_CLIENTS_EVALUATION_H
#define TUG_CLIENTS_EVALUATION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum tug_evaluation_kind {
  TUG_FIRST,  /* its first step in this simulation, which may have started from a checkpoint */
  TUG_NEXT,   /* the step after the last */
  TUG_GAP,    /* a later step: those in between were made without it */
  TUG_REWIND, /* an earlier step: the engine has loaded a checkpoint, or reset its count */
  TUG_REPEAT, /* the last step again, perhaps at other positions */
  TUG_TRIAL   /* no step: a barostat's or a minimiser's positions, or a report's */
} tug_evaluation_kind;

/* In angstrom and ps. */
typedef struct tug_evaluation {
  tug_evaluation_kind kind;
  int64_t step;
  bool stepped;      /* whether the client has had a step before this evaluation */
  int64_t last_step; /* and if so, the last */
  /* For TUG_FIRST and TUG_REWIND, the step at which the engine began or restarted: it made those
   * from there to `step` with no sidecar. For any other kind it is `step`. */
  int64_t start_step;
  double time, dt, cell[9];
  bool has_totals; /* the total forces are valid, and are those of `totals_step` */
  int64_t totals_step;
} tug_evaluation;

/* Only these advance work, schedules and files. */
static inline bool tug_is_new_step(const tug_evaluation *evaluation) {
  return evaluation->kind != TUG_REPEAT && evaluation->kind != TUG_TRIAL;
}

/* Whatever a client's files hold from `start_step` on then belongs to an abandoned future. */
static inline bool tug_is_restart(const tug_evaluation *evaluation) {
  return evaluation->kind == TUG_FIRST || evaluation->kind == TUG_REWIND;
}

/* The first step to move aside, of a file of frames that starts at `first_step`. The frame of
 * `start_step` stays, but a run that began where the file does may be another run, and its first
 * frame went unseen. */
static inline int64_t tug_first_abandoned_frame(const tug_evaluation *evaluation,
                                                int64_t first_step) {
  bool anew = evaluation->start_step < evaluation->step && evaluation->start_step == first_step;
  return evaluation->start_step + !anew;
}

#endif

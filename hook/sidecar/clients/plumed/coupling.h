/* What client.c, which sets up and runs the steps, shares with restart.c. */
#ifndef TUG_CLIENTS_PLUMED_COUPLING_H
#define TUG_CLIENTS_PLUMED_COUPLING_H

#include "hook/sidecar/clients/plumed/bias.h"
#include "hook/sidecar/clients/plumed/input.h"
#include "hook/sidecar/clients/plumed/journal.h"

typedef enum tug_plumed_restart {
  TUG_PLUMED_AUTO,
  TUG_PLUMED_ALWAYS,
  TUG_PLUMED_NEVER
} tug_plumed_restart;

/* PLUMED's own state is in its files. */
typedef struct tug_plumed_state {
  uint64_t
      positions;  /* tug_plumed_bias_digest at the last step, or 0 if PLUMED wrote nothing at it */
  int64_t narrow; /* the lists hold only the steady atoms */
} tug_plumed_state;

typedef struct tug_plumed_coupling {
  tug_plumed_state kept;
  tug_plumed_restart restart;
  tug_plumed_input input;
  tug_plumed_setup setup;
  tug_plumed_needs *needs;
  tug_exported variables;
  tug_plumed_bias bias;
  tug_plumed_outputs outputs;
  tug_plumed_journal journal;
  bool redoes_step; /* this evaluation repeats a step whose output was taken out of the files */
  bool restored, warned_of_time_step;
  FILE *log, *no_log;
  tug_run_control *run_control;
  struct tug_plumed_coupling *next;
} tug_plumed_coupling;

/* Whether this step's output needs atoms that were not fetched, as after a jump. */
static inline bool tug_plumed_lacks_atoms(const tug_plumed_coupling *self, int64_t step) {
  return self->kept.narrow && step % self->needs->period == 0;
}

/* Before each evaluation, in the input's folder: sees that there is an instance, and that it and
 * its files are as the steps before this one left them. */
tug_status tug_plumed_arrive(tug_client *client, const tug_evaluation *evaluation,
                             tug_error *error);

#endif

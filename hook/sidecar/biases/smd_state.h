/* What a pull must remember, and the state file that carries it across a restart of the engine. */
#ifndef TUG_BIASES_SMD_STATE_H
#define TUG_BIASES_SMD_STATE_H

#include "hook/sidecar/clients/resumable_file.h"

/* The target moves on from where `spring` has it, at `velocity`, between two steps. */
typedef struct tug_smd_course {
  tug_spring spring;
  double velocity;
  int64_t origin, end;
} tug_smd_course;

typedef struct tug_smd_state {
  tug_smd_course course;
  double configured[2]; /* k and k2: what `mdtug set` made of them holds until these change */
  double images[3];     /* see tug_group_weigh */
  /* At the last step: */
  int64_t step;
  double center[3], travel, force, work;
} tug_smd_state;

/* Checks that a file, if there is one, is a state file of this pull. Then finds its last row at or
 * before `step`. `rows` counts all rows; `state` is left alone if none fits. */
tug_status tug_smd_state_read(const char *path, uint64_t identity, int64_t step,
                              tug_smd_state *state, int64_t *rows, bool *found, tug_error *error);

tug_status tug_smd_state_write(tug_resumable_file *out, uint64_t identity,
                               const tug_smd_state *state, tug_error *error);

#endif

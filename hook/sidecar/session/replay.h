/* Runs the clients over a trajectory file, as if it were a simulation. */
#ifndef TUG_SESSION_REPLAY_H
#define TUG_SESSION_REPLAY_H

#include "hook/sidecar/config/config.h"

/* Frame i is step first_step + i * stride. */
tug_status tug_replay(const tug_config *config, tug_structure *structure, const char *trajectory,
                      int64_t first_step, int64_t stride, const _Atomic bool *interrupted,
                      tug_error *error);

#endif

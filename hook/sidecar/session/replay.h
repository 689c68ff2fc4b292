/* Runs the clients over trajectory files, as if they were a simulation. */
#ifndef TUG_SESSION_REPLAY_H
#define TUG_SESSION_REPLAY_H

#include "hook/molecule/formats/sequence.h"
#include "hook/sidecar/config/config.h"

typedef struct tug_replaying {
  tug_frame_choice frames;
  bool file_steps;            /* each frame has its own step and time */
  int64_t first_step, stride; /* if not, frame i of those chosen is step first_step + i * stride */
  bool by_default;            /* the user chose none of these, and is told if the file differs */
  double frames_per_second;   /* the most; 0 for no limit */
} tug_replaying;

tug_status tug_replay(const tug_config *config, tug_structure *structure,
                      const tug_replaying *request, const _Atomic bool *interrupted,
                      tug_error *error);

#endif

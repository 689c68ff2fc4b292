/* Snapshots for the sidecar's streams. Each stream has a ring of frames: the hook fills one, and
 * the engine goes on. "Ring" is the word here, because a stream is also what orders a GPU's work.
 */
#ifndef TUG_CORE_FRAMES_H
#define TUG_CORE_FRAMES_H

#include "hook/core/hook_state.h"

/* Decides which rings take a frame of this evaluation. It may wait for room in one. */
void tug_frames_choose(tug_hook *hook);

tug_status tug_frames_post(tug_hook *hook, tug_error *error);

/* For a collect that has complete forces. */
tug_status tug_frames_collect(tug_hook *hook, tug_error *error);

#endif

/* Refusing CUDA stream capture. The steps that a CUDA graph replays make no call to the hook, so
 * they would run with no bias, or with the bias of the step that was captured, and nobody would
 * know. */
#ifndef TUG_CORE_CAPTURE_H
#define TUG_CORE_CAPTURE_H

#include "hook/core/hook_state.h"

/* For a GPU engine. Fails if a domain's stream is being captured, and from then on turns every
 * sidecar away. A link that was in use is closed. */
tug_status tug_capture_refuse(tug_hook *hook, tug_error *error);

#endif

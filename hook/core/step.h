/* Post and collect: the calls that the engine makes for every force evaluation. */
#ifndef TUG_CORE_STEP_H
#define TUG_CORE_STEP_H

#include "hook/core/hook_state.h"

/* Decides who is attached, and what the evaluation is, before any array is read. */
tug_status tug_step_open(tug_hook *hook, const char *call, const tug_step *given, tug_error *error);

/* Fails if an evaluation was posted and not collected, and ends it with no bias. */
tug_status tug_step_require_between(tug_hook *hook, const char *call, tug_error *error);

#endif

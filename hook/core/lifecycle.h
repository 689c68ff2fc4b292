/* An attachment's life, as the engine's thread leads it between force evaluations. None of these is
 * entered with the mutex. */
#ifndef TUG_CORE_LIFECYCLE_H
#define TUG_CORE_LIFECYCLE_H

#include "hook/core/hook_state.h"

/* Reports and frees a link that has closed, and builds one that was asked for. If the engine is to
 * wait for a sidecar, it does so here. */
tug_status tug_lifecycle_update(tug_hook *hook, int64_t step, tug_error *error);

/* Tells the engine, once, that its link has closed: by TUG_ERROR_LOST if it must not go on unaware,
 * and otherwise in the log. `step` is the first without the link, unless earlier ones were skipped.
 */
tug_status tug_lifecycle_report_closure(tug_hook *hook, int64_t step, tug_error *error);

void tug_lifecycle_close_link(tug_hook *hook, tug_closure closure);

/* Returns once the engine may free its arrays. */
tug_status tug_lifecycle_recall_arrays(tug_hook *hook, tug_error *error);

/* Frees the attachment, if there is one, and has its sidecar ask for another. */
void tug_lifecycle_release(tug_hook *hook);

/* Lets the sidecar finish, and frees the attachment, if there is one. */
void tug_lifecycle_end(tug_hook *hook);

#endif

/* One evaluation on a link that is in use: its event goes out, and its bias comes back. */
#ifndef TUG_CORE_EVENTS_H
#define TUG_CORE_EVENTS_H

#include "hook/core/hook_state.h"

/* Fills in the attachment's event. Frames need it too, so it is done even with no roster. */
void tug_events_describe(tug_hook *hook, const tug_step *step);

/* Queues the event's data and announces it. The phase becomes TUG_POSTED, unless the link has
 * closed.
 */
tug_status tug_events_post(tug_hook *hook, tug_error *error);

/* Queues the addition of the bias. On a GPU it blocks only if there is a `bias` to fill. */
tug_status tug_events_collect(tug_hook *hook, tug_bias *bias, tug_error *error);

#endif

/* The service thread: it answers the sidecar, and sees when it dies or is late. */
#ifndef TUG_CORE_SERVICE_H
#define TUG_CORE_SERVICE_H

#include "hook/core/hook_state.h"

tug_status tug_service_start(tug_hook *hook, tug_error *error);

/* Safe after a failed start, and with none. */
void tug_service_stop(tug_hook *hook);

#endif

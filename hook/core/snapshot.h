/* One domain's part in taking frames. These are run through tug_hook_each_domain. */
#ifndef TUG_CORE_SNAPSHOT_H
#define TUG_CORE_SNAPSHOT_H

#include "hook/core/hook_state.h"

/* The argument is the attachment. The domain's stream must be idle before it is freed. */
tug_domain_work tug_snapshot_build, tug_snapshot_free;

/* Queues the domain's atoms for a ring's next frame. The argument points to the ring's uint32_t. */
tug_domain_work tug_snapshot_take;

#endif

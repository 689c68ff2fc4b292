/* The memory of one attachment. The engine's thread calls these, without the mutex. */
#ifndef TUG_CORE_ATTACHMENT_H
#define TUG_CORE_ATTACHMENT_H

#include "hook/core/hook_state.h"

tug_status tug_attachment_build(tug_hook *hook, const tug_plan *plan, tug_attachment **built,
                                tug_error *error);

/* Copies the roster and weights that the sidecar has written into each domain's own memory. */
tug_status tug_attachment_load_roster(tug_hook *hook, tug_error *error);

/* Describes the engine's arrays in the layout. They must have been withdrawn. */
tug_status tug_attachment_export(tug_hook *hook, tug_attachment *attachment, tug_error *error);

bool tug_attachment_lends_arrays(const tug_attachment *attachment);

/* Whether a sidecar maps GPU memory for it. CUDA leaves it undefined what happens if such memory is
 * freed while it is mapped. Host memory is a file, which lasts for as long as anyone maps it. */
bool tug_attachment_shares_gpu_memory(const tug_attachment *attachment);

/* Makes tug_attachment_free leave that memory allocated, until the engine's CUDA context ends. */
void tug_attachment_leak_gpu_memory(tug_attachment *attachment);

void tug_attachment_free(tug_hook *hook, tug_attachment *attachment);

#endif

/* Checks the engine's description of its arrays, and puts it into the kernels' terms. */
#ifndef TUG_CORE_DOMAIN_H
#define TUG_CORE_DOMAIN_H

#include "hook/core/hook_state.h"

/* Fills `domain`, and leaves the hook's own domain of that index as it is. */
tug_status tug_domain_adopt(tug_hook *hook, int32_t index, const tug_domain *from,
                            tug_engine_domain *domain, tug_error *error);

/* Brings up to date what a sidecar's HELLO is told of the domains. */
void tug_domain_describe_all(tug_hook *hook);

/* The bytes from the start of an axis to the end of its last slot. */
size_t tug_array_span(const tug_array *array, int32_t capacity);

#endif

/* How the atoms of the roster reach the sidecar. With a mailbox, the hook gathers them into shared
 * host memory. In place, the sidecar maps the engine's own arrays and reads them there. */
#ifndef TUG_CORE_PLACEMENT_H
#define TUG_CORE_PLACEMENT_H

#include "hook/core/hook_state.h"

/* The functions take the attachment as their argument, and run only if there is a roster. */
typedef struct tug_placement_type {
  /* The sidecar maps the engine's arrays, so it works in their space and on one GPU, and has to
   * unmap them before the engine frees them. */
  bool lends_arrays;
  tug_domain_work *create;        /* allocates the slots, and whatever else it alone needs */
  tug_domain_work *export_arrays; /* fills the domain's part of the layout */
  tug_domain_work *offer;         /* queues the event's data, and then the domain's `ready` word */
  void (*destroy)(tug_hook *hook, tug_attached_domain *domain); /* safe after a failed create */
} tug_placement_type;

/* NULL if there is no such placement. */
const tug_placement_type *tug_placement_type_of(uint32_t placement);

#endif

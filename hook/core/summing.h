/* Summed events: the hook works out the sidecar's list of sums in the engine's stream, and takes a
 * few factors for each in reply. Only the atoms that clients list themselves then travel.
 *
 * The sidecar writes the list anew at each event that brings all the roster's atoms, and at no
 * other time. So before a summed event that follows one of those, the hook waits for that one's
 * reply, and loads the list. */
#ifndef TUG_CORE_SUMMING_H
#define TUG_CORE_SUMMING_H

#include "hook/core/hook_state.h"

bool tug_summing_plan_is_valid(const tug_plan *plan, const tug_description *engine);

/* The argument of these is the attachment. */
tug_domain_work tug_summing_build, tug_summing_free;

/* Whether an evaluation in this cell, which does not go back, can be a summed event. */
bool tug_summing_is_possible(const tug_attachment *attachment, const double cell[9]);

/* Loads the list from the link. The last event must have had its reply. */
tug_domain_work tug_summing_load;

/* Queues the sums. If no atoms are to follow, that also sets the domain's `ready` word. */
tug_domain_work tug_summing_offer;

/* Queues the adding of their forces, on the terms of a scatter job. */
tug_status tug_summing_collect(tug_hook *hook, int32_t d, const tug_scatter_job *terms,
                               tug_error *error);

#endif

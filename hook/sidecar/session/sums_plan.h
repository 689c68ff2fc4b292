/* The sums' part of a plan: whether the hook works them out. */
#ifndef TUG_SESSION_SUMS_PLAN_H
#define TUG_SESSION_SUMS_PLAN_H

#include "hook/sidecar/master/roster.h"

/* Fills the plan's sums, if a mailbox would gain by them. It needs the plan's `relists`. */
void tug_sums_plan_make(const tug_config *config, const tug_description *engine,
                        const tug_client_list *clients, const tug_roster *roster, tug_plan *plan);

void tug_sums_plan_note(const tug_plan *plan, const tug_roster *roster);

#endif

/* Turns the config's `auto`s into a plan. */
#ifndef TUG_SESSION_PLAN_H
#define TUG_SESSION_PLAN_H

#include "hook/sidecar/master/roster.h"
#include "hook/sidecar/session/frame_plan.h"

typedef struct tug_reasoned_plan {
  tug_plan plan;
  const char *placement_reason, *signal_reason;
  tug_frame_path frames;
} tug_reasoned_plan;

tug_status tug_plan_make(const tug_config *config, const tug_description *engine,
                         const tug_client_list *clients, const tug_roster *roster,
                         tug_reasoned_plan *choice, tug_error *error);

#endif

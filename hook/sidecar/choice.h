/* Turns the config's `auto`s into a plan. */
#ifndef TUG_SIDECAR_CHOICE_H
#define TUG_SIDECAR_CHOICE_H

#include "hook/sidecar/roster.h"

typedef struct tug_choice {
  tug_plan plan;
  const char *placement_reason, *signal_reason;
} tug_choice;

tug_status tug_choose(const tug_config *config, const tug_description *engine, const tug_crew *crew,
                      const tug_roster *roster, tug_choice *choice, tug_error *error);

#endif

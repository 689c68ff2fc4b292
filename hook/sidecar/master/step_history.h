/* The one place where an engine's event becomes a first step, a next one, a gap and so on. */
#ifndef TUG_MASTER_STEP_HISTORY_H
#define TUG_MASTER_STEP_HISTORY_H

#include "hook/sidecar/clients/evaluation.h"
#include "ipc/protocol.h"

/* Of one client. All zeros before its first step. The state page holds it as it is. */
typedef struct tug_step_history {
  int64_t stepped, last_step;
  int64_t increment; /* from the step before the last to the last; 0 if that is not known */
} tug_step_history;

/* Describes the event to the client, and adds it to the history if it is a new step. */
tug_evaluation tug_step_history_classify(tug_step_history *history, const tug_event *event);

#endif

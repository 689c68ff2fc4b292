#include "hook/sidecar/master/step_history.h"

#include <string.h>

static int64_t start_of(const tug_event *event) {
  return event->step - event->missed_steps;
}

/* The hook knows only the steps of its present link: it calls a link's first step new even if the
 * link before ended on it. Some engines, and replays, count in strides, so a larger increment is a
 * gap only at the start of a link, if it is not the stride, or after steps that came one by one. */
static tug_evaluation_kind kind_of(const tug_step_history *history, const tug_event *event) {
  if (history->stepped && event->missed_steps && start_of(event) < history->last_step)
    return TUG_REWIND;
  if (history->stepped && event->step == history->last_step)
    return TUG_REPEAT;
  if (!(event->flags & TUG_EVENT_NEW_STEP))
    return TUG_TRIAL;
  if (!history->stepped)
    return TUG_FIRST;
  if (event->step < history->last_step)
    return TUG_REWIND;
  int64_t increment = event->step - history->last_step;
  bool skips = increment > 1 && increment != history->increment;
  return skips && ((event->flags & TUG_EVENT_FIRST) || history->increment == 1) ? TUG_GAP
                                                                                : TUG_NEXT;
}

tug_evaluation tug_step_history_classify(tug_step_history *history, const tug_event *event) {
  tug_evaluation evaluation = {.kind = kind_of(history, event),
                               .step = event->step,
                               .stepped = history->stepped,
                               .last_step = history->last_step,
                               .start_step = event->step,
                               .time = event->time,
                               .dt = event->dt,
                               .has_totals = event->flags & TUG_EVENT_TOTALS,
                               .totals_step = event->totals_step};
  memcpy(evaluation.cell, event->cell, sizeof event->cell);
  if (tug_is_restart(&evaluation))
    evaluation.start_step = start_of(event);
  if (tug_is_new_step(&evaluation))
    *history = (tug_step_history){
        true, event->step, evaluation.kind == TUG_NEXT ? event->step - history->last_step : 0};
  return evaluation;
}

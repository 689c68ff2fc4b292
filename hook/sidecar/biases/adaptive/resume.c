/* An adaptive bias gives the number of records that it has felt as its first variable's `memory`.
 * Each row of the state file thus says how much of the history it rests on, even if the steps have
 * been counted anew since, and only the records after those are chosen by their steps. */
#include "hook/sidecar/biases/adaptive/adaptive.h"
#include "hook/sidecar/clients/abandoned.h"

#include <errno.h>
#include <unistd.h>

static tug_status feel(const tug_record *record, void *self, bool *stop, tug_error *error) {
  *stop = false;
  return tug_adaptive_feel(self, record, error);
}

/* Makes the sum that of the history's first `count` records. */
static tug_status build(tug_adaptive *self, int64_t count, tug_error *error) {
  self->waiting_count = 0;
  if (count < self->felt) {
    self->clear(self);
    tug_walkers_forget(&self->walkers);
    self->felt = 0;
  }
  return tug_history_visit(&self->history, self->felt, count, feel, self, error);
}

typedef struct step_range {
  tug_adaptive *self;
  int64_t first, end;
  int64_t count; /* of the history's records, up to the last that was in the range */
} step_range;

static tug_status count_in_range(const tug_record *record, void *context, bool *stop,
                                 tug_error *error) {
  (void)error;
  step_range *range = context;
  *stop = record->step < range->first || record->step >= range->end;
  range->count += !*stop;
  range->self->next_in_history = *record;
  range->self->has_next_in_history = *stop;
  return TUG_OK;
}

/* Goes on from the row of the state file that the driver has loaded, up to step `end`. */
static tug_status build_from_row(tug_adaptive *self, int64_t end, tug_error *error) {
  const tug_driver *bias = self->bias;
  double felt = bias->kept->tracks->memory;
  if (!(felt >= 0 && felt <= (double)self->history.count))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s%s holds %" PRId64 " records, but by step %" PRId64
                    " the bias had %.0f; put the whole file back, or move %s away to start anew",
                    bias->state_path, TUG_HISTORY_SUFFIX, self->history.count, bias->kept->step,
                    felt, bias->state_path);
  step_range range = {self, bias->kept->step, end, (int64_t)felt};
  TUG_TRY(tug_history_visit(&self->history, range.count, self->history.count, count_in_range,
                            &range, error));
  return build(self, range.count, error);
}

static tug_status copy_aside(const tug_history *history, int64_t first, tug_abandoned *copy,
                             tug_error *error) {
  char bytes[1 << 16];
  int64_t end = tug_history_offset(&history->header, history->count);
  TUG_TRY(tug_abandoned_open(copy, history->path, error));
  TUG_TRY(tug_abandoned_write(copy, (const char *)&history->header, sizeof history->header, error));
  for (int64_t at = tug_history_offset(&history->header, first); at < end; at += sizeof bytes) {
    size_t count = end - at < (int64_t)sizeof bytes ? (size_t)(end - at) : sizeof bytes;
    if (pread(history->descriptor, bytes, count, at) != (ssize_t)count)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot read %s: %s", history->path,
                      strerror(errno));
    TUG_TRY(tug_abandoned_write(copy, bytes, count, error));
  }
  return tug_abandoned_commit(copy, error);
}

/* Moves the records that the bias does not have to a history of their own. */
static tug_status cut_history(tug_adaptive *self, tug_error *error) {
  int64_t count = self->felt + (int64_t)self->waiting_count;
  if (self->history.count <= count)
    return TUG_OK;
  tug_abandoned copy;
  tug_status status = copy_aside(&self->history, count, &copy, error);
  if (status == TUG_OK)
    tug_note("the last %" PRId64 " records of %s are moved to %s", self->history.count - count,
             self->history.path, copy.output.target);
  tug_output_close(&copy.output);
  TUG_TRY(status);
  return tug_history_truncate(&self->history, count, error);
}

static tug_status keep_waiting(const tug_record *record, void *context, bool *stop,
                               tug_error *error) {
  const step_range *range = context;
  *stop = record->step != range->first;
  return *stop ? TUG_OK : tug_adaptive_add_waiting(range->self, record, error);
}

/* From what the simulation has kept of an earlier sidecar. The run has felt that bias, and is not
 * ended for a file that has gone missing since. */
static tug_status take_over(tug_adaptive *self, int64_t last_step, tug_error *error) {
  tug_history *history = &self->history;
  int64_t felt = self->kept->felt;
  if (history->count < felt)
    tug_note("warning: %s: the bias had %" PRId64 " records by step %" PRId64
             ", and goes on with the %" PRId64 " that its 'state' files hold",
             self->bias->client->label, felt, last_step, history->count);
  TUG_TRY(build(self, history->count < felt ? history->count : felt, error));
  step_range last = {self, .first = last_step};
  TUG_TRY(tug_history_visit(history, self->felt, history->count, keep_waiting, &last, error));
  return cut_history(self, error);
}

static tug_status restart(tug_adaptive *self, const tug_evaluation *evaluation, tug_error *error) {
  const tug_bias_arrival *arrival = &self->bias->arrival;
  TUG_TRY(arrival->begins ? build(self, 0, error)
                          : build_from_row(self, evaluation->start_step, error));
  TUG_TRY(cut_history(self, error));
  tug_walkers_rename(&self->walkers);
  return TUG_OK;
}

tug_status tug_adaptive_resume(tug_adaptive *self, const tug_evaluation *evaluation,
                               tug_error *error) {
  const tug_driver *bias = self->bias;
  bool resumed = self->resumed, restarts = bias->arrival.begins || bias->arrival.restored;
  self->has_next_in_history = false;
  if (!evaluation->stepped && !restarts)
    return bias->kept->begun ? build_from_row(self, evaluation->step, error)
                             : build(self, 0, error);
  self->resumed = true;
  if (restarts)
    return restart(self, evaluation, error);
  return resumed ? TUG_OK : take_over(self, evaluation->last_step, error);
}

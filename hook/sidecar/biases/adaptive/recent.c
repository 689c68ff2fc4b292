#include "hook/sidecar/biases/adaptive/recent.h"

#include <stdio.h>
#include <unistd.h>

/* WRITTEN stands in place of a walker's number, and tells a record from a hole in the file. */
enum { STEPS_KEPT = 1 << 20, WRITTEN = 1 };

static int64_t place_of(int64_t step) {
  return (int64_t)((uint64_t)step % STEPS_KEPT);
}

/* Another bias's was left behind when its history was moved away, and is replaced. */
tug_status tug_recent_open(tug_history *recent, const char *state_path, const tug_history *history,
                           tug_error *error) {
  char path[sizeof recent->path];
  snprintf(path, sizeof path, "%s.extended", state_path);
  if (tug_history_open(recent, path, NULL) == TUG_OK &&
      recent->header.identity != history->header.identity)
    unlink(path);
  tug_history_close(recent);
  return tug_history_continue(recent, path, &history->header, error);
}

tug_status tug_recent_write(tug_history *recent, const tug_record *state, tug_error *error) {
  tug_record marked = *state;
  marked.walker = WRITTEN;
  return recent->open ? tug_history_write(recent, place_of(state->step), &marked, 1, error)
                      : TUG_OK;
}

bool tug_recent_read(const tug_history *recent, int64_t step, tug_record *state) {
  return recent->open && tug_history_read(recent, place_of(step), state, NULL) == TUG_OK &&
         state->walker == WRITTEN && state->step == step;
}

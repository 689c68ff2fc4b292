#include "hook/cli/progress.h"

#include "hook/base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const double REDRAW_S = 0.1;

tug_progress tug_progress_start(int64_t frame_count) {
  return (tug_progress){frame_count, isatty(STDERR_FILENO), tug_now(), -REDRAW_S};
}

/* The cursor goes back to the margin, so that a note overwrites the bar. */
void tug_progress_update(tug_progress *progress, int64_t done) {
  static const char bar[] = "########################";
  const int width = sizeof bar - 1;
  double elapsed_s = tug_now() - progress->started_s;
  if (!progress->shown || elapsed_s < progress->drawn_s + REDRAW_S)
    return;
  progress->drawn_s = elapsed_s;
  double share = (double)done / (double)progress->total;
  fprintf(stderr, "[%-*.*s] %" PRId64 "/%" PRId64 " frames, %.0f s left\033[K\r", width,
          (int)(share * width), bar, done, progress->total, elapsed_s / share - elapsed_s);
}

void tug_progress_clear(const tug_progress *progress) {
  if (progress->shown)
    fputs("\033[K", stderr);
}

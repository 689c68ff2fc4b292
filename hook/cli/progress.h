/* A progress bar on stderr, if that is a terminal. */
#ifndef TUG_CLI_PROGRESS_H
#define TUG_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tug_progress {
  int64_t total;
  bool shown;
  double started_s, drawn_s;
} tug_progress;

tug_progress tug_progress_start(int64_t frame_count);
void tug_progress_update(tug_progress *progress, int64_t done);
void tug_progress_clear(const tug_progress *progress);

#endif

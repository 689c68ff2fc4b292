/* What `mdtug run` shares with the sidecars that it starts, one after another. It lies in shared
 * memory, so that it outlives a sidecar that is killed. */
#ifndef TUG_SESSION_SUPERVISION_H
#define TUG_SESSION_SUPERVISION_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum { TUG_MAX_LIVE_CHANGES = 1024 };

/* One `mdtug add` or `mdtug remove`. */
typedef struct tug_live_change {
  int removed;      /* the client's number, or 0 if the config at `path` was added */
  int first_number; /* of the added clients */
  struct timespec modified;
  char path[PATH_MAX];
} tug_live_change;

typedef struct tug_supervision {
  _Atomic bool joined;   /* the latest sidecar has got as far as serving the simulation */
  _Atomic bool stopping; /* the job was signalled, so a pause must not keep the engine held */
  /* It counts on past the room for changes. A killed sidecar then cannot be replaced. */
  _Atomic int change_count;
  tug_live_change changes[TUG_MAX_LIVE_CHANGES];
} tug_supervision;

#endif

/* What clients and users can ask of a live run besides forces: to wait, to end, and to give
 * snapshots at some pace. Any thread may call these, at any time; they do not block. */
#ifndef TUG_CLIENTS_RUN_CONTROL_H
#define TUG_CLIENTS_RUN_CONTROL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* It keeps what was asked while there is no link, and tells each new one. */
typedef struct tug_run_control {
  pthread_mutex_t mutex;
  struct tug_link_header *header;
  int holds;
  bool killed;
  _Atomic bool leaving;
  const _Atomic bool *interrupted; /* in a replay, this means leaving too; or NULL */
} tug_run_control;

/* A snapshot is taken at each multiple of `every`; 0 takes none, and costs nothing. If the client
 * is behind, a lossless pace holds the engine, and any other drops the snapshot. */
typedef struct tug_pace {
  int64_t every;
  bool lossless;
} tug_pace;

/* An observer has two paces, so that a viewer's rate leaves a file's alone. */
enum { TUG_OBSERVER_PACES = 2 };

typedef struct tug_pacing {
  tug_pace paces[TUG_OBSERVER_PACES];
  struct tug_frame_ring *ring; /* the run control's */
} tug_pacing;

void tug_run_control_pace(tug_run_control *run_control, tug_pacing *pacing, int index,
                          tug_pace pace);

/* Holds are counted: while there is one, the engine waits before its next force evaluation, for as
 * long as the sidecar is alive. A hold taken in a client's `start` comes before the first step. A
 * client ends its own holds, at the latest in `destroy`. */
void tug_run_control_hold(tug_run_control *run_control);
void tug_run_control_release(tug_run_control *run_control);

/* For a `start` that waits long: tells a held engine that the sidecar is alive. */
void tug_run_control_beat(tug_run_control *run_control);

/* The step that the engine last posted, or is held at; 0 while there is no link. */
int64_t tug_run_control_step(tug_run_control *run_control);

/* Makes the engine's next post return TUG_STOP_REQUESTED, held or not. */
void tug_run_control_kill(tug_run_control *run_control);

/* True once `observe` is to wait for no one any more, because the sidecar is detaching or its
 * clients are being changed. It is not set when the run merely ends with frames still to deliver.
 */
bool tug_run_control_is_leaving(tug_run_control *run_control);

/* For a replay, which has no link to tell. */
typedef struct tug_run_wishes {
  bool held, killed;
} tug_run_wishes;
tug_run_wishes tug_run_control_wishes(tug_run_control *run_control);

/* Bit p is set if the step is a multiple of pace p. */
unsigned tug_run_control_due(tug_run_control *run_control, const tug_pacing *pacing, int64_t step);

/* For the session. A NULL header ends the use of the last one, and leaves it paused if it was. */
void tug_run_control_connect(tug_run_control *run_control, struct tug_link_header *header);
void tug_run_control_connect_pacing(tug_run_control *run_control, tug_pacing *pacing,
                                    struct tug_frame_ring *ring);

#endif

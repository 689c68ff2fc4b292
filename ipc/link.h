/* The shared memory of one attachment. The engine owns it, so it outlives a sidecar.
 *
 * The link block is a tug_link_header, then the next roster, two state pages and any list of sums.
 * The exchange block holds the bias, the total forces, the mailbox, and the results of the sums.
 * Both sides work out the offsets from their own copy of the plan, and the hook trusts no size or
 * index that it reads from here. */
#ifndef TUG_IPC_LINK_H
#define TUG_IPC_LINK_H

#include "ipc/bell.h"
#include "ipc/frames.h"

#include <mdtug/hook.h>
#include <stdbool.h>

enum {
  TUG_EVENT_RING = 64, /* how far the engine's host thread may run ahead of its GPU */
  TUG_FRAME_MARKS = 4,
  TUG_PACES = 2,
  TUG_LINK_SUM_BYTES = 304,
  TUG_LINK_MEMBER_BYTES = 48,
  TUG_LINK_PARTIAL_BYTES = 16
};

/* How long a held engine waits for a sidecar that is setting up clients, whatever its time-out. */
enum { TUG_LONGEST_SETUP_S = 600 };

/* An event's verdict word is sequence * 4 + verdict. The engine's stream waits for it to leave
 * PENDING, and only a compare-and-swap moves it, so a late reply cannot land. */
typedef enum tug_verdict { TUG_PENDING, TUG_SKIP, TUG_APPLY, TUG_APPLY_AND_RELIST } tug_verdict;

typedef enum tug_closure {
  TUG_OPEN,
  TUG_DETACHED,
  TUG_ENDED,
  TUG_DIED,
  TUG_LATE,
  TUG_REPLACED
} tug_closure;

/* A counter that a stream sets once a domain's data is in place. It wraps. */
typedef struct tug_ready {
  _Alignas(128) _Atomic uint32_t count;
} tug_ready;

typedef struct tug_event_slot {
  _Alignas(128) tug_event event;
  _Alignas(128) tug_reply reply;
  _Alignas(128) _Atomic uint32_t verdict;
} tug_event_slot;

typedef struct tug_frame_slot {
  tug_event event;
  tug_energies energies; /* in kcal/mol */
  uint32_t due;          /* bit p: the step is a multiple of pace p */
  uint32_t reserved;
} tug_frame_slot;

typedef struct tug_frame_ring {
  /* By the hook. */
  _Alignas(128) _Atomic uint32_t posted;
  _Atomic uint32_t holds, drops; /* frames that found the ring full, and waited or did not */
  tug_frame_slot slots[TUG_FRAME_RING];
  tug_ready ready[TUG_MAX_DOMAINS];
  /* By the sidecar. */
  _Alignas(128) _Atomic uint32_t taken;
  int64_t marks[2][TUG_FRAME_MARKS]; /* [taken % 2]: how far the client's files had got */
  /* Steps between frames: positive to hold the engine for them, negative to drop them, or 0. */
  _Alignas(128) _Atomic int64_t paces[TUG_PACES];
} tug_frame_ring;

typedef struct tug_link_header {
  /* By the hook. */
  _Atomic uint64_t posted;     /* the last event's sequence */
  _Atomic uint64_t generation; /* when it grows, unmap the engine's arrays */
  _Atomic uint32_t closure;
  _Atomic uint32_t wants_new_link; /* the engine waits for a REPLACE, to destroy its CUDA context */
  /* Set before the hook looks at `paused`, and cleared while it waits and after collect. So once
   * the sidecar has set `paused` and seen this clear, nothing more is posted. */
  _Alignas(128) _Atomic uint32_t busy;
  _Atomic int64_t step;         /* of the last post, or the one that is being held */
  _Atomic uint64_t nanoseconds; /* that the engine's thread has spent in post and collect */
  /* By the sidecar. */
  _Alignas(128) _Atomic uint32_t started; /* the roster and state are written */
  _Atomic uint32_t paused;
  _Atomic uint32_t killed;    /* the hook clears it as it tells the engine */
  _Atomic uint32_t heartbeat; /* a pause lasts only while this keeps changing */
  tug_bell for_steering, for_streams, for_engine;
  tug_ready ready[TUG_MAX_DOMAINS];
  tug_event_slot slots[TUG_EVENT_RING];
  tug_frame_ring frames[TUG_MAX_STREAMS];
} tug_link_header;

/* One process's pointers into the blocks. What the plan does not call for is NULL. */
typedef struct tug_link_view {
  tug_link_header *header;
  int32_t *roster;
  char *state[2]; /* event n commits page n % 2; page 0 starts with the state carried over */
  /* One of each is enough for the whole ring of events: hook/core/events.c says why. */
  double *bias, *totals, *positions, *velocities;
  int32_t *images, *fixed;
  uint32_t *stamps;
  /* For summed events. The sidecar writes all but the partials, which each domain has in turn. */
  _Atomic uint32_t *wants_atoms; /* while it is set, no event is summed */
  void *sums, *members, *partials;
  int32_t *listed;
  double *factors;
} tug_link_view;

typedef struct tug_link_sizes {
  size_t link, exchange, snapshots;
} tug_link_sizes;

/* With NULL blocks it only measures. */
tug_link_sizes tug_link_lay_out(const tug_plan *plan, int32_t atom_count, void *link,
                                void *exchange, tug_link_view *view);

static inline tug_event_slot *tug_link_slot(tug_link_header *header, uint64_t sequence) {
  return &header->slots[sequence % TUG_EVENT_RING];
}

static inline uint32_t tug_verdict_word(uint64_t sequence, tug_verdict verdict) {
  return (uint32_t)sequence << 2 | verdict;
}

static inline tug_verdict tug_link_verdict(tug_link_header *header, uint64_t sequence) {
  return (tug_verdict)(atomic_load(&tug_link_slot(header, sequence)->verdict) & 3);
}

/* These return false if the event already has a verdict. */
bool tug_link_decide(tug_link_header *header, uint64_t sequence, tug_verdict verdict);
bool tug_link_commit(tug_link_header *header, uint64_t sequence); /* the reply in its slot */

/* Whether every domain's counter has reached `count`. */
bool tug_link_ready(tug_ready *ready, int32_t domain_count, uint64_t count);

#endif

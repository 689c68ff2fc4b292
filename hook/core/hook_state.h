/* The hook's private state. CMakeLists.txt lists this folder's files from the bottom up, and each
 * calls only those below it.
 *
 * Two threads share the state. The engine's thread makes every CUDA call, and builds and frees
 * attachments. The service thread answers the sidecar and watches its deadline. It makes no CUDA
 * call and writes no log, so it can release a held stream whatever else is blocked. */
#ifndef TUG_CORE_HOOK_STATE_H
#define TUG_CORE_HOOK_STATE_H

#include "hook/base/error.h"
#include "hook/base/wait.h"
#include "hook/core/gap.h"
#include "hook/core/log.h"
#include "ipc/block.h"
#include "ipc/channel.h"
#include "ipc/link.h"
#include "kernels/exchange/backend.h"
#include "kernels/sums/summer.h"

/* A domain as the kernels want it: checked, with strides and units filled in. */
typedef struct tug_engine_domain {
  bool set;
  bool released; /* its arrays, stream and CUDA context are gone, and others are to come */
  int32_t count, capacity;
  void *stream;
  tug_gpu_range gpu;
  tug_atoms atoms;
  tug_array forces[3], added_forces, ids;
  bool exportable[TUG_ROLE_COUNT];
} tug_engine_domain;

/* Stands in for an array of the engine's that cannot be exported. Each post refreshes it. */
typedef struct tug_array_copy {
  tug_block block;
  const void *source;
} tug_array_copy;

typedef struct tug_attached_domain {
  tug_block slots;
  tug_lookup lookup;
  unsigned *tickets;
  tug_summer *summer;
  int32_t *listed;
  bool placed;  /* the summer has the lookup's slots */
  bool located; /* the lookup matches the slots */
  int copy_count;
  tug_array_copy copies[3 * TUG_ROLE_COUNT];
  unsigned *snapshot_tickets;
} tug_attached_domain;

/* link_state.c has the transitions, and docs/protocol.md shows them as a table. */
typedef enum tug_link_state {
  TUG_LINK_OFFERED,   /* built; the engine waits for the sidecar to map it */
  TUG_LINK_SERVING,   /* each evaluation goes to the sidecar */
  TUG_LINK_HOLDING,   /* the sidecar is gone, and evaluations wait for a successor */
  TUG_LINK_RESUMING,  /* a successor was accepted, and is still starting its clients */
  TUG_LINK_CLOSED,    /* the engine has yet to be told, and the sidecar may have it mapped */
  TUG_LINK_ABANDONED, /* the engine has yet to be told, and the sidecar has let go */
  TUG_LINK_RETIRED,   /* the engine runs on without it, but the sidecar may have it mapped */
  TUG_LINK_FINISHED   /* nobody uses it, and it can be freed */
} tug_link_state;

/* What the sidecar has of the engine's own arrays. The engine may reallocate them at any point of a
 * link's life, so this changes independently of the link's state. */
typedef enum tug_loan {
  TUG_ARRAYS_WITHDRAWN, /* the layout is out of date, and only the engine's thread touches it */
  TUG_ARRAYS_EXPORTED,  /* the layout is ready to be sent */
  TUG_ARRAYS_LENT,      /* it was sent, so the sidecar may have them mapped */
  TUG_ARRAYS_RECALLED,  /* the engine wants to free them, and waits for the sidecar to unmap */
  TUG_ARRAYS_OVERDUE    /* it has given up that wait */
} tug_loan;

/* All that the hook has for one link: the shared memory, and what it keeps to itself. */
typedef struct tug_attachment {
  /* Constant once offered. */
  tug_plan plan;
  const struct tug_placement_type *placement;
  tug_block link_block, exchange_block, snapshot_block;
  tug_link_view view;
  bool awaited; /* the engine waited for this sidecar, so it counts on the bias from the start */
  /* Changed under the hook's mutex. The first two are atomic, so that a step can read them without
   * taking it. */
  _Atomic tug_link_state state;
  _Atomic tug_loan loan;
  tug_closure closure; /* why it was closed */
  bool relinks;        /* as the plan of the last sidecar to have it said */
  tug_layout layout;
  uint64_t posted, applied;  /* the last event, and the last whose reply was committed */
  uint64_t timed_event;      /* the one whose reply is being waited for */
  tug_stopwatch reply_time;  /* of that event */
  tug_stopwatch setup_time;  /* that successors have taken since the link last served */
  uint32_t heartbeat_before; /* the count when a successor was accepted */
  /* The engine's thread alone. */
  tug_attached_domain domains[TUG_MAX_DOMAINS];
  tug_block next_client_state;
  uint32_t frames[TUG_MAX_STREAMS]; /* how many each ring has been given */
  uint32_t chosen;                  /* bit r: ring r takes a frame of this evaluation */
  uint32_t awaiting_forces;         /* bit r: ring r has a frame to take at collect */
  tug_event event;                  /* the last one */
  uint32_t next_step_flags;         /* TUG_EVENT_FIRST or _TOTALS, for the next new step */
  int64_t last_step;
  bool has_list;  /* the summers hold the list of sums that the sidecar last wrote */
  bool restarted; /* that step was the link's first, or the step count went back to it */
} tug_attachment;

typedef struct tug_allocation {
  struct tug_allocation *next;
  tug_block block;
} tug_allocation;

/* Where the engine is in an evaluation. One that is posted alone was sent to no sidecar. */
typedef enum tug_phase { TUG_BETWEEN, TUG_POSTED_ALONE, TUG_POSTED } tug_phase;

struct tug_hook {
  /* Constant once created. */
  tug_hook_options options;
  char name[64];
  tug_folder folder;
  tug_block topology;
  int wakeup; /* an eventfd that the service thread polls */
  pthread_t service;
  bool serving;
  tug_hook_log log; /* it has locks of its own */
  /* Under the mutex. Only the engine's thread changes `attachment`, so it may read it freely. */
  pthread_mutex_t mutex;
  tug_channel channel;
  tug_peer peer; /* of size 0 if there is no sidecar */
  tug_description description;
  bool described, stopping;
  tug_plan request;
  _Atomic bool requested;
  bool replaces;                /* the request is of a sidecar that has served this run */
  tug_refusal refusal;          /* why the request could not be met */
  tug_refusal standing_refusal; /* why no sidecar can be served, if none can */
  tug_attachment *attachment;
  tug_block client_state; /* what the clients last committed, for the next sidecar */
  _Atomic int64_t step;   /* of the last post; INT64_MIN before the first */
  /* The engine's thread alone. */
  tug_engine_domain domains[TUG_MAX_DOMAINS];
  const tug_memory *memory;
  const tug_gpu *gpu; /* NULL for a host engine */
  const tug_exchange_kernels *kernels;
  tug_allocation *allocations;
  double wait_s; /* if positive, the next post waits this long for a sidecar */
  tug_phase phase;
  uint32_t step_flags;
  int32_t released_count; /* of the domains */
  bool prepared;          /* the next post's evaluation is already open */
  int32_t *listed;        /* room for all ids, from the first prepare on */
  tug_needs needs;
  int32_t ranges[2 * TUG_MAX_STREAMS * TUG_MAX_SPANS]; /* of the needs */
  tug_gap gap;
  bool forked_from_bias; /* this is a child's copy of a hook whose run was to be biased */
  /* Under the mutex of process.c. */
  tug_hook *next_in_process;
};

/* Runs `work` for each domain, with its CUDA context current. */
typedef tug_status tug_domain_work(tug_hook *hook, int32_t index, void *argument, tug_error *error);
tug_status tug_hook_each_domain(tug_hook *hook, tug_domain_work *work, void *argument,
                                tug_error *error);

/* Sends a message to the sidecar, if there is one. It needs the mutex. */
void tug_hook_send(tug_hook *hook, tug_message_type type, const void *body);

/* A domain's lookup for the event in hand: of a summed one, only the listed atoms travel. */
static inline tug_lookup tug_attachment_lookup(const tug_attachment *attachment, int32_t d) {
  tug_lookup lookup = attachment->domains[d].lookup;
  if (attachment->event.flags & TUG_EVENT_SUMMED) {
    lookup.chosen = attachment->domains[d].listed;
    lookup.chosen_count = attachment->plan.sums.listed_count;
  }
  return lookup;
}

/* Whether this evaluation's collect sees the engine's complete forces for a real step. */
static inline bool tug_hook_has_forces(const tug_hook *hook) {
  return !(hook->step_flags & (TUG_STEP_ENERGY_ONLY | TUG_STEP_TRIAL));
}

#endif

/* The hook's private state.
 *
 * Two threads share it. The engine's thread makes every CUDA call, and builds and frees
 * attachments. The service thread answers the sidecar and watches its deadline; it makes no CUDA
 * call, so it can release a held stream whatever the engine's thread is blocked in. */
#ifndef TUG_CORE_HOOK_STATE_H
#define TUG_CORE_HOOK_STATE_H

#include "hook/base/error.h"
#include "ipc/block.h"
#include "ipc/channel.h"
#include "ipc/link.h"
#include "kernels/exchange/backend.h"

#include <pthread.h>

/* A domain as the kernels want it: checked, with strides and units filled in. */
typedef struct tug_engine_domain {
  bool set;
  int32_t count, capacity;
  void *stream;
  tug_gpu_range gpu;
  tug_atoms atoms;
  tug_array forces[3], added_forces, ids;
  bool exportable[TUG_ROLE_COUNT];
} tug_engine_domain;

/* A copy of memory that cannot be exported, refreshed at each post. */
typedef struct tug_stage {
  tug_block block;
  const void *source;
} tug_stage;

typedef struct tug_attached_domain {
  tug_block slots;
  tug_lookup lookup;
  unsigned *tickets;
  double *weights;
  void *center_scratch;
  bool located; /* the lookup matches the slots */
  int stage_count;
  tug_stage stages[3 * TUG_ROLE_COUNT];
} tug_attached_domain;

typedef struct tug_attachment {
  /* Constant once built. */
  tug_plan plan;
  tug_block link, exchange, snapshots;
  tug_link_view view;
  /* Under the hook's mutex. */
  tug_layout layout;
  bool started, exported;
  bool lent;     /* the sidecar may have the engine's arrays mapped */
  bool orphaned; /* its sidecar is gone, or has moved on to another link */
  bool demanded; /* the engine waited for it, so it counts on the bias */
  tug_closure closure;
  uint64_t posted, applied; /* the last event, and the last whose reply was committed */
  uint64_t watched;         /* the event that the sidecar has had since watched_since */
  double watched_since;
  /* The engine's thread alone. */
  tug_attached_domain domains[TUG_MAX_DOMAINS];
  tug_block next_state;
  uint32_t frames[TUG_MAX_STREAMS];
  uint32_t chosen;          /* bit s: stream s takes a frame of this evaluation */
  uint32_t awaiting_forces; /* bit s: stream s has a frame to take at collect */
  tug_event event;          /* the last one */
  bool stepped, has_totals, reported;
  int64_t last_step;
} tug_attachment;

typedef struct tug_allocation {
  struct tug_allocation *next;
  tug_block block;
} tug_allocation;

/* The latest run of steps that no link served. Trial evaluations are not steps. */
typedef struct tug_gap {
  bool open;
  int64_t first, last;
} tug_gap;

static inline void tug_gap_extend(tug_gap *gap, int64_t step) {
  if (!gap->open || step < gap->last)
    gap->first = step;
  gap->open = true;
  gap->last = step;
}

/* Ends the gap at a step that is served, and gives its length. */
static inline uint32_t tug_gap_end(tug_gap *gap, int64_t step) {
  uint64_t length = gap->open && step >= gap->last ? (uint64_t)step - (uint64_t)gap->first : 0;
  gap->open = false;
  return length < UINT32_MAX ? (uint32_t)length : UINT32_MAX;
}

typedef enum tug_phase { TUG_BETWEEN, TUG_POSTED_ALONE, TUG_POSTED } tug_phase;

struct tug_hook {
  /* Constant once created. */
  tug_hook_options options;
  char name[64];
  int process;
  tug_folder folder;
  tug_block topology;
  int wakeup; /* an eventfd that the service thread polls */
  pthread_t service;
  bool serving;
  /* Under the mutex. Only the engine's thread changes `attachment`, so it may read it freely. */
  pthread_mutex_t mutex;
  tug_channel channel;
  tug_peer peer; /* of size 0 if there is no sidecar */
  tug_description description;
  bool described, stopping;
  tug_plan request;
  _Atomic bool requested;
  tug_refusal refusal; /* why the request could not be met */
  tug_attachment *attachment;
  tug_block state;
  _Atomic int64_t step; /* of the last post; INT64_MIN before the first */
  /* The engine's thread alone. */
  tug_engine_domain domains[TUG_MAX_DOMAINS];
  const tug_memory *memory;
  const tug_gpu *gpu; /* NULL for a host engine */
  const tug_exchange_kernels *kernels;
  tug_allocation *allocations;
  tug_phase phase;
  uint32_t step_flags;
  bool prepared;   /* the next post's evaluation is already open */
  int32_t *listed; /* room for all ids, from the first prepare on */
  tug_needs needs;
  tug_gap gap;
};

/* hook.c */
void tug_hook_log(const tug_hook *hook, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool tug_hook_owns(const tug_hook *hook, const void *start, size_t bytes, tug_handle *handle);

/* topology.c */
tug_status tug_topology_publish(tug_hook *hook, tug_error *error);

/* domain.c. Runs `work` for each domain, with its CUDA context current. */
typedef tug_status tug_domain_work(tug_hook *hook, int32_t index, void *argument, tug_error *error);
tug_status tug_domain_each(tug_hook *hook, tug_domain_work *work, void *argument, tug_error *error);
/* The bytes from the start of an axis to the end of its last slot. */
size_t tug_array_span(const tug_array *array, int32_t capacity);

/* attachment.c. The engine's thread calls these, without the mutex. */
tug_status tug_attachment_build(tug_hook *hook, const tug_plan *plan, tug_attachment **built,
                                tug_error *error);
tug_status tug_attachment_export(tug_hook *hook, tug_attachment *attachment, tug_error *error);
void tug_attachment_free(tug_hook *hook, tug_attachment *attachment);

/* service.c. Sending needs the mutex. */
tug_status tug_service_start(tug_hook *hook, tug_error *error);
void tug_service_stop(tug_hook *hook);
void tug_service_send(tug_hook *hook, tug_message_type type, const void *body);

/* loss.c. These need the mutex and an attachment. */
void tug_loss_count_replies(tug_attachment *attachment);
/* False if the sidecar joined unasked and has not steered yet: losing it then changes nothing. */
bool tug_loss_matters(const tug_attachment *attachment);
void tug_loss_save_state(tug_hook *hook);
void tug_loss_close(tug_hook *hook, tug_closure closure);
void tug_loss_sidecar_gone(tug_hook *hook);
void tug_loss_check_deadline(tug_hook *hook);

/* lifecycle.c. The engine's thread calls these, without the mutex. */
tug_status tug_lifecycle_settle(tug_hook *hook, int64_t step, tug_error *error);
tug_status tug_lifecycle_report(tug_hook *hook, int64_t step, tug_error *error);
tug_status tug_lifecycle_recall(tug_hook *hook, tug_error *error);
void tug_lifecycle_close(tug_hook *hook, tug_closure closure);
void tug_lifecycle_end(tug_hook *hook);
bool tug_lifecycle_open(tug_hook *hook);

/* pause.c. A deadline that a pause puts off for as long as the sidecar's heart beats. Start it
 * zeroed. */
typedef struct tug_patience {
  double deadline;
  uint32_t heartbeat;
} tug_patience;

/* Waits a little for the bell, and closes the link if the deadline passes. False once it is closed.
 */
bool tug_pause_endure(tug_hook *hook, tug_patience *patience, uint32_t seen);

/* Returns once the run is not paused, with `busy` set in the link, or once the link is closed. */
tug_status tug_pause_obey(tug_hook *hook, int64_t step, bool *closed, tug_error *error);

/* frames.c. Choosing may wait for room in a ring. The last is for a collect that has complete
 * forces. */
void tug_frames_choose(tug_hook *hook);
tug_status tug_frames_post(tug_hook *hook, tug_error *error);
tug_status tug_frames_collect(tug_hook *hook, tug_error *error);

/* step.c. Opening settles who is attached, and what the evaluation is, before any array is read. */
tug_status tug_step_open(tug_hook *hook, const char *call, const tug_step *given, tug_error *error);
bool tug_step_is_linked(const tug_hook *hook);
bool tug_step_has_forces(const tug_hook *hook); /* complete ones, at this evaluation's collect */
tug_status tug_step_await_verdict(tug_hook *hook, tug_error *error);
/* Fails if an evaluation was posted and not collected, and ends it with no bias. */
tug_status tug_step_require_between(tug_hook *hook, const char *call, tug_error *error);

#endif

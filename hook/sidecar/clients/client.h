/* The one interface between the sidecar and what it runs. A client steers, in lockstep with the
 * engine, if it asks for atoms or sums; it observes snapshots if it has `observe`; or it does both.
 * It never learns how atoms and forces travel. session/client_types.c lists the types. */
#ifndef TUG_CLIENTS_CLIENT_H
#define TUG_CLIENTS_CLIENT_H

#include "hook/base/digest.h"
#include "hook/base/error.h"
#include "hook/molecule/model/structure.h"
#include "hook/sidecar/clients/arena.h"
#include "hook/sidecar/clients/evaluation.h"
#include "hook/sidecar/clients/report.h"
#include "hook/sidecar/clients/run_control.h"
#include "hook/sidecar/clients/sums.h"
#include "hook/sidecar/config/keys.h"
#include "ipc/memory.h"
#include "kernels/steering/math/master.h"

#include <stdlib.h>
#include <string.h>

/* The run that clients are made for. */
typedef struct tug_run {
  tug_structure *structure;
  bool whole;    /* unwrapped positions never split a molecule */
  bool resuming; /* it continues from a lost sidecar: files are cut back to what was committed */
  int64_t replay_interval;         /* the steps between a replay's frames; 0 for a live run */
  uint32_t fields;                 /* the TUG_FIELD_ bits that the run can give */
  tug_run_control *run_control;    /* NULL unless the run is live; it outlives the clients */
  tug_run_control *playback;       /* in its place in a replay, for viewers alone */
  const char *simulation;          /* its name; NULL if a replay's or a check's config gives none */
  const char *folder;              /* the config's; NULL in a check or a replay */
  const char *suffix;              /* a replica's, for files that no key names; empty or NULL */
  const char *state_prefix;        /* if not NULL, a bias with no `state` keeps PREFIX.N.state */
  const _Atomic bool *interrupted; /* for a `start` that waits; NULL in a check */
} tug_run;

/* What a client reads of the atoms in its read list. */
enum {
  TUG_WANT_POSITIONS = 1,
  TUG_WANT_VELOCITIES = 2,
  TUG_WANT_MASSES = 4,
  TUG_WANT_CHARGES = 8,
  TUG_WANT_IMAGES = 16
};

/* Atom ids, in any order, in memory that the client owns. */
typedef struct tug_list {
  const int32_t *ids;
  int32_t count;
  int32_t capacity; /* the most that `count` can become; 0 for a list that never changes */
} tug_list;

/* What a steering client asks for, in `create`. */
typedef struct tug_request {
  tug_list lists[TUG_LIST_COUNT];
  unsigned wants;
  tug_sums sums;
  bool on_host;   /* it has no device code, so its buffers must be host memory */
  bool on_device; /* it has no host code, so it needs the in-place placement on a GPU */
  /* Above 1, an impulse scheme: its forces and virial count `stride` times at each multiple of it,
   * and not at all between. New steps between are not computed, and keep the last energy. Trials
   * and repeats are, since a barostat needs their energy. */
  int64_t stride;
  size_t result_bytes; /* how large `result` is to be */
  tug_arena *arena;    /* if set, its buffers and `result` are put there, and outlive the master */
} tug_request;

/* All that a steering client must remember, set in `create`. The simulation keeps it with each
 * reply, and a later sidecar restores it before `start` to the client of the same identity.
 * Changing lists must follow from it. */
typedef struct tug_state {
  void *data;
  uint32_t bytes;
  uint64_t identity;
  /* Its last `tail_bytes` are copied only after `tail_revision` has changed. */
  uint32_t tail_bytes, tail_revision;
} tug_state;

/* What a steering client gives for each evaluation besides forces. It starts at zero. */
typedef struct tug_outcome {
  double energy;
  double virial[9];   /* what it adds to the sum of f x, for atoms that it took in another image */
  bool lists_changed; /* only for a new step; the lists are in force from the next evaluation */
  bool ends_replay;   /* this frame is the last; a live run is ended through its run control */
} tug_outcome;

enum { TUG_OBSERVER_MARKS = 4 };

/* What an observer asks for, in `create`. */
typedef struct tug_observing {
  tug_pacing pacing; /* later, only through the run control */
  uint32_t fields;   /* TUG_FIELD_VELOCITIES, _TOTALS and _ENERGIES, of those in run->fields */
  int64_t marks[TUG_OBSERVER_MARKS]; /* how far its files have got; kept with each snapshot */
  /* The atoms that it reads of a snapshot, in rising order, or NULL for all. They do not change. */
  const int32_t *ids;
  int32_t count;
  bool wraps; /* it would wrap them on the GPU, if they were there */
} tug_observing;

typedef struct tug_client {
  const struct tug_client_type *type;
  const void *settings;
  int number;     /* by which users name it; it does not change, and is 0 for a guest */
  char label[40]; /* for messages */
  void *self;
  tug_request request;
  tug_state state;
  tug_observing observing;
  tug_buffers buffers; /* the master's: the atoms of its lists */
  void *result;        /* the master's: host memory that the client's kernels can write */
  tug_outcome outcome;
} tug_client;

/* Where a client's buffers are, and the stream for its kernels. */
typedef struct tug_backend {
  const tug_memory *memory;
  void *stream;
} tug_backend;

/* A snapshot, which the client may change in place. An observer with a lossless pace
 * also gets one, perhaps with no pace due, at a link's first step and when the step goes back. */
typedef struct tug_snapshot {
  const tug_evaluation *evaluation; /* only its step, start_step, times and cell are set */
  unsigned due;                     /* bit p is set if the step is a multiple of pace p */
  float *positions;                 /* planar, by id */
  /* NULL unless the client asked for them. In A/ps, kcal/mol/A and kcal/mol. */
  float *velocities, *forces;
  const tug_energies *energies; /* on the host */
  const tug_memory *memory;
  void *stream;
  /* The arrays have room for all atoms, but hold only these, which cover those asked for. */
  const tug_span *spans;
  int span_count;
  bool copy_first; /* the client is to work on its own copy on the host, and launch no kernel */
} tug_snapshot;

/* These run in lockstep with the engine. */
typedef struct tug_steering_methods {
  /* Fills buffers.forces or the forces of its sums, or queues the kernels that will. */
  tug_status (*compute)(tug_client *client, const tug_evaluation *evaluation,
                        const tug_backend *backend, tug_error *error);
  /* Follows once the kernels are done, and all clients' forces are known to be finite. */
  tug_status (*finish)(tug_client *client, const tug_evaluation *evaluation, tug_error *error);
  /* In place of both, at a new step between strides. Its sums are there. */
  tug_status (*skip)(tug_client *client, const tug_evaluation *evaluation, tug_error *error);
  /* Follows the reply of a live run, while the engine goes on. The simulation keeps what this
   * changes in the state only with the next reply. */
  tug_status (*replied)(tug_client *client, tug_error *error);
} tug_steering_methods;

/* These concern the state that the simulation keeps. */
typedef struct tug_state_methods {
  /* Follows if the state was restored, to make the lists match it. */
  void (*restored)(tug_client *client);
  /* Takes a record that release 0.1.0 left, if it is this client's, and gives its last step, or
   * INT64_MIN if it has had none. */
  bool (*migrate)(tug_client *client, const tug_state *record, int64_t *last_step);
  /* Follows `set`: puts the waiting changes into a saved copy of the state, so that they outlive a
   * sidecar that dies before its next step. */
  void (*amend)(const tug_client *client, void *saved);
} tug_state_methods;

typedef struct tug_observer_methods {
  /* Called outside the lockstep, from another thread than `compute`. */
  tug_status (*observe)(tug_client *client, const tug_snapshot *snapshot, tug_error *error);
  /* Follows each new step's commit, on the thread of `compute`, with all clients' energy and net
   * force. It must not block. There are such steps only while some client steers. */
  void (*step_committed)(tug_client *client, int64_t step, double time, double energy,
                         const double net_force[3]);
} tug_observer_methods;

/* Any function but `create` may be NULL. */
typedef struct tug_client_type {
  tug_schema schema;
  /* The C++ library that it will load, or NULL. The command sees that its runtime is there. With
   * NULL settings, the library that a client which is added later would load by default. */
  const char *(*library)(const void *settings);
  /* For `mdtug check` when it has no structure, in place of `create`: as much of that as it can. */
  tug_status (*check)(const void *settings, tug_error *error);
  /* Writes no file. `destroy` follows even if it fails. */
  tug_status (*create)(tug_client *client, const tug_run *run, tug_error *error);
  /* Opens its files. */
  tug_status (*start)(tug_client *client, const tug_run *run, tug_error *error);
  /* For `mdtug status` and `mdtug set`. These run on the thread of `compute`, between evaluations.
   * A change waits for the next new step, and is logged with it. With `apply` false, only check it.
   */
  void (*describe)(tug_client *client, tug_report *report);
  tug_status (*set)(tug_client *client, const char *key, const char *value, bool apply,
                    tug_error *error);
  /* Follows the last step of a run that went well. */
  tug_status (*stop)(tug_client *client, tug_error *error);
  void (*destroy)(tug_client *client);
  tug_steering_methods steering;
  tug_state_methods state;
  tug_observer_methods observer;
} tug_client_type;

/* A guest is there for `mdtug watch`, and no config names it. */
static inline bool tug_is_guest(const tug_client *client) {
  return client->number == 0;
}

/* Ends with NULL. */
extern const tug_client_type *const tug_client_types[];

/* Passes a status on, with the client's label put before a failure's message. */
static inline tug_status tug_client_blame(const tug_client *client, tug_status status,
                                          tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", client->label);
  return status;
}

#endif

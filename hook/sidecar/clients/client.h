/* The one interface between the sidecar and what it runs. A client steers (`compute`, `finish`) if
 * it has an atom list, observes if it has `observe`, or does both. It never learns the placement or
 * the signal. A new type is one file in clients/ and one line in clients/types.c. */
#ifndef TUG_CLIENTS_CLIENT_H
#define TUG_CLIENTS_CLIENT_H

#include "hook/base/error.h"
#include "hook/molecule/model/structure.h"
#include "hook/sidecar/clients/arena.h"
#include "hook/sidecar/clients/report.h"
#include "hook/sidecar/clients/run_control.h"
#include "hook/sidecar/config/keys.h"
#include "ipc/link.h"
#include "ipc/memory.h"
#include "kernels/steering/backend.h"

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

/* The run that clients are made for. */
typedef struct tug_run {
  tug_structure *structure;
  bool whole;      /* unwrapped positions never split a molecule */
  bool resuming;   /* it continues from a lost sidecar: files are cut back to what was committed */
  int64_t stride;  /* for a replay, the steps between frames; 0 for a live run */
  uint32_t fields; /* the TUG_FIELD_ bits that the run can give */
  tug_run_control *run_control; /* NULL unless the run is live; it outlives the clients */
  const char *simulation;       /* its name; NULL if the config of a replay or a check gives none */
  const _Atomic bool *interrupted; /* for a `start` that waits; NULL in a check */
} tug_run;

/* Where a client's buffers are, and how to run kernels on them. */
typedef struct tug_backend {
  const tug_memory *memory;
  const tug_steering_kernels *kernels;
  tug_queue queue;
} tug_backend;

/* A snapshot of all atoms, which the client may change in place. */
typedef struct tug_snapshot {
  const tug_event *event;
  unsigned due;     /* bit p is set if the step is a multiple of pace p */
  float *positions; /* planar, by id */
  /* NULL unless they are in the client's frame_fields. In A/ps, kcal/mol/A and kcal/mol. */
  float *velocities, *forces;
  const tug_energies *energies; /* on the host */
  const tug_memory *memory;
  void *stream;
} tug_snapshot;

typedef struct tug_client_type tug_client_type;

typedef struct tug_client {
  const tug_client_type *type;
  const void *settings;
  int number;     /* by which users name it; it does not change */
  char label[40]; /* for messages */
  void *self;

  /* A steering client sets these in `create`. */
  tug_list lists[TUG_LIST_COUNT];
  unsigned wants;
  /* If it reads and pushes one fixed list, of one group or of two in turn, and acts only on their
   * mass centres. Except at a link's first step and when the step goes back, its buffers may then
   * hold one atom for each group: buffers.counts says so. */
  int32_t group_sizes[2];
  bool on_host;   /* it has no device code, so its buffers must be host memory */
  bool on_device; /* it has no host code, so it needs the in-place placement on a GPU */
  /* Above 1, an impulse scheme: its forces and virial count `stride` times at each multiple of it,
   * and not at all between. New steps between are not computed, and keep the last energy. Trials
   * and repeats are, since a barostat needs their energy. */
  int64_t stride;
  size_t result_bytes; /* how large `result` is to be */
  tug_arena *store;    /* if set, its buffers and `result` are put there, and outlive the master */
  size_t constant_bytes; /* how large `constants` is to be */
  /* All that it must remember. It is committed with each reply, and restored before `start` to a
   * client of the same identity. Changing lists must follow from it. */
  void *state;
  uint32_t state_bytes;
  uint32_t state_unused; /* bytes at its end that need not be committed; it may change */
  uint64_t identity;

  /* The global master sets these. */
  tug_buffers buffers;
  void *result;    /* host memory that the client's kernels can write */
  void *constants; /* for what the client's kernels read; it is where the buffers are */

  /* A steering client sets these for each evaluation; they start at zero. */
  double energy;
  double virial[9];   /* what it adds to the sum of f x, for atoms that it took in another image */
  bool lists_changed; /* only for a new step; the lists are in force from the next evaluation */
  bool ends_replay;   /* this frame is the last; a live run is ended through the run_control */

  /* An observer sets these in `create`, and keeps in `marks` how far its files have got. */
  tug_pacing pacing;     /* later, only through the run_control */
  uint32_t frame_fields; /* TUG_FIELD_VELOCITIES, _TOTALS and _ENERGIES, of those in run->fields */
  int64_t marks[TUG_FRAME_MARKS];
  int64_t engine_holds, engine_drops; /* the session's: full rings in earlier links */
} tug_client;

/* Any function but `create` may be NULL. */
struct tug_client_type {
  const char *name;
  const tug_key *keys;
  size_t settings_size;
  /* What can be checked with no structure. */
  tug_status (*validate)(const void *settings, tug_error *error);
  /* The C++ library that it will load, or NULL. The command sees that its runtime is there. */
  const char *(*library)(const void *settings);
  /* For `mdtug check` when it has no structure, in place of `create`: as much of that as it can. */
  tug_status (*check)(const void *settings, tug_error *error);
  /* Writes no file. `destroy` follows even if it fails. */
  tug_status (*create)(tug_client *client, const tug_run *run, tug_error *error);
  /* Follows if `state` was restored, to make the lists match it. */
  void (*restored)(tug_client *client);
  /* Follows each time that its buffers are made anew, which they are for each link. */
  tug_status (*equip)(tug_client *client, const tug_backend *backend, tug_error *error);
  /* Opens its files. */
  tug_status (*start)(tug_client *client, const tug_run *run, tug_error *error);
  /* Fills buffers.forces, or queues the kernels that will. */
  tug_status (*compute)(tug_client *client, const tug_event *event, const tug_backend *backend,
                        tug_error *error);
  /* Follows once the kernels are done, and all clients' forces are known to be finite. */
  tug_status (*finish)(tug_client *client, const tug_event *event, tug_error *error);
  /* Called outside the lockstep, from another thread than `compute`. */
  tug_status (*observe)(tug_client *client, const tug_snapshot *frame, tug_error *error);
  /* For an observer: follows each new step's commit, on the thread of `compute`. It must not block.
   * There are such steps only while some client steers. */
  void (*notice)(tug_client *client, const tug_event *event, const tug_reply *reply);
  /* For `mdtug status` and `mdtug set`. These run on the thread of `compute`, between evaluations.
   * A change waits for the next new step, and is logged with it. With `apply` false, only check it.
   */
  void (*describe)(tug_client *client, tug_report *report);
  tug_status (*set)(tug_client *client, const char *key, const char *value, bool apply,
                    tug_error *error);
  /* Follows the last step of a run that went well. */
  tug_status (*stop)(tug_client *client, tug_error *error);
  void (*destroy)(tug_client *client);
};

/* Ends with NULL. */
extern const tug_client_type *const tug_client_types[];

/* Passes a status on, with the client's label put before a failure's message. */
static inline tug_status tug_client_blame(const tug_client *client, tug_status status,
                                          tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", client->label);
  return status;
}

/* 64-bit FNV-1a, for identities. Start with TUG_DIGEST_START. State files hold these values. */
#define TUG_DIGEST_START UINT64_C(0xcbf29ce484222325)
static inline uint64_t tug_digest(uint64_t digest, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    digest = (digest ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
  return digest;
}

#endif

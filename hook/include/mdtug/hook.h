/* The hook: what a simulation engine calls so that an mdtug sidecar can attach to it.
 *
 *   create, set_domain
 *   each force evaluation:  post ... the engine's own forces ... collect
 *   destroy
 *
 * Call a hook from one thread at a time. It never exits, aborts, installs a signal handler, writes
 * to stdout or waits without a deadline. Structs that start with `size` can grow: zero them and set
 * `size` to their sizeof. All quantities are in the engine's units. Link with -lmdtug.
 *
 * A forked child's copy of a hook has no sidecar, and its posts fail if the parent's run is biased.
 * Posts and collects on a stream that is being captured into a CUDA graph cannot be steered. */
#ifndef MDTUG_HOOK_H
#define MDTUG_HOOK_H

#include <mdtug/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_hook tug_hook;

/* What does not change during a run, by atom id, in host memory. It is copied. Any member may be
 * NULL; the sidecar then needs a structure file for it. */
typedef struct tug_topology {
  size_t size;
  const double *masses;  /* amu */
  const double *charges; /* e */
  const int32_t *bonds;  /* 2 * bond_count ids */
  int64_t bond_count;
  const int32_t *resids;
  const char *const *names, *const *types, *const *elements; /* 15 bytes of each are kept */
  const char *const *resnames, *const *chains, *const *segnames;
} tug_topology;

/* For viewers. The temperature is in K. Terms that the engine does not keep apart stay zero. */
typedef struct tug_energies {
  double temperature, total, potential, van_der_waals, electrostatic;
  double bond, angle, dihedral, improper;
} tug_energies;

enum { TUG_WHOLE_MOLECULES = 1 /* unwrapped positions never split a molecule */ };

typedef struct tug_hook_options {
  size_t size;
  const char *name;     /* 1 to 48 of A-Z a-z 0-9 . _ -, not starting with a dot */
  int32_t atom_count;   /* ids run from 0 to atom_count - 1 */
  int32_t domain_count; /* 1 to 16; 0 means 1 */
  const tug_topology *topology;
  double length_unit; /* angstrom per unit of length; 0 means 1 */
  double energy_unit; /* kcal/mol per unit of energy; 0 means 1 */
  double time_unit;   /* ps per unit of time; 0 means 1 */
  double wait_s;      /* if positive, the first post waits this long for a sidecar, then fails */
  uint32_t flags;
  void (*log)(void *user, const char *line); /* called from any thread; NULL writes to stderr */
  void *log_user;
  /* Optional. Called inside collect, for the frames whose viewers want it. It must not call the
   * hook. */
  void (*energies)(void *user, tug_energies *energies);
  void *energies_user;
} tug_hook_options;

/* The atoms of one GPU or one part of the system. Each id is in exactly one domain. */
typedef struct tug_domain {
  size_t size;
  tug_space space;     /* the same for all domains */
  void *stream;        /* the cudaStream_t or CUstream that orders work on these arrays */
  int32_t count;       /* slots in use */
  int32_t capacity;    /* slots allocated; 0 means count */
  tug_array positions; /* F64 or F32; required */
  tug_array position_corrections; /* added to the positions, as in mixed precision */
  tug_array velocities;
  tug_array forces[3];    /* their sum is the total force */
  tug_array added_forces; /* where the bias is added: F64, F32 or I64; absent means forces[0] */
  tug_array images;       /* integers n: the unwrapped position is x + scale * (n . cell) */
  tug_array ids;          /* scalar integers: the atom in each slot; absent means the slot number */
  tug_array fixed;        /* scalar integers: nonzero for an atom that takes no force */
} tug_domain;

enum {
  TUG_STEP_TRIAL = 1,      /* trial coordinates: never counts as a step */
  TUG_STEP_ENERGY_ONLY = 2 /* leave the force arrays alone */
};

/* One force evaluation. The first with a new `step` advances work, logs and streams. */
typedef struct tug_step {
  size_t size;
  int64_t step;
  double time, dt;
  double cell[9]; /* a, b, c; a zero vector marks an axis that is not periodic */
  uint32_t flags;
} tug_step;

typedef struct tug_bias {
  size_t size;
  int32_t applied; /* 0 if no sidecar steered this evaluation; the rest is then zero */
  double energy;
  double virial[9]; /* [3 * a + b] is the sum of f_a x_b over unwrapped positions */
  double net_force[3];
} tug_bias;

/* Positions include image counts and fixed flags. Forces are read at collect. */
enum { TUG_NEED_POSITIONS = 1, TUG_NEED_VELOCITIES = 2, TUG_NEED_FORCES = 4 };

/* What one evaluation will read of the domains' arrays. */
typedef struct tug_needs {
  size_t size;
  uint64_t generation; /* grows whenever the list changes; it is 0 for the first, empty one */
  const int32_t *ids;  /* ascending, and valid until the next prepare; no other atom gets a bias */
  int32_t count;
  uint32_t fields;     /* TUG_NEED_ bits, of the listed atoms */
  uint32_t all_fields; /* TUG_NEED_ bits, of every atom, as when a stream takes a frame */
  /* If `range_count` is not 0, `all_fields` are read only of the listed atoms and of those with
   * ranges[2 i] <= id < ranges[2 i + 1]. The ranges ascend, are disjoint, and are valid until the
   * next prepare. An engine may ignore them, and supply every atom. */
  const int32_t *ranges;
  int32_t range_count;
} tug_needs;

/* Registers the simulation under its name. Fails if a live simulation has that name. */
TUG_API tug_status tug_hook_create(const tug_hook_options *options, tug_hook **hook,
                                   tug_error *error);

/* Lets the sidecar finish, then frees everything, memory from tug_hook_alloc included. Call it
 * before freeing the domains' arrays, streams or CUDA context. */
TUG_API void tug_hook_destroy(tug_hook *hook);

/* Zeroed host memory that a sidecar can map. Other host memory works too, through a copy. */
TUG_API tug_status tug_hook_alloc(tug_hook *hook, size_t bytes, void **memory, tug_error *error);
TUG_API void tug_hook_free(tug_hook *hook, void *memory);

/* Describes a domain's arrays. To reallocate, call it with the new arrays before freeing the old
 * ones: it blocks until the sidecar has let go of them. Not between post and collect. */
TUG_API tug_status tug_hook_set_domain(tug_hook *hook, int32_t index, const tug_domain *domain,
                                       tug_error *error);

/* For an engine that makes its streams or its CUDA context anew. Afterwards it may free them, and
 * the arrays, and must set each domain again, on the same GPU, before it posts. An attached sidecar
 * stays, and misses no step. It blocks until the sidecar has let go. */
TUG_API void tug_hook_release_domains(tug_hook *hook);

/* Says that a domain's atoms were re-sorted or have migrated, and how many slots are now in use.
 * The arrays are read at the next post. Does not block. Not between post and collect. */
TUG_API tug_status tug_hook_reorder(tug_hook *hook, int32_t index, int32_t count, tug_error *error);

/* Optional, for host arrays that the engine must first fill, as from other MPI ranks: says what
 * the post of this same step, which must follow, and its collect will read. It waits and fails in
 * that post's place; after a failure, do not post. tug_hook_reorder may come in between.
 * For GPU arrays, `ids` is NULL, and `count` is the most atoms that the list can have. */
TUG_API tug_status tug_hook_prepare(tug_hook *hook, const tug_step *step, tug_needs *needs,
                                    tug_error *error);

/* Offers the positions, in stream order. Until collect, leave all arrays but the forces unchanged.
 * TUG_ERROR_LOST reports, once, a sidecar that was lost while it steered; the message names the
 * first step without bias, and the hook stays usable. While the user has the run paused, and the
 * sidecar shows that it is alive, it blocks. After a failed post, do not collect. */
TUG_API tug_status tug_hook_post(tug_hook *hook, const tug_step *step, tug_error *error);

/* After a post: nonzero if the reply has come, and nothing needs the engine's total forces. An
 * engine that only ever adds to its force arrays may then collect before all its own forces are
 * queued, where its other streams hide the cost. It is advice, and can be ignored. If the
 * sidecar is already at work on the step, it waits up to 30 us for the reply. */
TUG_API int tug_hook_has_reply(const tug_hook *hook);

/* Adds the sidecar's forces, in stream order. Call it once the engine's own forces are queued.
 * On a GPU with a NULL `bias` it does not block, and a later call reports a loss; pass `bias`
 * before saving a checkpoint, to be sure that every step so far was steered. */
TUG_API tug_status tug_hook_collect(tug_hook *hook, tug_bias *bias, tug_error *error);

#ifdef __cplusplus
}
#endif
#endif

/* Plugins: biases in C or CUDA that the sidecar runs at each force evaluation.
 *
 *   create, start
 *   each force evaluation:  compute, finish
 *   stop, destroy
 *
 * A plugin is a shared library that defines tug_plugin_entry, and links to nothing of mdtug's. All
 * calls come from one thread. Units are angstrom, kcal/mol, amu, e and ps. Structs that start with
 * `size` only ever grow at the end. A function that fails writes one line into `error`, which is
 * never NULL here; no client's force is then applied, and the run's on_loss takes over. */
#ifndef MDTUG_PLUGIN_H
#define MDTUG_PLUGIN_H

#include <mdtug/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A sidecar runs plugins of its own version and of earlier ones. */
enum { TUG_PLUGIN_VERSION = 1 };

/* What a plugin reads besides positions. */
enum {
  TUG_PLUGIN_MASSES = 1,
  TUG_PLUGIN_CHARGES = 2,
  TUG_PLUGIN_VELOCITIES = 4,
  TUG_PLUGIN_TOTAL_FORCES = 8,
  TUG_PLUGIN_VARIABLES = 16 /* the values of the config's variables */
};

/* Where it can compute. With both, it runs wherever the placement has put the atoms. */
enum { TUG_PLUGIN_ON_HOST = 1, TUG_PLUGIN_ON_CUDA = 2 };

typedef struct tug_plugin_setup tug_plugin_setup;

/* For `create`. The struct ends with that call; what it points to lasts until `destroy`. */
struct tug_plugin_setup {
  size_t size;
  void *user; /* from tug_sidecar_add; NULL for a plugin that a config names */
  /* The atoms are the groups, one after another: group g is places starts[g] to starts[g + 1] - 1.
   * An atom may be in several, and its forces then add up. */
  int32_t count, group_count;
  const int32_t *ids, *starts;
  /* An option's text, or NULL. An option that `create` never asks for is refused as unknown. */
  const char *(*text)(tug_plugin_setup *setup, const char *name);
  /* Fails unless the option is given, and is a finite number. */
  tug_status (*number)(tug_plugin_setup *setup, const char *name, double *value, tug_error *error);

  /* The plugin sets these; they start at zero. */
  void *self;      /* passed to its other functions */
  uint32_t reads;  /* TUG_PLUGIN_MASSES and so on */
  uint32_t spaces; /* TUG_PLUGIN_ON_ bits; 0 means the host */
  /* Host memory, without pointers, that is committed with each reply. If the simulation holds state
   * of the same plugin name, groups, variables, size and state_version, that is copied here before
   * `start`. */
  void *state;
  uint32_t state_bytes, state_version;

  /* The sidecar sets these, unless `size` ends before them, as it does in release 0.1.0. A plugin
   * that is given variables must read TUG_PLUGIN_VARIABLES, runs on the host, and may have no
   * atoms. A unit is "A", "deg" or "1". A period is 0 if there is none. */
  int32_t variable_count;
  const char *const *variable_names, *const *variable_units;
  const double *variable_periods;
};

enum {
  TUG_PLUGIN_NEW_STEP = 1 /* not a trial or a repeat: only such evaluations may advance history */
};

/* One force evaluation. Its arrays are in `space`, and may move between evaluations. Vectors are
 * planar: component c of place j is at j + c * count. What the plugin does not read is NULL. */
typedef struct tug_plugin_frame {
  size_t size;
  int64_t step;
  double time, dt;
  double cell[9]; /* a, b, c; a zero vector marks an axis that is not periodic */
  uint32_t flags;
  int32_t count;
  tug_space space;
  int32_t device;          /* the CUDA device, which is current; 0 on the host */
  void *stream;            /* the cudaStream_t on which to queue all work; NULL on the host */
  const double *positions; /* unwrapped, if the engine keeps image counts */
  const double *velocities, *masses, *charges;
  const double *total_forces; /* at total_forces_step; NULL while there are none yet */
  int64_t total_forces_step;
  double *forces; /* write every one */
  /* Host memory that kernels can write too. Both start each evaluation at zero. */
  double *energy;
  /* The sum of f_a x_b over `positions` is counted already. Add to [3 * a + b] only what the plugin
   * changes in that sum by taking an atom in another periodic image. */
  double *virial;
  /* With TUG_PLUGIN_VARIABLES. `compute` writes d(energy) / d(value), which start at zero. The
   * sidecar turns them into forces and a virial. */
  int32_t variable_count;
  const double *values;
  double *derivatives;
} tug_plugin_frame;

/* Only `create` and `compute` are required. */
typedef struct tug_plugin {
  size_t size;      /* sizeof(tug_plugin) */
  uint32_t version; /* TUG_PLUGIN_VERSION */
  const char *name;
  /* Writes no file and uses no GPU: `mdtug check` calls it too. `destroy` follows even if it fails.
   */
  tug_status (*create)(tug_plugin_setup *setup, tug_error *error);
  /* `restored` is nonzero if `state` now holds what an earlier sidecar committed. */
  tug_status (*start)(void *self, int restored, tug_error *error);
  /* Writes the forces and the energy, or queues the kernels that will. */
  tug_status (*compute)(void *self, const tug_plugin_frame *frame, tug_error *error);
  /* Follows once the kernels are done, and all clients' forces are known to be finite. */
  tug_status (*finish)(void *self, const tug_plugin_frame *frame, tug_error *error);
  /* Follows the last step of a run that went well. */
  tug_status (*stop)(void *self, tug_error *error);
  void (*destroy)(void *self);
} tug_plugin;

/* The one function that a plugin's library defines. */
TUG_API const tug_plugin *tug_plugin_entry(void);

#ifdef __cplusplus
}
#endif
#endif

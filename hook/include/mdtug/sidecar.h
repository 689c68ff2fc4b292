/* The sidecar as a library: `mdtug attach` or `mdtug replay` in the caller's own process, with
 * plugins that are the caller's own functions.
 *
 *   create, add ..., attach or replay, destroy
 *
 * It installs no signal handler; a caller that streams to sockets or pipes should ignore SIGPIPE.
 * Messages go to stderr. Structs that start with `size` can grow: zero them and set `size` to their
 * sizeof. Everything they point to is copied, but for `user`. Link with -lmdtug_sidecar. */
#ifndef MDTUG_SIDECAR_H
#define MDTUG_SIDECAR_H

#include <mdtug/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_sidecar tug_sidecar;

/* Members that are NULL or 0 are taken from the config, or have their defaults. */
typedef struct tug_sidecar_options {
  size_t size;
  const char *config; /* a YAML file, whose clients run before those that are added */
  const char *simulation, *structure, *placement, *signal, *on_loss; /* as in a config */
  double timeout_s;
  const char *config_text; /* YAML in place of `config`; its paths start at the working folder */
  const int64_t *replica;  /* which of the config's replicas, from 0; needed if it has any */
} tug_sidecar_options;

/* A selection, or else ids in the order that the plugin is to have them. */
typedef struct tug_sidecar_group {
  const char *select;
  const int32_t *ids;
  int32_t count;
} tug_sidecar_group;

typedef struct tug_sidecar_client {
  size_t size;
  const tug_plugin *plugin;
  void *user;
  const tug_sidecar_group *groups;
  int32_t group_count;
  const char *const *options; /* name, value, name, value, ..., NULL; may be NULL */
  int64_t stride;             /* 0 means 1 */
  /* Names under the config's `variables`, ending with NULL; may be NULL. With any, there may be no
   * groups. */
  const char *const *variables;
} tug_sidecar_client;

TUG_API tug_status tug_sidecar_create(const tug_sidecar_options *options, tug_sidecar **sidecar,
                                      tug_error *error);

/* Every array that an added plugin was given in a frame stays allocated until this call. */
TUG_API void tug_sidecar_destroy(tug_sidecar *sidecar);

TUG_API tug_status tug_sidecar_add(tug_sidecar *sidecar, const tug_sidecar_client *client,
                                   tug_error *error);

/* Waits up to `wait_s` for the simulation to appear, then blocks until it ends or the sidecar is
 * interrupted. Plugins are called from this thread, which has the C locale's numbers until it
 * returns. A sidecar attaches or replays once. */
TUG_API tug_status tug_sidecar_attach(tug_sidecar *sidecar, double wait_s, tug_error *error);

enum { TUG_FILE_STEPS = -1 };

/* Frame i of the file is step first_step + i * stride. With a stride of TUG_FILE_STEPS, each frame
 * has the step and the time that the file gives it. */
TUG_API tug_status tug_sidecar_replay(tug_sidecar *sidecar, const char *trajectory,
                                      int64_t first_step, int64_t stride, tug_error *error);

/* Makes an attached sidecar detach cleanly, and a replay fail. It does not block, and is safe in
 * any thread, plugin or signal handler. */
TUG_API void tug_sidecar_interrupt(tug_sidecar *sidecar);

/* These two are for a `compute` whose kernels run on streams of its own, as array libraries' do.
 * The first blocks until the frame's arrays can be used on any stream. The second copies planar
 * forces, complete and in the frame's space, into the frame, and blocks until that is done. */
TUG_API tug_status tug_sidecar_await_frame(const tug_plugin_frame *frame, tug_error *error);
TUG_API tug_status tug_sidecar_put_forces(const tug_plugin_frame *frame, const double *forces,
                                          tug_error *error);

#ifdef __cplusplus
}
#endif
#endif

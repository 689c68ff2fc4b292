/* The config's variables for a client whose bias is outside code: PLUMED, a plugin or a remote
 * program. That code is given their values, and gives back its energy's derivatives.
 *
 *   create:   tug_exported_create, once the client has made its own request and state
 *   compute:  tug_exported_evaluate, the outside code, tug_exported_push
 *   finish:   tug_exported_keep
 *
 * For a client with no variables, each does nothing. */
#ifndef TUG_VARIABLES_EXPORTED_H
#define TUG_VARIABLES_EXPORTED_H

#include "hook/sidecar/variables/variable_set.h"

/* Start it zeroed. */
typedef struct tug_exported {
  int count;
  double values[TUG_MAX_LISTED];      /* in each variable's unit */
  double derivatives[TUG_MAX_LISTED]; /* dU / d(value), in kcal/mol; they start at zero */
  tug_variable_set set;
  /* The client's state is `kept`: the images at its last step, and then a copy of `own`. */
  tug_center_images *kept;
  tug_state own;
} tug_exported;

// clang-format off
#define TUG_EXPORTED_KEY(at, what)                                                                 \
  {"variables", TUG_KEY_VARIABLES, .offset = (at), .help = (what), .example = "[distance, dihedral]"}
// clang-format on

/* Asks for the variables' sums and for a client on the host, and adds their images to the state.
 * Destroy it even if this fails. */
tug_status tug_exported_create(tug_exported *exported, const tug_references *variables,
                               tug_client *client, const tug_run *run, tug_error *error);
void tug_exported_destroy(tug_exported *exported);

/* Gives the client its own part of a state that was restored. */
void tug_exported_restored(tug_exported *exported);

tug_status tug_exported_evaluate(tug_exported *exported, const tug_evaluation *evaluation,
                                 tug_error *error);

/* Turns the derivatives into forces, and adds to the client's virial. */
tug_status tug_exported_push(tug_exported *exported, tug_client *client,
                             const tug_evaluation *evaluation, tug_error *error);

/* Brings the state up to date. `evaluation` is NULL after a change outside any. */
void tug_exported_keep(tug_exported *exported, const tug_evaluation *evaluation);

/* All that a step between strides needs: the images follow it. */
tug_status tug_exported_skip(tug_exported *exported, const tug_evaluation *evaluation,
                             tug_error *error);

/* "A", "deg", or "1" for a plain number. */
static inline const char *tug_exported_unit(const tug_definition *definition) {
  const char *unit = tug_variable_traits_of(definition).unit;
  return *unit ? unit : "1";
}

#endif

#include "hook/sidecar/variables/exported.h"

#include "hook/sidecar/variables/images.h"

#include <inttypes.h>

/* If the step goes back and no centre is farther than this from where it was, only the count was
 * reset. */
static const double UNMOVED_ANGSTROM = 1;

static char *own_copy(const tug_exported *exported) {
  return (char *)exported->kept + tug_variable_set_image_bytes(&exported->set);
}

tug_status tug_exported_create(tug_exported *exported, const tug_references *variables,
                               tug_client *client, const tug_run *run, tug_error *error) {
  tug_variable_set *set = &exported->set;
  if (!variables->count)
    return TUG_OK;
  for (int v = 0; v < variables->count; v++)
    TUG_TRY(tug_variable_set_add(set, variables->items[v], client, run, error));
  TUG_TRY(tug_variable_set_request(set, &client->request.sums, error));
  client->request.sums.gives_slopes = true;
  client->request.on_host = true;
  size_t bytes = tug_variable_set_image_bytes(set) + client->state.bytes;
  if (bytes > TUG_MAX_STATE_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it would keep more than %d bytes of state",
                    TUG_MAX_STATE_BYTES);
  exported->kept = calloc(1, bytes);
  if (!exported->kept)
    return TUG_NO_MEMORY(error);
  exported->count = variables->count;
  exported->own = client->state;
  client->state = (tug_state){
      exported->kept, (uint32_t)bytes,
      .identity = tug_digest(exported->own.identity, &set->identity, sizeof set->identity)};
  tug_exported_keep(exported, NULL);
  return TUG_OK;
}

void tug_exported_destroy(tug_exported *exported) {
  tug_variable_set_destroy(&exported->set);
  free(exported->kept);
}

void tug_exported_restored(tug_exported *exported) {
  if (exported->own.bytes)
    memcpy(exported->own.data, own_copy(exported), exported->own.bytes);
}

/* No file holds the images of earlier steps. So at a checkpoint they are chosen as they would be in
 * a restarted engine, which gives the same values in both cases. */
static tug_status choose_images(tug_exported *exported, const tug_evaluation *evaluation,
                                tug_error *error) {
  tug_variable_set *set = &exported->set;
  tug_cell cell;
  if (!tug_cell_make(evaluation->cell, &cell))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the cell at step %" PRId64 " is flat or not finite",
                    evaluation->step);
  if (evaluation->stepped && evaluation->kind != TUG_REWIND)
    tug_images_follow(set, exported->kept, &cell, evaluation->kind != TUG_GAP);
  else if (!evaluation->stepped ||
           tug_images_recover(set, exported->kept, &cell) > UNMOVED_ANGSTROM)
    tug_images_begin(set, &cell, tug_is_new_step(evaluation));
  return TUG_OK;
}

tug_status tug_exported_evaluate(tug_exported *exported, const tug_evaluation *evaluation,
                                 tug_error *error) {
  if (!exported->count)
    return TUG_OK;
  TUG_TRY(choose_images(exported, evaluation, error));
  tug_variable_set_evaluate(&exported->set);
  for (int v = 0; v < exported->count; v++) {
    const tug_variable *variable = exported->set.outputs[v];
    exported->values[v] = variable->value;
    exported->derivatives[v] = 0;
    if (!isfinite(variable->value))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64 " a position or '%s' is not finite; no bias was applied",
                      evaluation->step, variable->definition->name);
  }
  return TUG_OK;
}

/* Whatever the stride, these are the plain forces: the master multiplies them. */
tug_status tug_exported_push(tug_exported *exported, tug_client *client,
                             const tug_evaluation *evaluation, tug_error *error) {
  for (int v = 0; v < exported->count; v++) {
    tug_variable *variable = exported->set.outputs[v];
    variable->slope += exported->derivatives[v];
    if (!isfinite(exported->derivatives[v]))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64
                      " its derivative by '%s' is not finite; no bias was applied",
                      evaluation->step, variable->definition->name);
  }
  tug_variable_set_push(&exported->set, client->outcome.virial);
  return TUG_OK;
}

void tug_exported_keep(tug_exported *exported, const tug_evaluation *evaluation) {
  if (exported->own.bytes)
    memcpy(own_copy(exported), exported->own.data, exported->own.bytes);
  if (exported->count && evaluation && tug_is_new_step(evaluation))
    memcpy(exported->kept, exported->set.images, tug_variable_set_image_bytes(&exported->set));
}

tug_status tug_exported_skip(tug_exported *exported, const tug_evaluation *evaluation,
                             tug_error *error) {
  if (!exported->count)
    return TUG_OK;
  TUG_TRY(choose_images(exported, evaluation, error));
  tug_exported_keep(exported, evaluation);
  return TUG_OK;
}

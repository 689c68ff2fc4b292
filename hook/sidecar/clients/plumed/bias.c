/* A step is evaluated, then updated, and may then be evaluated again. The same coordinates get the
 * same answer without PLUMED, some of whose actions count their calculations. Other coordinates get
 * the updated bias, less what the update added at the step's own: otherwise a barostat would take a
 * fresh hill for the price of its move. */
#include "hook/sidecar/clients/plumed/bias.h"

/* PLUMED's angles are in radians, whatever its UNITS. */
static double scale_of(const tug_variable *variable, const tug_plumed_units *units) {
  const char *unit = variable->traits.unit;
  return strcmp(unit, "A") == 0 ? units->angstrom : strcmp(unit, "deg") == 0 ? 1 / TUG_DEGREES : 1;
}

tug_status tug_plumed_bias_open(tug_plumed_bias *bias, const tug_plumed_setup *setup,
                                const tug_plumed_needs *needs, tug_exported *variables,
                                tug_error *error) {
  TUG_TRY(tug_plumed_open(&bias->plumed, setup, error));
  bias->needs = needs;
  bias->variables = variables;
  for (int v = 0; v < variables->count; v++)
    bias->scales[v] = scale_of(variables->set.outputs[v], &needs->units);
  if (setup->atomless)
    return TUG_OK;
  bias->atom_count = setup->structure->atom_count;
  bias->places = calloc((size_t)bias->atom_count, sizeof(int32_t));
  bias->last.positions = calloc(3 * (size_t)needs->steady_count + 1, sizeof(double));
  bias->last.forces = calloc(3 * (size_t)needs->steady_count + 1, sizeof(double));
  if (!bias->places || !bias->last.positions || !bias->last.forces)
    return TUG_NO_MEMORY(error);
  for (int32_t id = 0; id < bias->atom_count; id++)
    bias->places[id] = INT32_MAX;
  for (int32_t j = 0; j < needs->count; j++)
    bias->places[needs->ids[j]] = j;
  return TUG_OK;
}

void tug_plumed_bias_close(tug_plumed_bias *bias) {
  tug_plumed_close(&bias->plumed);
  free(bias->places);
  free(bias->last.positions);
  free(bias->last.forces);
  *bias = (tug_plumed_bias){0};
}

/* An action of the user's own could ask for any atom at any step. */
static tug_status check_atoms(const tug_plumed_bias *bias, int64_t step, const int *asked,
                              int count, tug_error *error) {
  const tug_plumed_needs *needs = bias->needs;
  int32_t foreseen = needs->period && step % needs->period ? needs->steady_count : needs->count;
  for (int j = 0; j < count && count != bias->atom_count; j++)
    if (asked[j] < bias->atom_count && bias->places[asked[j]] >= foreseen)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "an action asks for PLUMED's atom %d, which it did not when the input was "
                      "tried; name that atom in a PRINT or DUMPATOMS with STRIDE=1",
                      asked[j] + 1);
  return TUG_OK;
}

static tug_status calculate(tug_plumed_bias *bias, int64_t step, const double cell[9],
                            const double *positions, int32_t count, const double *values,
                            double *energy, tug_error *error) {
  tug_plumed *plumed = &bias->plumed;
  for (int32_t j = 0; j < count; j++) {
    int32_t id = bias->needs->ids[j];
    tug_planar_get(positions, count, j, plumed->positions[id]);
    memset(plumed->forces[id], 0, sizeof *plumed->forces);
    if (!isfinite(tug_dot(plumed->positions[id], plumed->positions[id])))
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the position of atom %d is not finite", id);
  }
  for (int v = 0; v < bias->variables->count; v++)
    plumed->values[v] = bias->scales[v] * values[v];
  tug_plumed_set_cell(plumed, cell);
  const int *asked = NULL;
  int asked_count = tug_plumed_prepare(plumed, step, &asked);
  TUG_TRY(check_atoms(bias, step, asked, asked_count, error));
  *energy = tug_plumed_calculate(plumed);
  TUG_TRY(tug_plumed_verdict(plumed, TUG_ERROR_RUNTIME, error));
  return isfinite(*energy) ? TUG_OK
                           : TUG_FAIL(error, TUG_ERROR_RUNTIME, "PLUMED's bias is not finite");
}

/* The master adds the sum of f x, so that is taken out of PLUMED's virial. */
static void take_forces(const tug_plumed_bias *bias, tug_client *client) {
  const tug_plumed *plumed = &bias->plumed;
  int32_t count = bias->needs->steady_count;
  for (int v = 0; v < bias->variables->count; v++)
    bias->variables->derivatives[v] =
        -plumed->value_forces[v] * bias->needs->units.force_energy * bias->scales[v];
  for (int i = 0; i < 9; i++)
    client->outcome.virial[i] = -plumed->virial[i % 3 * 3 + i / 3];
  for (int32_t j = 0; j < count; j++) {
    int32_t id = bias->needs->ids[j];
    tug_planar_put(client->buffers.forces, count, j, plumed->forces[id]);
    for (int i = 0; i < 9; i++)
      client->outcome.virial[i] -= plumed->forces[id][i / 3] * plumed->positions[id][i % 3];
  }
}

static bool are_equal(const double *a, const double *b, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (a[i] != b[i])
      return false;
  return true;
}

static bool is_unmoved(const tug_plumed_bias *bias, const tug_client *client,
                       const tug_evaluation *evaluation) {
  size_t steady = (size_t)bias->needs->steady_count,
         read = (size_t)client->request.lists[TUG_READ].count;
  bool same = are_equal(bias->last.cell, evaluation->cell, 9) &&
              are_equal(bias->last.values, bias->variables->values, (size_t)bias->variables->count);
  for (size_t c = 0; same && steady && c < 3; c++)
    same =
        are_equal(bias->last.positions + c * steady, client->buffers.positions + c * read, steady);
  return same;
}

static void remember(tug_plumed_bias *bias, const tug_client *client,
                     const tug_evaluation *evaluation) {
  size_t steady = (size_t)bias->needs->steady_count,
         read = (size_t)client->request.lists[TUG_READ].count;
  size_t value_bytes = sizeof(double) * (size_t)bias->variables->count;
  for (size_t c = 0; steady && c < 3; c++)
    memcpy(bias->last.positions + c * steady, client->buffers.positions + c * read,
           steady * sizeof(double));
  if (steady)
    memcpy(bias->last.forces, client->buffers.forces, 3 * steady * sizeof(double));
  memcpy(bias->last.values, bias->variables->values, value_bytes);
  memcpy(bias->last.derivatives, bias->variables->derivatives, value_bytes);
  memcpy(bias->last.cell, evaluation->cell, sizeof evaluation->cell);
  memcpy(bias->last.virial, client->outcome.virial, sizeof client->outcome.virial);
  bias->last.valid = true;
  bias->last.energy = client->outcome.energy;
  bias->last.shift = NAN;
}

tug_status tug_plumed_bias_evaluate(tug_plumed_bias *bias, tug_client *client,
                                    const tug_evaluation *evaluation, bool is_step,
                                    tug_error *error) {
  int32_t steady = bias->needs->steady_count;
  bool repeats = evaluation->kind == TUG_REPEAT && bias->last.valid;
  if (repeats && is_unmoved(bias, client, evaluation)) {
    memcpy(bias->variables->derivatives, bias->last.derivatives, sizeof bias->last.derivatives);
    if (steady)
      memcpy(client->buffers.forces, bias->last.forces, 3 * (size_t)steady * sizeof(double));
    memcpy(client->outcome.virial, bias->last.virial, sizeof client->outcome.virial);
    client->outcome.energy = bias->last.energy;
    return TUG_OK;
  }
  if (repeats && isnan(bias->last.shift)) {
    double updated = 0;
    TUG_TRY(calculate(bias, evaluation->step, bias->last.cell, bias->last.positions, steady,
                      bias->last.values, &updated, error));
    bias->last.shift = updated - bias->last.energy;
  }
  TUG_TRY(calculate(bias, evaluation->step, evaluation->cell, client->buffers.positions,
                    client->request.lists[TUG_READ].count, bias->variables->values,
                    &client->outcome.energy, error));
  take_forces(bias, client);
  if (repeats)
    client->outcome.energy -= bias->last.shift;
  else if (is_step)
    remember(bias, client, evaluation);
  return TUG_OK;
}

uint64_t tug_plumed_bias_digest(const tug_client *client, const tug_plumed_needs *needs,
                                const tug_exported *variables, const tug_evaluation *evaluation) {
  enum { MOST_ATOMS = 4 };
  size_t count = needs->steady_count < MOST_ATOMS ? (size_t)needs->steady_count : MOST_ATOMS;
  size_t read = (size_t)client->request.lists[TUG_READ].count;
  uint64_t digest = tug_digest(TUG_DIGEST_START, evaluation->cell, sizeof evaluation->cell);
  /* Rounded, since sums may differ in their last bits with where they are computed. */
  for (int v = 0; v < variables->count; v++)
    digest = tug_digest(digest, &(float){(float)variables->values[v]}, sizeof(float));
  for (size_t c = 0; count && c < 3; c++)
    digest = tug_digest(digest, client->buffers.positions + c * read, count * sizeof(double));
  return digest;
}

/* Steered molecular dynamics, as NAMD defines it: a moving spring on a group's centre of mass R.
 *
 *   D = R - R0      s = D . n      P = D - s n      U = k (travel - s)^2 / 2 + k2 |P|^2 / 2 */
#include "hook/sidecar/biases/smd.h"

#include "hook/molecule/select/select.h"
#include "hook/sidecar/biases/reference.h"

static const double PICONEWTONS = 69.479; /* per kcal/mol/A */

typedef struct settings {
  tug_bias_settings bias;
  const char *file;
} settings;

static const tug_key keys[] = {
    TUG_SELECT_KEY(false, "the group, whose reference is where it is at the first step"),
    {"file", TUG_KEY_INPUT, offsetof(settings, file), .example = "pull.pdb",
     .help =
         "in place of select, NAMD's SMDFile: nonzero occupancy selects, and gives the reference"},
    {"k", TUG_KEY_NUMBER, TUG_PARAMETER(TUG_SMD_K), .required = true, .unit = "kcal/mol/A^2",
     .help = "along the direction", .example = "7"},
    {"k2", TUG_KEY_NUMBER, TUG_PARAMETER(TUG_SMD_K2), .unit = "kcal/mol/A^2", .help = "across it"},
    {"velocity", TUG_KEY_NUMBER, TUG_PARAMETER(TUG_VELOCITY), .least = -HUGE_VAL, .unit = "A/step",
     .help = "of the target"},
    {"direction", TUG_KEY_DIRECTION, TUG_PARAMETER(TUG_SMD_DIRECTION), .required = true,
     .help = "of any length", .example = "[0, 0, 1]"},
    TUG_SCHEDULE_KEYS,
    {"output", TUG_KEY_OUTPUT, TUG_BIAS_AT(log), .example = "smd.log",
     .help = "NAMD's SMD lines, which otherwise go to stdout"},
    TUG_OUTPUT_KEYS,
    {0}};

static tug_status validate(const void *given, tug_error *error) {
  const settings *s = given;
  if (!s->bias.distance.inputs.groups.items[0] == !s->file)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give either 'select' or 'file'");
  if (s->bias.parameters[TUG_STEPS].count > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "steps: it takes one value, not a list");
  return TUG_OK;
}

static const tug_groups *groups_of(const tug_driver *bias) {
  return &bias->variables.sums[0]->groups;
}

/* Release 0.1.0's state files hold this very digest. */
static void identify(tug_driver *bias, const tug_structure *file) {
  const tug_bias_settings *s = bias->settings;
  const tug_group *group = groups_of(bias)->items;
  double limit = s->parameters[TUG_STEPS].items[0];
  int64_t steps = isnan(limit) ? 0 : (int64_t)limit;
  uint64_t digest =
      tug_digest(TUG_DIGEST_START, group->ids, sizeof(int32_t) * (size_t)group->count);
  digest = tug_digest(digest, s->parameters[TUG_VELOCITY].items, sizeof(double));
  digest = tug_digest(digest, s->parameters[TUG_SMD_DIRECTION].items, sizeof(double[3]));
  digest = tug_digest(digest, &steps, sizeof steps);
  for (size_t c = 0; file && c < 3; c++)
    for (int32_t j = 0; j < group->count; j++)
      digest = tug_digest(digest, &file->positions[3 * (size_t)group->ids[j] + c], sizeof(double));
  bias->client->state.identity =
      tug_digest(digest, s->start.items, isnan(*s->start.items) ? 0 : sizeof(double));
}

/* The file may split the group even if the engine never does. */
static tug_status take_marked(tug_driver *bias, const tug_structure *file, const tug_run *run,
                              tug_error *error) {
  int32_t *ids = malloc(sizeof(int32_t) * (size_t)file->atom_count), count = 0;
  if (!ids)
    return TUG_NO_MEMORY(error);
  for (int32_t id = 0; id < file->atom_count; id++)
    if (file->atoms[id].occupancy != 0)
      ids[count++] = id;
  if (!count) {
    free(ids);
    return TUG_FAIL(error, TUG_ERROR_INPUT, "no atom in %s has a nonzero occupancy",
                    ((const settings *)bias->settings)->file);
  }
  tug_run split = *run;
  split.whole = false;
  TUG_TRY(tug_variable_set_add_center(&bias->variables, ids, count, bias->client, &split, error));
  const tug_groups *groups = groups_of(bias);
  tug_reference *own = bias->own =
      calloc(1, sizeof *own + sizeof(double[3]) * (size_t)groups->atom_count);
  if (!own)
    return TUG_NO_MEMORY(error);
  memcpy(own->cell, file->cell, sizeof own->cell);
  for (ptrdiff_t j = 0; j < groups->atom_count; j++)
    memcpy(&own->positions[3 * j], &file->positions[3 * (size_t)groups->atoms[j].id],
           sizeof(double[3]));
  bias->fixed_origin = bias->fixed_origin == INT64_MAX ? 0 : bias->fixed_origin;
  identify(bias, file);
  return TUG_OK;
}

static tug_status create(tug_driver *bias, const tug_run *run, tug_error *error) {
  const settings *s = (const settings *)bias->settings;
  bias->columns = 1;
  if (s->file)
    return tug_reference_read(s->file, take_marked, bias, run, error);
  int32_t *ids, count;
  TUG_TRY(tug_select_strictly(s->bias.distance.inputs.groups.items[0], run->structure, &ids, &count,
                              error));
  TUG_TRY(tug_variable_set_add_center(&bias->variables, ids, count, bias->client, run, error));
  identify(bias, NULL);
  return TUG_OK;
}

/* R0, with the group made whole in the file's cell or, if it has none, in the run's. */
static tug_status weigh_file(const tug_driver *bias, const tug_cell *run_cell, double center[3],
                             tug_error *error) {
  const tug_reference *file = bias->own;
  const tug_groups *groups = groups_of(bias);
  tug_cell cell;
  tug_join joins[TUG_MAX_GROUPS];
  if (!tug_cell_make(file->cell, &cell) || !tug_images_any(cell.vector[0]))
    cell = *run_cell;
  TUG_TRY(tug_groups_join(groups, file->positions, &cell, joins, error));
  memset(center, 0, sizeof(double[3]));
  for (int32_t j = 0; j < groups->items->count; j++)
    for (int c = 0; c < 3; c++)
      center[c] += groups->items->fractions[j] * file->positions[3 * groups->places[0][j] + c];
  tug_cell_shift((const double *)cell.vector, joins->images, center);
  return TUG_OK;
}

static tug_status begin(tug_driver *bias, const tug_cell *cell, int64_t step, tug_error *error) {
  const double *here = bias->variables.images->centers->center;
  double reference[3] = {here[0], here[1], here[2]}, gap[3], n[3];
  if (bias->own)
    TUG_TRY(weigh_file(bias, cell, reference, error));
  for (int c = 0; c < 3; c++) {
    double *parameters = bias->kept->tracks[c].parameters;
    double travel = parameters[TUG_VELOCITY] * tug_bias_elapsed(bias, c, step);
    parameters[TUG_SMD_REFERENCE] = reference[c];
    parameters[TUG_SMD_TRAVEL] = 0;
    gap[c] = here[c] - reference[c] - travel * parameters[TUG_SMD_DIRECTION];
  }
  tug_cell_images(cell, gap, n);
  if (bias->own && tug_images_any(n))
    tug_note("warning: %s: the group is %.1f A from its target, in another periodic image; %s may "
             "have been wrapped differently from the run",
             bias->client->label, sqrt(tug_dot(gap, gap)),
             ((const settings *)bias->settings)->file);
  tug_note("%s: the target is at %.8g %.8g %.8g at step %" PRId64, bias->client->label,
           reference[0], reference[1], reference[2], bias->kept->origin);
  return TUG_OK;
}

/* Gives s, and P in `across`. */
static double split(const tug_bias_input *inputs, double across[3]) {
  double extension = 0;
  for (int c = 0; c < 3; c++) {
    across[c] = inputs[c].value - inputs[c].parameters[TUG_SMD_REFERENCE];
    extension += across[c] * inputs[c].parameters[TUG_SMD_DIRECTION];
  }
  for (int c = 0; c < 3; c++)
    across[c] -= extension * inputs[c].parameters[TUG_SMD_DIRECTION];
  return extension;
}

/* A trial before the first step meets no spring, since there is no reference yet. */
static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  const double *parameters = inputs->parameters;
  if (isnan(parameters[TUG_SMD_REFERENCE]))
    return 0;
  double across[3], extension = split(inputs, across), lag = parameters[TUG_SMD_TRAVEL] - extension;
  double force = parameters[TUG_SMD_K] * lag, k2 = parameters[TUG_SMD_K2];
  *terms = (tug_bias_term){0, extension, parameters[TUG_SMD_TRAVEL], force, .memory = force};
  for (int c = 0; c < count; c++)
    terms[c].slope = k2 * across[c] - force * inputs[c].parameters[TUG_SMD_DIRECTION];
  return 0.5 * (force * lag + k2 * tug_dot(across, across));
}

/* After a turn, the target is the point to which a spring of k in all directions would pull as this
 * one did. So the force along the new direction is what it was, and drift across the old one, which
 * a weak k2 allowed, does not turn into a pull. With k2 >= k the target stays where it is. */
static void change(tug_driver *bias, const tug_bias_input *before, int64_t step) {
  double across[3], direction[3], k = before->parameters[TUG_SMD_K],
                                  k2 = before->parameters[TUG_SMD_K2];
  split(before, across);
  for (int c = 0; c < 3; c++) {
    double *now = bias->kept->tracks[c].parameters;
    direction[c] = now[TUG_SMD_DIRECTION];
    if (bias->kept->pending >> TUG_SMD_DIRECTION & 1)
      now[TUG_SMD_REFERENCE] +=
          (k2 < k ? 1 - k2 / k : 0) * across[c] +
          now[TUG_SMD_TRAVEL] * (before[c].parameters[TUG_SMD_DIRECTION] - direction[c]);
  }
  const double *now = bias->kept->tracks->parameters;
  tug_note("%s: from step %" PRId64 ", k is %g, k2 %g, the velocity %g and the direction %g %g %g",
           bias->client->label, step, now[TUG_SMD_K], now[TUG_SMD_K2], now[TUG_VELOCITY],
           direction[0], direction[1], direction[2]);
}

static tug_status print_log(tug_driver *bias, int64_t step, tug_error *error) {
  const tug_bias_input *at = bias->now.inputs;
  const tug_bias_term *terms = bias->now.terms;
  bool title = step / bias->settings->output_every % 100 == 0;
  return tug_resumable_print(&bias->log, error, "%sSMD  %" PRId64 " %g %g %g %g %g %g\n",
                             title ? "SMDTITLE: TS   CURRENT_POSITION         FORCE\n" : "", step,
                             at[0].value, at[1].value, at[2].value,
                             0 - PICONEWTONS * terms[0].slope, 0 - PICONEWTONS * terms[1].slope,
                             0 - PICONEWTONS * terms[2].slope);
}

const tug_bias_type tug_smd_bias = {
    TUG_BIAS_CLIENT("smd", "pulls a group with a moving spring, as NAMD does", keys, settings),
    TUG_SMD_PARAMETERS,
    .scheduled = 1 << TUG_SMD_TRAVEL,
    .potential = potential,
    .validate = validate,
    .create = create,
    .begin = begin,
    .change = change,
    .print_log = print_log};

/* Well-tempered metadynamics (Barducci, Bussi and Parrinello 2008). Every `pace` steps it adds a
 * hill where the variables are:
 *
 *   U(q) = sum of w exp(-sum of (q - centre)^2 / 2 sigma^2)
 *   w = height exp(-U(centre) / ((bias_factor - 1) k T)) */
#include "hook/adaptive/hill_grid.h"
#include "hook/sidecar/biases/adaptive/adaptive.h"

typedef struct settings {
  tug_adaptive_settings adaptive;
  tug_numbers sigma;
  double height, bias_factor;
} settings;

typedef struct metadynamics {
  tug_adaptive adaptive;
  tug_hill_grid grid;
  double last_height;
  bool warned; /* that the grid is full */
} metadynamics;

static const tug_key keys[] = {
    TUG_VARIABLES_KEY(true),
    {"sigma", TUG_KEY_NUMBERS, offsetof(settings, sigma), .required = true, .unit = "U",
     .help = "a hill's standard deviation along each variable", .example = "0.3"},
    {"height", TUG_KEY_NUMBER, offsetof(settings, height), .required = true, .unit = "kcal/mol",
     .help = "of a hill where there is no bias yet", .example = "0.3"},
    {"pace", TUG_KEY_INTEGER, TUG_ADAPTIVE_AT(pace), .required = true, .least = 1,
     .help = "steps between hills", .example = "500"},
    {"bias_factor", TUG_KEY_NUMBER, offsetof(settings, bias_factor), .required = true,
     .help = "above 1; barriers end up this many times lower", .example = "10"},
    TUG_ADAPTIVE_KEYS,
    {0}};

static tug_status read_settings(const settings *s, tug_history_header *header, tug_hill_grid *grid,
                                tug_error *error) {
  double sigma[TUG_ADAPTIVE_AXES];
  TUG_TRY(tug_adaptive_make_header(&s->adaptive, TUG_METADYNAMICS, header, error));
  TUG_TRY(tug_adaptive_widths(tug_key_named(keys, "sigma"), &s->adaptive, sigma, error));
  if (s->bias_factor <= 1 || s->bias_factor > 1e15)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "bias_factor: %g is not above 1 and at most 1e15",
                    s->bias_factor);
  if (s->height > 1e6)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "height: %g is more than 1e6", s->height);
  header->bias_factor = s->bias_factor;
  for (uint32_t v = 0; v < header->axis_count; v++)
    header->axes[v].width = sigma[v];
  return tug_hill_grid_make(header, grid, error);
}

static tug_status validate(const void *given, tug_error *error) {
  return read_settings(given, &(tug_history_header){0}, &(tug_hill_grid){0}, error);
}

static void clear(tug_adaptive *adaptive) {
  tug_hill_grid_clear(&((metadynamics *)adaptive)->grid);
}

static tug_status add(tug_adaptive *adaptive, const tug_record *hill, tug_error *error) {
  metadynamics *self = (metadynamics *)adaptive;
  self->last_height = hill->values[adaptive->header.axis_count];
  return tug_hill_grid_add(&self->grid, hill->values, self->last_height, error);
}

static tug_status create(tug_driver *bias, const tug_run *run, tug_error *error) {
  tug_adaptive model = {.clear = clear, .add = add};
  tug_hill_grid grid;
  TUG_TRY(read_settings((const settings *)bias->settings, &model.header, &grid, error));
  TUG_TRY(tug_adaptive_create(bias, &model, sizeof(metadynamics), run, error));
  ((metadynamics *)bias->own)->grid = grid;
  for (uint32_t v = 0; v < model.header.axis_count; v++) {
    const tug_history_axis *axis = &model.header.axes[v];
    if (strcmp(axis->unit, "deg") == 0 && axis->width < 1)
      tug_note("warning: %s: sigma is %g degrees for %s; %g radians would be %.3g",
               bias->client->label, axis->width, axis->name, axis->width,
               axis->width * TUG_DEGREES);
  }
  return TUG_OK;
}

static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  const metadynamics *self = inputs->own;
  double point[TUG_ADAPTIVE_AXES] = {0}, slopes[TUG_ADAPTIVE_AXES];
  for (int v = 0; v < count; v++)
    point[v] = inputs[v].value;
  double energy = tug_hill_grid_read(&self->grid, point, slopes);
  for (int v = 0; v < count; v++)
    terms[v] = (tug_bias_term){slopes[v], point[v], NAN, -slopes[v], (double)self->adaptive.felt};
  return energy;
}

static void learn(tug_driver *bias, int64_t step) {
  metadynamics *self = bias->own;
  const settings *s = (const settings *)bias->settings;
  if (!tug_adaptive_is_due(&self->adaptive, step))
    return;
  tug_record hill = {.step = step};
  for (int v = 0; v < bias->count; v++)
    hill.values[v] = bias->now.inputs[v].value;
  double tempering = (s->bias_factor - 1) * TUG_GAS_CONSTANT * s->adaptive.temperature;
  hill.values[bias->count] = s->height * exp(-bias->now.energy / tempering);
  hill.values[bias->count + 1] = bias->now.energy;
  if (tug_hill_grid_fits(&self->grid, hill.values)) {
    tug_adaptive_record(&self->adaptive, &hill);
    return;
  }
  if (!self->warned)
    tug_note("warning: %s: a hill at step %" PRId64 " would take the grid past %d points, so none "
             "is added that far out; bound the variables with a wall, or use a larger sigma",
             bias->client->label, step, TUG_MOST_HILL_POINTS);
  self->warned = true;
}

static void describe(const tug_driver *bias, tug_report *report) {
  const metadynamics *self = bias->own;
  const tug_adaptive_kept *kept = self->adaptive.kept;
  tug_adaptive_describe(&self->adaptive, "hills", report);
  if (kept->has_newest || self->adaptive.felt)
    tug_report_number(report, "last_height",
                      kept->has_newest ? kept->newest.values[bias->count] : self->last_height);
  tug_report_integer(report, "grid_points", tug_hill_grid_points(&self->grid));
}

static const tug_bias_learning learning = {
    sizeof(tug_adaptive_kept),       .start = tug_adaptive_start,
    .prepare = tug_adaptive_prepare, .learn = learn,
    .save = tug_adaptive_save,       .describe = describe,
    .destroy = tug_adaptive_destroy};

const tug_bias_type tug_metadynamics_bias = {
    TUG_BIAS_CLIENT("metadynamics", "well-tempered, on 1 to 3 variables", keys, settings),
    .potential = potential, .validate = validate, .create = create, .learning = &learning};

/* Harmonic walls on each variable, between which there is no force.
 *
 *   U = sum of k (max(lower - q, 0)^2 + max(q - upper, 0)^2) / 2
 *
 * A periodic q is free on the arc from `lower` up to `upper`, and elsewhere meets the nearer wall.
 * With `each`, the sum is over atoms, with q = x . n. */
#include "hook/sidecar/biases/driver/driver.h"

enum { K = TUG_OWN, LOWER, UPPER, PARAMETERS };

typedef struct settings {
  tug_bias_settings bias;
  bool each;
} settings;

static const tug_key keys[] = {
    TUG_VARIABLES_KEY(false),
    TUG_SELECT_KEY(false, "in place of variables: a group, with from, direction or both"),
    TUG_FROM_KEYS,
    {"each", TUG_KEY_SWITCH, offsetof(settings, each),
     .help = "true: each atom meets the walls, along direction, with no from"},
    {"k", TUG_KEY_NUMBERS, TUG_PARAMETER(K), .required = true, .unit = "kcal/mol/U^2",
     .help = "the walls' constant", .example = "7"},
    {"lower", TUG_KEY_NUMBERS, TUG_PARAMETER(LOWER), "none", .least = -HUGE_VAL, .word = "none",
     .unit = "U", .help = "at least one of lower and upper is needed"},
    {"upper", TUG_KEY_NUMBERS, TUG_PARAMETER(UPPER), "none", .least = -HUGE_VAL, .word = "none",
     .unit = "U", .help = "on a periodic variable it may be below lower", .example = "25"},
    TUG_VELOCITY_KEY("both walls", "U/step"),
    TUG_SCHEDULE_KEYS,
    TUG_OUTPUT_KEYS,
    {0}};

static tug_status validate(const void *given, tug_error *error) {
  const tug_bias_settings *s = given;
  if (((const settings *)given)->each &&
      (s->distance.inputs.groups.items[1] || !tug_images_any(s->distance.direction)))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'each' takes a 'direction', and no 'from'");
  for (int v = 0; v < s->variables.count || !v; v++) {
    double lower = tug_configured(&s->parameters[LOWER], v);
    double upper = tug_configured(&s->parameters[UPPER], v);
    if (isnan(lower) && isnan(upper))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "give 'lower', 'upper' or both");
    if (lower > upper && !tug_bias_traits(s, v).period)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'lower', %g, is above 'upper', %g", lower, upper);
  }
  return TUG_OK;
}

static tug_status create(tug_driver *bias, const tug_run *run, tug_error *error) {
  const tug_bias_settings *s = bias->settings;
  for (int v = 0; v < s->variables.count; v++)
    if (tug_bias_traits(s, v).period &&
        isnan(tug_configured(&s->parameters[LOWER], v) + tug_configured(&s->parameters[UPPER], v)))
      tug_note(
          "warning: %s: %s is periodic, so a lone wall covers the half turn beyond it, and its "
          "energy jumps at the far end; give both 'lower' and 'upper'",
          bias->client->label, s->variables.items[v]->name);
  return (((const settings *)s)->each ? tug_bias_add_springs : tug_bias_add_variables)(bias, run,
                                                                                       error);
}

static void check_change(const tug_driver *bias) {
  for (int v = 0; v < bias->count; v++) {
    const double *parameters = bias->kept->tracks[v].parameters;
    if (parameters[LOWER] > parameters[UPPER] && !tug_bias_traits(bias->settings, v).period)
      tug_note("warning: %s: 'lower' is above 'upper', so both walls push",
               bias->count > 1 ? bias->variables.outputs[v]->label : bias->client->label);
  }
}

/* The image of a periodic q that is nearest to the middle of the free arc, whose end is then made
 * to lie above its start. */
static double unroll(double q, double period, double lower, double *upper) {
  if (lower > *upper)
    *upper += period * ceil((lower - *upper) / period);
  double middle = isnan(lower) ? *upper : isnan(*upper) ? lower : (lower + *upper) / 2;
  return isnan(middle) ? q : middle + tug_wrap_value(q - middle, period);
}

/* The table's target is the nearer wall. */
static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  double energy = 0;
  for (int v = 0; v < count; v++) {
    const tug_bias_input *in = &inputs[v];
    double k = in->parameters[K], lower = in->parameters[LOWER], upper = in->parameters[UPPER];
    double position = in->springs ? in->springs->position / in->atom_count : in->value;
    double q = in->period ? unroll(position, in->period, lower, &upper) : position;
    double below = fmax(lower - q, 0), above = fmax(q - upper, 0);
    double force = in->springs ? in->springs->force : k * (below - above);
    double nearer = in->parameters[isnan(upper) || q - lower < upper - q ? LOWER : UPPER];
    terms[v] = (tug_bias_term){-force, position, nearer, force, .memory = force};
    energy += in->springs ? in->springs->energy : 0.5 * k * (below * below + above * above);
  }
  return energy;
}

static tug_well aim_springs(const tug_driver *bias, const double *parameters, const tug_cell *cell,
                            tug_springs_frame *frame) {
  (void)cell;
  const double *direction = bias->settings->distance.direction;
  for (int c = 0; c < 3; c++) {
    frame->direction[c] = direction[c] / sqrt(tug_dot(direction, direction));
    frame->axes[c] = 1;
  }
  return (tug_well){parameters[K], parameters[LOWER], parameters[UPPER]};
}

const tug_bias_type tug_wall_bias = {
    TUG_BIAS_CLIENT("wall", "keeps each variable within bounds", keys, settings),
    PARAMETERS,
    .scheduled = 1 << LOWER | 1 << UPPER,
    .positions = 1 << LOWER | 1 << UPPER,
    .potential = potential,
    .validate = validate,
    .create = create,
    .check_change = check_change,
    .aim_springs = aim_springs};

/* A constant force along each variable. Its work is mechanical: force times displacement.
 *
 *   U = -sum of force q, with a periodic q followed through its turns */
#include "hook/sidecar/biases/bias.h"

enum { FORCE = TUG_OWN, PARAMETERS };

static const tug_key keys[] = {
    TUG_VARIABLES_KEY(false),
    TUG_SELECT_KEY(false, "in place of variables: a group, with from, direction or both"),
    TUG_FROM_KEYS,
    {"force", TUG_KEY_NUMBERS, TUG_PARAMETER(FORCE), .required = true, .least = -HUGE_VAL,
     .unit = "kcal/mol/U", .help = "a positive one makes the variable grow", .example = "1.5"},
    TUG_VELOCITY_KEY("the force", "kcal/mol/U/step"),
    TUG_SCHEDULE_KEYS,
    TUG_OUTPUT_KEYS,
    {0}};

static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  double energy = 0;
  for (int v = 0; v < count; v++) {
    const tug_bias_input *in = &inputs[v];
    double force = in->parameters[FORCE], followed = in->value;
    if (in->period && !isnan(in->memory))
      followed += in->period * tug_round((in->memory - in->value) / in->period);
    terms[v] = (tug_bias_term){-force, in->value, NAN, force, .memory = followed};
    energy -= force * followed;
  }
  return energy;
}

static double work(const tug_bias_input *input, const tug_bias_term *term, double travel) {
  return (term->force - travel / 2) * (term->memory - input->memory);
}

const tug_bias_type tug_force_bias = {
    TUG_BIAS_CLIENT("force", "a constant force on each variable", keys, tug_bias_settings),
    PARAMETERS, .scheduled = 1 << FORCE, .potential = potential, .work = work};

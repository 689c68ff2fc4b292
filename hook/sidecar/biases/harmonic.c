/* A spring on each variable, for umbrella sampling and pulling. `distance` is its preset.
 *
 *   U = sum of k (q - target)^2 / 2, with q - target taken within half a period */
#include "hook/sidecar/biases/bias.h"

enum { K = TUG_OWN, TARGET, PARAMETERS };

// clang-format off
#define SPRING_KEYS(U)                                                                             \
  {"k", TUG_KEY_NUMBERS, TUG_PARAMETER(K), .required = true, .unit = "kcal/mol/" U "^2",           \
   .help = "the spring's constant", .example = "7"},                                               \
  {"target", TUG_KEY_NUMBERS, TUG_PARAMETER(TARGET), "auto", .least = -HUGE_VAL, .word = "auto",   \
   .unit = "" U, .help = "where it sets off; auto is the value at the first step"},                         \
  TUG_VELOCITY_KEY("the target", U "/step"), TUG_SCHEDULE_KEYS, TUG_OUTPUT_KEYS,                     \
  {"temperature", TUG_KEY_NUMBER, TUG_BIAS_AT(stated_temperature), .least = 1e-3, .unit = "K",     \
   .help = "of the run; the table states it for mdtug pmf", .example = "300"}
// clang-format on

static const tug_key keys[] = {TUG_VARIABLES_KEY(true), SPRING_KEYS("U"), {0}};
static const tug_key distance_keys[] = {
    TUG_SELECT_KEY(true, "the group"), TUG_FROM_KEYS, SPRING_KEYS("A"), {0}};

/* A target that is still `auto` meets a trial before the first step with no force. */
static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  double energy = 0;
  for (int v = 0; v < count; v++) {
    double q = inputs[v].value, target = inputs[v].parameters[TARGET];
    double stretch = isnan(target) ? 0 : tug_wrap_value(q - target, inputs[v].period);
    double force = -inputs[v].parameters[K] * stretch;
    terms[v] = (tug_bias_term){-force, q, target, force, .memory = force};
    energy -= 0.5 * force * stretch;
  }
  return energy;
}

#define SPRING                                                                                     \
  PARAMETERS, .scheduled = 1 << TARGET, .identifying = 1 << TARGET, .positions = 1 << TARGET,      \
              .automatic = 1 << TARGET, .potential = potential

const tug_bias_type tug_harmonic_bias = {
    TUG_BIAS_CLIENT("harmonic", "a spring on each variable", keys, tug_bias_settings), SPRING};
const tug_bias_type tug_distance_bias = {
    TUG_BIAS_CLIENT("distance", "a spring between two groups", distance_keys, tug_bias_settings),
    SPRING};

/* The radius of gyration, with weights w that add up to 1.
 *
 *   q^2 = sum w y.y - |sum w y|^2 */
#include "hook/sidecar/variables/variable.h"

typedef struct settings {
  tug_variable_inputs inputs;
  int equal;
} settings;

static const char *const weights[] = {"mass", "equal", NULL};

static const tug_key keys[] = {TUG_SELECTION_KEY("select", 0, true, "the atoms", "protein"),
                               {"weights", TUG_KEY_CHOICE, offsetof(settings, equal),
                                .choices = weights, .help = "of the atoms"},
                               {0}};

static tug_status create(const void *given, const tug_run *run, const char *label,
                         tug_atom_sums *sums, tug_error *error) {
  (void)label;
  const settings *s = given;
  TUG_TRY(tug_atom_sums_select(sums, s->inputs.selections[0], !s->equal, run->structure, error));
  if (sums->moments.sets->count < 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "one atom has no radius of gyration");
  return tug_atom_sums_complete(sums, run, error);
}

static double evaluate(const void *given, tug_variable_point *point) {
  (void)given;
  const tug_moments *m = &point->sums->moments.sets->moments;
  double per_square;
  double value = tug_root_of_moments(m->second - tug_dot(m->first, m->first), m, &per_square);
  point->moment_slopes->second = per_square;
  for (int c = 0; c < 3; c++)
    point->moment_slopes->first[c] = -2 * per_square * m->first[c];
  return value;
}

const tug_variable_type tug_gyration_variable = {
    {"gyration", "the radius of gyration", keys, sizeof(settings), NULL},
    .traits = {.unit = "A", .nonnegative = true},
    .create = create,
    .evaluate = evaluate};

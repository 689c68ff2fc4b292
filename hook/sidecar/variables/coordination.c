/* A coordination number: a smooth count of the pairs that are within about r0 of each other.
 * kernels/sums/math/pairs.h has the formula. */
#include "hook/molecule/select/select.h"
#include "hook/sidecar/variables/variable.h"

/* With no cutoff every pair is visited at every step, and this many take seconds on a CPU. */
static const double MOST_UNCUT_PAIRS = 2e9;
/* These two keep each pair's gradient within the range of the kernels' fixed point. */
#define LEAST_R0_ANGSTROM 0.05
static const double MOST_STRETCH = 1e6;

typedef struct settings {
  tug_variable_inputs inputs;
  double r0, cutoff;
  int64_t n, m;
} settings;

static const tug_key keys[] = {
    TUG_SELECTION_KEY("select", 0, true, "the atoms", "resname LIG"),
    TUG_SELECTION_KEY("with", 1, false, "their partners, which otherwise are each other",
                      "water and name OH2"),
    {"r0", TUG_KEY_NUMBER, offsetof(settings, r0), .required = true, .least = LEAST_R0_ANGSTROM,
     .unit = "A", .help = "a pair counts (1 - x^n) / (1 - x^m), with x = r / r0", .example = "3.5"},
    {"n", TUG_KEY_INTEGER, offsetof(settings, n), "6", .least = 1, .help = "the power above"},
    {"m", TUG_KEY_INTEGER, offsetof(settings, m), .least = 2, .example = "12",
     .help = "the power below, which otherwise is twice n"},
    {"cutoff", TUG_KEY_NUMBER, offsetof(settings, cutoff), .least = LEAST_R0_ANGSTROM, .unit = "A",
     .help = "the count is stretched to reach 0 here; otherwise all pairs count", .example = "8"},
    {0}};

static int64_t power_below(const settings *s) {
  return s->m ? s->m : s->n > TUG_MOST_SWITCH_POWER ? s->n : 2 * s->n;
}

static tug_switch switch_of(const settings *s) {
  return tug_switch_make(s->r0, (int)s->n, (int)power_below(s), s->cutoff ? s->cutoff : HUGE_VAL);
}

static tug_status validate(const tug_schema *schema, const void *given, tug_error *error) {
  (void)schema;
  const settings *s = given;
  if (s->n >= power_below(s) || power_below(s) > TUG_MOST_SWITCH_POWER)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'m' must be more than 'n', so that far pairs count less, and at most %d",
                    TUG_MOST_SWITCH_POWER);
  if (!(switch_of(s).stretch < MOST_STRETCH))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cutoff of %g A lies far inside r0, which is %g A",
                    s->cutoff, s->r0);
  return TUG_OK;
}

static tug_status create(const void *given, const tug_run *run, const char *label,
                         tug_atom_sums *sums, tug_error *error) {
  (void)label;
  const settings *s = given;
  tug_pair_sums *pairs = &sums->pairs;
  pairs->switching = switch_of(s);
  for (int g = 0; g < 2 && s->inputs.selections[g]; g++)
    TUG_TRY(tug_select_strictly(s->inputs.selections[g], run->structure, &pairs->ids[g],
                                &pairs->counts[g], error));
  double first = pairs->counts[0];
  double count = first * (pairs->counts[1] ? pairs->counts[1] : (first - 1) / 2);
  if (count == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "one atom makes no pair; name its partners in 'with'");
  if (!s->cutoff && count > MOST_UNCUT_PAIRS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%.3g pairs are more than %g; give a 'cutoff'", count,
                    MOST_UNCUT_PAIRS);
  return TUG_OK;
}

static double evaluate(const void *given, tug_variable_point *point) {
  (void)given;
  point->pair_slope = 1;
  return point->sums->pairs.value;
}

const tug_variable_type tug_coordination_variable = {
    {"coordination", "a smooth count of near pairs", keys, sizeof(settings), validate},
    .traits = {.unit = "1", .nonnegative = true},
    .create = create,
    .evaluate = evaluate};

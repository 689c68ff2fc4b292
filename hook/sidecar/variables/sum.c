/* A linear combination of other variables: q = sum of c_i q_i. */
#include "hook/sidecar/variables/variable.h"

#include <string.h>

static const tug_key keys[] = {{"terms", TUG_KEY_TERMS, offsetof(tug_variable_inputs, terms),
                                .required = true, .help = "each variable, with its coefficient",
                                .example = "{distance: 2, angle: -0.5}"},
                               {0}};

/* Whole multiples of terms with one period have that period too. Terms in different units give a
 * plain number. */
static void refine_traits(const void *settings, tug_variable_traits *traits) {
  const tug_references *terms = &((const tug_variable_inputs *)settings)->terms;
  for (int i = 0; i < terms->count; i++) {
    tug_variable_traits term = tug_variable_traits_of(terms->items[i]);
    bool whole = terms->coefficients[i] == floor(terms->coefficients[i]);
    traits->unit = !i || strcmp(traits->unit, term.unit) == 0 ? term.unit : "1";
    traits->period = whole && (!i || traits->period == term.period) ? term.period : 0;
  }
}

static double evaluate(const void *settings, tug_variable_point *point) {
  const tug_references *terms = &((const tug_variable_inputs *)settings)->terms;
  double sum = 0;
  for (int i = 0; i < terms->count; i++) {
    point->term_slopes[i] = terms->coefficients[i];
    sum += terms->coefficients[i] * point->terms[i];
  }
  return sum;
}

const tug_variable_type tug_sum_variable = {
    {"sum", "of other variables", keys, sizeof(tug_variable_inputs), NULL},
    .traits = {.unit = "1"},
    .evaluate = evaluate,
    .refine_traits = refine_traits};

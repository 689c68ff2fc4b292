#include "hook/sidecar/biases/restraint_terms.h"

#include "hook/base/text.h"

#include <strings.h>

const char *const tug_term_names[] = {"k",     "target", "velocity", "steps",
                                      "lower", "upper",  "force",    NULL};

static tug_status parse(tug_term term, const char *text, bool length, double *value,
                        tug_error *error) {
  bool wall = term == TUG_TERM_LOWER || term == TUG_TERM_UPPER;
  int64_t steps = 0;
  if ((wall || term == TUG_TERM_STEPS) && strcasecmp(text, "none") == 0) {
    *value = term == TUG_TERM_LOWER ? -HUGE_VAL : HUGE_VAL;
    return TUG_OK;
  }
  if (term == TUG_TERM_STEPS)
    TUG_TRY(tug_parse_integer(text, &steps, error));
  TUG_TRY(tug_parse_number(text, value, error));
  if (*value < 0 && (term == TUG_TERM_K || term == TUG_TERM_STEPS))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%g is less than 0", *value);
  if (*value < 0 && length && (wall || term == TUG_TERM_TARGET))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%g is less than 0, which a distance with no 'direction' never is", *value);
  return TUG_OK;
}

tug_status tug_term_parse(tug_term term, const char *text, bool length, double *value,
                          tug_error *error) {
  tug_status status = parse(term, text, length, value, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", tug_term_names[term]);
  return status;
}

tug_terms tug_terms_at(const tug_terms *terms, int64_t step) {
  tug_terms now = *terms;
  if (step <= terms->origin)
    return now;
  double elapsed = fmin((double)step - (double)terms->origin, terms->values[TUG_TERM_STEPS]);
  now.values[TUG_TERM_TARGET] += terms->values[TUG_TERM_VELOCITY] * elapsed;
  now.values[TUG_TERM_STEPS] -= elapsed;
  now.origin = step;
  return now;
}

void tug_terms_apply(const tug_terms_change *change, int64_t step, tug_terms *terms) {
  *terms = tug_terms_at(terms, step);
  if ((change->given >> TUG_TERM_VELOCITY & 1) && terms->values[TUG_TERM_STEPS] == 0)
    terms->values[TUG_TERM_STEPS] = HUGE_VAL;
  for (int term = 0; term < TUG_TERM_COUNT; term++)
    if (change->given >> term & 1)
      terms->values[term] = change->values[term];
}

/* The numbers that set a restraint's well at each step, and how they change in a live run. */
#ifndef TUG_BIASES_RESTRAINT_TERMS_H
#define TUG_BIASES_RESTRAINT_TERMS_H

#include "hook/sidecar/clients/client.h"

/* The well runs from target + lower to target + upper. The target moves at the velocity, for so
 * many steps. */
typedef enum tug_term {
  TUG_TERM_K,
  TUG_TERM_TARGET,
  TUG_TERM_VELOCITY,
  TUG_TERM_STEPS,
  TUG_TERM_LOWER,
  TUG_TERM_UPPER,
  TUG_TERM_FORCE,
  TUG_TERM_COUNT
} tug_term;

/* As users name them. It ends with NULL. */
extern const char *const tug_term_names[];

typedef struct tug_terms {
  double values[TUG_TERM_COUNT]; /* at step `origin`; infinite for no limit */
  int64_t origin;
} tug_terms;

typedef struct tug_terms_change {
  unsigned given; /* a bit for each term */
  double values[TUG_TERM_COUNT];
} tug_terms_change;

/* `length` says that the coordinate cannot be negative. */
tug_status tug_term_parse(tug_term term, const char *text, bool length, double *value,
                          tug_error *error);

/* The same course, described from `step` on. A later origin stays. */
tug_terms tug_terms_at(const tug_terms *terms, int64_t step);

/* A target that has stopped sets off again if it is given a velocity. */
void tug_terms_apply(const tug_terms_change *change, int64_t step, tug_terms *terms);

#endif

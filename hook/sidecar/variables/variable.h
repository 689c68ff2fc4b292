/* A collective variable: one number, which is a function of centres of mass, of sums over many
 * atoms, or of other variables. A type of variable is one file in this folder, and one line in
 * types.c. It knows nothing of biases, images, steps or restarts. */
#ifndef TUG_VARIABLES_VARIABLE_H
#define TUG_VARIABLES_VARIABLE_H

#include "hook/base/error.h"
#include "hook/molecule/model/groups.h"
#include "hook/sidecar/config/keys.h"
#include "hook/sidecar/variables/atom_sums.h"

#define TUG_DEGREES (180 / M_PI) /* in a radian */

/* The first member of every variable's settings. */
typedef struct tug_variable_inputs {
  tug_texts groups; /* selections */
  tug_references terms;
  const char *selections[2]; /* of atoms that count one by one */
} tug_variable_inputs;

// clang-format off
#define TUG_GROUPS_KEY(what, sample)                                                               \
  {"groups", TUG_KEY_TEXTS, offsetof(tug_variable_inputs, groups), .required = true,               \
   .help = (what), .example = (sample)}
#define TUG_SELECTION_KEY(name, place, needed, what, sample)                                       \
  {(name), TUG_KEY_TEXT, offsetof(tug_variable_inputs, selections[place]), .required = (needed),   \
   .help = (what), .example = (sample)}
// clang-format on

typedef struct tug_variable_traits {
  const char *unit;
  double period; /* 0 if it is not periodic; else its values lie in (-period / 2, period / 2] */
  bool nonnegative;
  double most; /* the largest value that it can take; 0 if there is none */
} tug_variable_traits;

/* Where a variable is evaluated. The slopes start at zero. */
typedef struct tug_variable_point {
  const double *cell;
  /* Of whole groups, continuous in time. A variable that takes one in another periodic image moves
   * it there, so that the virial is right. */
  double centers[TUG_MAX_GROUPS][3];
  double center_slopes[TUG_MAX_GROUPS][3]; /* d(value) / d(centre) */
  double terms[TUG_MAX_LISTED], term_slopes[TUG_MAX_LISTED];
  const tug_atom_sums *sums;
  tug_moments moment_slopes[2];
  double pair_slope;
} tug_variable_point;

typedef struct tug_variable_type {
  tug_schema schema;
  int least_groups, most_groups;
  tug_variable_traits traits;
  /* Chooses the atoms to sum over. It is NULL for a type that has only groups or terms. */
  tug_status (*create)(const void *settings, const tug_run *run, const char *label,
                       tug_atom_sums *sums, tug_error *error);
  /* Gives the value and fills the slopes. Where a slope is not defined, it leaves zero. */
  double (*evaluate)(const void *settings, tug_variable_point *point);
  /* Corrects the traits for these settings. It may be NULL. */
  void (*refine_traits)(const void *settings, tug_variable_traits *traits);
  /* At the first step, groups that no bonds connect are each put in the image nearest to the one
   * before. A type that has this takes them as the engine has them instead, and may warn here. */
  void (*check_unbonded)(const void *settings, const tug_variable_point *point, const char *label);
} tug_variable_type;

/* Ends with NULL. */
extern const tug_variable_type *const tug_variable_types[];

tug_variable_traits tug_variable_traits_of(const tug_definition *definition);

/* What every type needs checked, and then its schema's `validate`. */
tug_status tug_variable_validate(const tug_definition *definition, tug_error *error);

/* The value that differs from `value` by whole periods, and lies in (-period / 2, period / 2]. */
static inline double tug_wrap_value(double value, double period) {
  return period ? value + period * floor(0.5 - value / period) : value;
}

/* The root of a mean square that was worked out from `moments`, and its slope in that square.
 * Within the rounding of the moments it is 0, and has no slope. */
static inline double tug_root_of_moments(double square, const tug_moments *moments, double *slope) {
  double root = square < 1e-14 * moments->second ? 0 : sqrt(square);
  *slope = root > 0 ? 0.5 / root : 0;
  return root;
}

static inline void tug_difference(const double a[3], const double b[3], double out[3]) {
  for (int c = 0; c < 3; c++)
    out[c] = a[c] - b[c];
}

#endif

/* The root-mean-square distance from a reference, after the best fit. The references r are centred
 * on the fitted atoms. With c the present centre of those, and R their best rotation:
 *
 *   q^2 = sum w |y - c - R r|^2 = sum w |y - c|^2 + sum w r.r - 2 R : D      D = sum w (y - c) r */
#include "hook/molecule/model/superpose.h"
#include "hook/sidecar/variables/reference_file.h"
#include "hook/sidecar/variables/variable.h"

/* A fit whose margin is less than this share of its atoms' spread leaves a rotation open. For the
 * three decimals of a PDB file, atoms on a line stay below it. */
static const double LEAST_MARGIN = 1e-5;

typedef struct settings {
  tug_variable_inputs inputs;
  const char *file;
  int by_mass;
} settings;

static const char *const weights[] = {"equal", "mass", NULL};

static const tug_key keys[] = {
    TUG_SELECTION_KEY("select", 0, true, "the atoms that are measured", "backbone"),
    {"file", TUG_KEY_INPUT, offsetof(settings, file), .required = true, .example = "crystal.pdb",
     .help = "the reference, with all atoms or with just those of select and fit"},
    TUG_SELECTION_KEY("fit", 1, false, "the atoms that are superposed, if those are others",
                      "name CA"),
    {"weights", TUG_KEY_CHOICE, offsetof(settings, by_mass), .choices = weights,
     .help = "of the atoms"},
    {0}};

/* The moments that a set has when it lies on its references. */
static tug_moments moments_at_rest(const tug_weighted_atoms *set) {
  tug_moments rest = {0};
  for (ptrdiff_t i = 0; i < set->count; i++) {
    const double *r = &set->references[3 * i];
    rest.second += set->weights[i] * tug_dot(r, r);
    for (int a = 0; a < 3; a++) {
      rest.first[a] += set->weights[i] * r[a];
      for (int b = 0; b < 3; b++)
        rest.correlation[a][b] += set->weights[i] * r[a] * r[b];
    }
  }
  return rest;
}

static tug_status create(const void *given, const tug_run *run, const char *label,
                         tug_atom_sums *sums, tug_error *error) {
  const settings *s = given;
  tug_moment_sums *moments = &sums->moments;
  for (int i = 0; i < 2 && s->inputs.selections[i]; i++)
    TUG_TRY(tug_atom_sums_select(sums, s->inputs.selections[i], s->by_mass, run->structure, error));
  TUG_TRY(tug_atom_sums_complete(sums, run, error));
  TUG_TRY(tug_reference_file_read(s->file, run->structure, label, moments, error));
  const tug_weighted_atoms *fitted = &moments->sets[moments->count - 1];
  tug_moments rest = moments_at_rest(fitted);
  for (tug_weighted_atoms *set = moments->sets; set < moments->sets + moments->count; set++)
    for (ptrdiff_t i = 0; i < 3 * (ptrdiff_t)set->count; i++)
      set->references[i] -= rest.first[i % 3];
  rest = moments_at_rest(fitted);
  if (moments->count == 2 &&
      !(tug_superpose((const double *)rest.correlation).margin > LEAST_MARGIN * rest.second))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the atoms of 'fit' lie on a line in %s, so they fix no rotation", s->file);
  if (moments->sets->count < 2 && moments->count < 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "one atom always fits; name others in 'fit'");
  tug_moments *measured = sums->own = malloc(sizeof *measured);
  if (!measured)
    return TUG_NO_MEMORY(error);
  *measured = moments_at_rest(moments->sets);
  return TUG_OK;
}

/* Adds `times` the slope of R : D in the fitted atoms' correlation C, which acts through R. As
 * P = R^T C stays symmetric, that slope is R [u], where [u] is the matrix of the cross product, and
 * (trace(P) - P) u is the vector of R^T D - D^T R. */
static void add_turning(const tug_superposition *fit, const tug_moments *fitted,
                        const tug_moments *d, double times, tug_moments *slopes) {
  double stiffness[3][3] = {{0}}, torque[3] = {0}, adjugate[3][3], u[3], turned[3];
  for (int k = 0; k < 3; k++) {
    tug_cross(d->correlation[k], fit->rotation[k], turned);
    for (int a = 0; a < 3; a++) {
      torque[a] += turned[a];
      stiffness[a][a] += tug_dot(fit->rotation[k], fitted->correlation[k]);
      for (int b = 0; b < 3; b++)
        stiffness[a][b] -= fit->rotation[k][a] * fitted->correlation[k][b];
    }
  }
  for (int a = 0; a < 3; a++)
    tug_cross(stiffness[(a + 1) % 3], stiffness[(a + 2) % 3], adjugate[a]);
  double determinant = tug_dot(stiffness[0], adjugate[0]);
  for (int a = 0; a < 3; a++)
    u[a] = determinant > 0 ? tug_dot(adjugate[a], torque) / determinant : 0;
  for (int a = 0; a < 3; a++) {
    tug_cross(fit->rotation[a], u, turned);
    for (int b = 0; b < 3; b++)
      slopes->correlation[a][b] += times * turned[b];
  }
}

static double evaluate(const void *given, tug_variable_point *point) {
  (void)given;
  const tug_moment_sums *sums = &point->sums->moments;
  const tug_moments *rest = point->sums->own, *measured = &sums->sets[0].moments;
  const tug_moments *fitted = &sums->sets[sums->count - 1].moments;
  const double *c = fitted->first;
  tug_superposition fit = tug_superpose((const double *)fitted->correlation);
  tug_moments d = *measured;
  double square = measured->second - 2 * tug_dot(c, measured->first) + tug_dot(c, c) + rest->second;
  for (int a = 0; a < 3; a++) {
    for (int b = 0; b < 3; b++)
      d.correlation[a][b] -= c[a] * rest->first[b];
    square -= 2 * tug_dot(fit.rotation[a], d.correlation[a]);
  }
  double per_square, value = tug_root_of_moments(square, measured, &per_square);
  tug_moments *slopes = point->moment_slopes, *fit_slopes = &slopes[sums->count - 1];
  slopes->second = per_square;
  for (int a = 0; a < 3; a++) {
    slopes->first[a] = -2 * per_square * c[a];
    fit_slopes->first[a] +=
        2 * per_square * (c[a] - measured->first[a] + tug_dot(fit.rotation[a], rest->first));
    for (int b = 0; b < 3; b++)
      slopes->correlation[a][b] = -2 * per_square * fit.rotation[a][b];
  }
  /* The fitted atoms' own distance is least at R, so that turning R does nothing to it. */
  if (sums->count == 2)
    add_turning(&fit, fitted, &d, -2 * per_square, fit_slopes);
  return value;
}

const tug_variable_type tug_rmsd_variable = {
    {"rmsd", "from a reference, after the best fit", keys, sizeof(settings), NULL},
    .traits = {.unit = "A", .nonnegative = true},
    .create = create,
    .evaluate = evaluate};

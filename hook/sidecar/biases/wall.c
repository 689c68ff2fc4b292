/* Harmonic walls, between which there is no force: on a group's mass centre, or on each atom.
 *
 *   D = R - R_from, or R with no `from`    q = |D|, or D.n along a direction
 *   U = k (max(lower - q, 0)^2 + max(q - upper, 0)^2) / 2
 *
 * With `each`, U is the sum of that over the atoms, with q = x.n. */
#include "hook/sidecar/biases/restraint.h"

typedef struct settings {
  tug_restraint_settings common;
  const char *lower, *upper;
  double k;
  bool each;
} settings;

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {TUG_CENTERS_KEYS,
                               {"k", TUG_KEY_NUMBER, AT(k), .required = true},
                               {"lower", TUG_KEY_TEXT, AT(lower), .fallback = "none"},
                               {"upper", TUG_KEY_TEXT, AT(upper), .fallback = "none"},
                               {"each", TUG_KEY_SWITCH, AT(each)},
                               {0}};

static tug_status read_terms(const settings *s, tug_terms *terms, tug_error *error) {
  *terms = (tug_terms){.values[TUG_TERM_K] = s->k};
  double *lower = &terms->values[TUG_TERM_LOWER], *upper = &terms->values[TUG_TERM_UPPER];
  TUG_TRY(tug_term_parse(TUG_TERM_LOWER, s->lower, !s->common.direction, lower, error));
  TUG_TRY(tug_term_parse(TUG_TERM_UPPER, s->upper, !s->common.direction, upper, error));
  if (isinf(*lower) && isinf(*upper))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give 'lower', 'upper' or both");
  if (*lower > *upper)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'lower', %g, is above 'upper', %g", *lower, *upper);
  return TUG_OK;
}

static tug_status validate(const void *given, tug_error *error) {
  const settings *s = given;
  if (s->each && (s->common.from || !s->common.direction))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'each' takes a 'direction', and no 'from'");
  TUG_TRY(tug_centers_validate(given, error));
  return read_terms(s, &(tug_terms){0}, error);
}

static tug_status launch_each(tug_client *client, const tug_event *event, const tug_well *well,
                              tug_reading *result, const tug_backend *backend, tug_error *error) {
  (void)event;
  tug_tethers_job job = {.well = *well,
                         .count = client->lists[TUG_READ].count,
                         .positions = client->buffers.positions,
                         .axes = {1, 1, 1},
                         .forces = client->buffers.forces,
                         .result = result};
  return backend->kernels->tethers(&job, backend->queue, error);
}

/* The target is the nearer wall. */
static void tabulate(const tug_client *client, tug_table_row *row) {
  const tug_restraint *self = client->self;
  double lower = self->kept->terms.values[TUG_TERM_LOWER];
  double upper = self->kept->terms.values[TUG_TERM_UPPER];
  if (((const settings *)client->settings)->each)
    row->position /= self->count;
  double nearer = row->position - lower < upper - row->position ? lower : upper;
  row->target = isfinite(nearer) ? nearer : NAN;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  enum { TERMS = 1 << TUG_TERM_K | 1 << TUG_TERM_LOWER | 1 << TUG_TERM_UPPER };
  static const tug_restraint_kind on_centers = {TERMS, .anchor = tug_centers_anchor,
                                                .launch = tug_centers_launch, .tabulate = tabulate},
                                  on_each = {TERMS, .launch = launch_each, .tabulate = tabulate};
  const settings *s = client->settings;
  tug_terms terms;
  TUG_TRY(read_terms(s, &terms, error));
  TUG_TRY(tug_restraint_create(client, run, s->each ? &on_each : &on_centers, &terms, error));
  client->identity = tug_digest(client->identity, &s->each, sizeof s->each);
  return s->each ? TUG_OK : tug_centers_create(client, run, error);
}

const tug_client_type tug_wall_client = {
    "wall", keys, sizeof(settings), .validate = validate, .create = create, TUG_RESTRAINT_MEMBERS};

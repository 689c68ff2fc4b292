/* A constant force on a group's mass centre: along a direction, or away from another group.
 *
 *   D = R - R_from, or R with no `from`    q = |D|, or D.n along a direction
 *   U = -force q    F = -dU/dD    f_i = F m_i / M, and -F m_i / M_from in `from` */
#include "hook/sidecar/biases/restraint.h"

typedef struct settings {
  tug_restraint_settings common;
  double force;
} settings;

static const tug_key keys[] = {
    TUG_CENTERS_KEYS,
    {"force", TUG_KEY_NUMBER, offsetof(settings, force), .required = true, .least = -HUGE_VAL},
    {0}};

static tug_status validate(const void *given, tug_error *error) {
  return tug_centers_validate(given, error);
}

static void tabulate(const tug_client *client, tug_table_row *row) {
  (void)client;
  row->target = NAN;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  static const tug_restraint_kind kind = {.terms = 1 << TUG_TERM_FORCE,
                                          .mechanical = true,
                                          .anchor = tug_centers_anchor,
                                          .launch = tug_centers_launch,
                                          .tabulate = tabulate};
  const settings *s = client->settings;
  tug_terms terms = {.values[TUG_TERM_FORCE] = s->force};
  TUG_TRY(tug_restraint_create(client, run, &kind, &terms, error));
  return tug_centers_create(client, run, error);
}

const tug_client_type tug_force_client = {
    "force", keys, sizeof(settings), .validate = validate, .create = create, TUG_RESTRAINT_MEMBERS};

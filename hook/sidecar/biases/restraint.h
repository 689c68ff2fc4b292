/* What the built-in restraints share: their terms, work, table, state and live control. The
 * formulas are in kernels/steering/math/restraint.h. */
#ifndef TUG_BIASES_RESTRAINT_H
#define TUG_BIASES_RESTRAINT_H

#include "hook/sidecar/biases/restraint_terms.h"
#include "hook/sidecar/biases/table.h"
#include "hook/sidecar/variables/group.h"

/* The first member of each restraint's settings, which is named `common`. */
typedef struct tug_restraint_settings {
  const char *select, *from, *direction, *table;
  int nearest;
  int64_t output_every;
} tug_restraint_settings;

extern const char *const tug_restraint_images[];

// clang-format off
#define TUG_RESTRAINT_AT(member) .offset = offsetof(tug_restraint_settings, member)
#define TUG_RESTRAINT_KEYS                                                                         \
  {"type", TUG_KEY_OTHER, .required = true},                                                       \
  {"select", TUG_KEY_TEXT, TUG_RESTRAINT_AT(select), .required = true},                            \
  {"output_every", TUG_KEY_INTEGER, TUG_RESTRAINT_AT(output_every), .fallback = "1", .least = 1},  \
  {"table", TUG_KEY_OUTPUT, TUG_RESTRAINT_AT(table)}
#define TUG_CENTERS_KEYS                                                                           \
  TUG_RESTRAINT_KEYS,                                                                              \
  {"from", TUG_KEY_TEXT, TUG_RESTRAINT_AT(from)},                                                  \
  {"direction", TUG_KEY_TEXT, TUG_RESTRAINT_AT(direction)},                                        \
  {"image", TUG_KEY_CHOICE, TUG_RESTRAINT_AT(nearest), .choices = tug_restraint_images}
// clang-format on

/* Committed with each reply. */
typedef struct tug_restraint_state {
  tug_terms terms;
  double configured[TUG_TERM_COUNT]; /* what `mdtug set` made of a term holds until this changes */
  double images[3];                  /* see tug_group_weigh; the first group's less the second's */
  int64_t anchored, stepped;         /* it has had an evaluation; it has had a step */
  int64_t step;                      /* the last one, with its row */
  tug_table_row row;
  uint64_t table_name;
  int64_t table_mark;
  /* The client's. It is constant once anchored, and so is committed only until each page of a link
   * holds it: a client that has any zeroes full_commits and state_unused in `equip`. */
  double own[];
} tug_restraint_state;

typedef struct tug_restraint_kind {
  unsigned terms;  /* a bit for each that users see and set */
  bool mechanical; /* the work is force times displacement, and not that of changing the well */
  /* At the first evaluation. It may be NULL. */
  tug_status (*anchor)(tug_client *client, const tug_event *event, const tug_backend *backend,
                       tug_error *error);
  /* Queues the kernels that fill the client's forces and `result`. */
  tug_status (*launch)(tug_client *client, const tug_event *event, const tug_well *well,
                       tug_reading *result, const tug_backend *backend, tug_error *error);
  /* Corrects a row that was filled from a reading and the target. It may be NULL. */
  void (*tabulate)(const tug_client *client, tug_table_row *row);
} tug_restraint_kind;

typedef struct tug_restraint {
  const tug_restraint_kind *kind;
  tug_restraint_state *kept;
  int32_t *ids, count;
  tug_group groups[2];
  double direction[3];
  double *host_vectors; /* planar room for each atom, if it is needed; it is freed */
  double configured[TUG_TERM_COUNT];
  tug_terms_change change; /* waits for a new step */
  bool changed;            /* at this step, from `before` */
  tug_terms before;
  tug_resumable_file table;
  int full_commits;
} tug_restraint;

/* Checks the selections and the direction. */
tug_status tug_restraint_validate(const tug_restraint_settings *settings, tug_error *error);

/* Makes client->self a tug_restraint on the selected atoms. An origin of INT64_MIN stands for the
 * first step. */
tug_status tug_restraint_create(tug_client *client, const tug_run *run,
                                const tug_restraint_kind *kind, const tug_terms *terms,
                                tug_error *error);

/* Gives the state room for `count` numbers in `own`. */
tug_status tug_restraint_keep(tug_client *client, size_t count, tug_error *error);

/* Copies the client's positions to planar host memory, and waits. */
tug_status tug_restraint_fetch(const tug_client *client, const tug_backend *backend, double *to,
                               tug_error *error);

/* The shared members of tug_client_type. */
tug_status tug_restraint_start(tug_client *client, const tug_run *run, tug_error *error);
tug_status tug_restraint_compute(tug_client *client, const tug_event *event,
                                 const tug_backend *backend, tug_error *error);
tug_status tug_restraint_finish(tug_client *client, const tug_event *event, tug_error *error);
void tug_restraint_describe(tug_client *client, tug_report *report);
tug_status tug_restraint_set(tug_client *client, const char *key, const char *value, bool apply,
                             tug_error *error);
tug_status tug_restraint_stop(tug_client *client, tug_error *error);
void tug_restraint_destroy(tug_client *client);

#define TUG_RESTRAINT_MEMBERS                                                                      \
  .start = tug_restraint_start, .compute = tug_restraint_compute, .finish = tug_restraint_finish,  \
  .describe = tug_restraint_describe, .set = tug_restraint_set, .stop = tug_restraint_stop,        \
  .destroy = tug_restraint_destroy

/* restraint_centers.c: for a restraint on mass centres. `create` follows tug_restraint_create, and
 * `anchor` turns a target of NaN into the coordinate's value. */
tug_status tug_centers_validate(const tug_restraint_settings *settings, tug_error *error);
tug_status tug_centers_create(tug_client *client, const tug_run *run, tug_error *error);
tug_status tug_centers_anchor(tug_client *client, const tug_event *event,
                              const tug_backend *backend, tug_error *error);
tug_status tug_centers_launch(tug_client *client, const tug_event *event, const tug_well *well,
                              tug_reading *result, const tug_backend *backend, tug_error *error);

#endif

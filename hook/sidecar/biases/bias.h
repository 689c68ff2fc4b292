/* A bias: an energy that is a function of some variables' values and of a few parameters. A type of
 * bias is one file in this folder, and one line in session/client_types.c. The driver gives it the
 * rest: variables and images, schedules, work, the table, the state file, `set` and `status`. */
#ifndef TUG_BIASES_BIAS_H
#define TUG_BIASES_BIAS_H

#include "hook/sidecar/clients/resumable_file.h"
#include "hook/sidecar/variables/distance.h"

/* Each variable has its own value of each parameter. A bias numbers its own from TUG_OWN on. */
enum { TUG_VELOCITY, TUG_STEPS, TUG_OWN, TUG_MAX_PARAMETERS = 8 };

/* The first member of every bias's settings. */
typedef struct tug_bias_settings {
  tug_references variables;
  tug_distance_settings distance; /* a preset's, in place of `variables` */
  tug_numbers parameters[TUG_MAX_PARAMETERS], start;
  int64_t output_every;
  double stated_temperature; /* K, for the table alone; 0 if none is given */
  const char *table, *state, *log;
} tug_bias_settings;

// clang-format off
#define TUG_BIAS_AT(member) offsetof(tug_bias_settings, member)
/* A key at this offset is a parameter: `mdtug set` can change it, and tables state it. */
#define TUG_PARAMETER(index) TUG_BIAS_AT(parameters[index])
#define TUG_VARIABLES_KEY(needed)                                                                  \
  {"variables", TUG_KEY_VARIABLES, TUG_BIAS_AT(variables), .required = (needed),                   \
   .help = "one name from the config's variables, or a list", .example = "distance"}
#define TUG_SELECT_KEY(needed, what)                                                               \
  {"select", TUG_KEY_TEXT, TUG_BIAS_AT(distance.inputs.groups.items[0]), .required = (needed),     \
   .help = (what), .example = "resname LIG"}
#define TUG_FROM_KEYS                                                                              \
  {"from", TUG_KEY_TEXT, TUG_BIAS_AT(distance.inputs.groups.items[1]),                             \
   .help = "the group that select is measured from", .example = "name CA"},                        \
  TUG_DISTANCE_KEYS(TUG_BIAS_AT(distance))
#define TUG_VELOCITY_KEY(of, per_step)                                                             \
  {"velocity", TUG_KEY_NUMBERS, TUG_PARAMETER(TUG_VELOCITY), "0", .least = -HUGE_VAL,              \
   .help = "of " of, .unit = (per_step)}
#define TUG_SCHEDULE_KEYS                                                                          \
  {"steps", TUG_KEY_NUMBERS, TUG_PARAMETER(TUG_STEPS), "none", .least = 1, .word = "none",         \
   .whole = true, .help = "the velocity lasts for this many steps"},                               \
  {"start", TUG_KEY_NUMBERS, TUG_BIAS_AT(start), "auto", .least = -HUGE_VAL, .word = "auto",       \
   .whole = true, .help = "the step from which the velocity counts; auto is the first"}
#define TUG_OUTPUT_KEYS                                                                            \
  {"output_every", TUG_KEY_INTEGER, TUG_BIAS_AT(output_every), "1", .least = 1,                    \
   .help = "steps between rows"},                                                                  \
  {"table", TUG_KEY_OUTPUT, TUG_BIAS_AT(table), .help = "a file for the rows", .example = "bias.dat"}, \
  {"state", TUG_KEY_OUTPUT, TUG_BIAS_AT(state),                                                    \
   .help = "a file that carries it across a restart of the engine", .example = "bias.state"}
// clang-format on

/* One variable, as a bias sees it at one step. */
typedef struct tug_bias_input {
  double value, period;
  double parameters[TUG_MAX_PARAMETERS]; /* NaN for `none`, and for `auto` before the first step */
  double memory;                         /* its term's, at the step before; NaN at the first */
  const tug_springs_reading *springs;    /* in place of a value, for a bias on each atom */
  int32_t atom_count;                    /* of those springs */
  const void *own;                       /* the driver's */
} tug_bias_input;

/* What the bias makes of that variable. */
typedef struct tug_bias_term {
  double slope;                   /* dU / d(value) */
  double position, target, force; /* the table's columns; NaN where one has no meaning */
  double memory;                  /* for the work: unless the bias has its own, dU / d(schedule) */
} tug_bias_term;

typedef struct tug_driver tug_driver; /* one bias in one run; driver.h has its members */

/* For a bias that learns from the run. It does no work, and its files are written after the reply.
 */
typedef struct tug_bias_learning {
  size_t kept_bytes; /* the simulation keeps these for it, as the driver's `learned` */
  /* Opens its files, after the driver's. */
  tug_status (*start)(tug_driver *bias, const tug_run *run, tug_error *error);
  /* Comes before `potential` at each evaluation, once the arrival and the values are known. */
  tug_status (*prepare)(tug_driver *bias, const tug_evaluation *evaluation, tug_error *error);
  /* These follow a new step: the first before its reply, and the second after. */
  void (*learn)(tug_driver *bias, int64_t step);
  tug_status (*save)(tug_driver *bias, tug_error *error);
  void (*describe)(const tug_driver *bias, tug_report *report);
  void (*destroy)(tug_driver *bias); /* if the bias has its `own` */
} tug_bias_learning;

typedef struct tug_bias_type {
  tug_client_type client; /* TUG_BIAS_CLIENT */
  int parameter_count;
  /* Sets of parameters, with a bit for each. */
  unsigned scheduled;   /* these move at the velocity */
  unsigned identifying; /* other values in the config make another bias, and not a change */
  unsigned positions;   /* these are values of the variable */
  unsigned automatic;   /* for these, NaN stands for the variable's value at the first step */
  /* Gives the energy, and fills the terms, which start at zero. NULL if the bias only records. */
  double (*potential)(const tug_bias_input *inputs, int count, tug_bias_term *terms);

  /* The rest may be left out. */
  /* What the driver's checks of the settings leave to check. */
  tug_status (*validate)(const void *settings, tug_error *error);
  /* The work of a step in which the schedule moved by `travel`, in place of the trapezoid rule for
   * dU / d(schedule). The energy that a live change adds is then not counted. */
  double (*work)(const tug_bias_input *input, const tug_bias_term *term, double travel);
  /* Adds variables, or asks for springs, in place of what the config's keys name. */
  tug_status (*create)(tug_driver *bias, const tug_run *run, tug_error *error);
  /* For springs: gives the well for these parameters, and sets their frame in this cell. */
  tug_well (*aim_springs)(const tug_driver *bias, const double *parameters, const tug_cell *cell,
                          tug_springs_frame *frame);
  /* At its first step, once the variables have their values. */
  tug_status (*begin)(tug_driver *bias, const tug_cell *cell, int64_t step, tug_error *error);
  /* Completes and logs a live change, whose parameters were `before`. Such a change counts from the
   * step before `step` if there is one, as SMD's always have. */
  void (*change)(tug_driver *bias, const tug_bias_input *before, int64_t step);
  /* Warns of what a live change has made of the parameters, which `validate` has not seen. */
  void (*check_change)(const tug_driver *bias);
  /* Writes a line to the `log`, which is stdout unless the config names one. */
  tug_status (*print_log)(tug_driver *bias, int64_t step, tug_error *error);
  const tug_bias_learning *learning;
} tug_bias_type;

/* The driver. */
tug_status tug_bias_validate(const tug_schema *schema, const void *given, tug_error *error);
tug_status tug_bias_create(tug_client *client, const tug_run *run, tug_error *error);
tug_status tug_bias_start(tug_client *client, const tug_run *run, tug_error *error);
void tug_bias_describe(tug_client *client, tug_report *report);
tug_status tug_bias_set(tug_client *client, const char *name, const char *text, bool apply,
                        tug_error *error);
tug_status tug_bias_stop(tug_client *client, tug_error *error);
void tug_bias_destroy(tug_client *client);
tug_status tug_bias_compute(tug_client *client, const tug_evaluation *evaluation,
                            const tug_backend *backend, tug_error *error);
tug_status tug_bias_finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error);
tug_status tug_bias_replied(tug_client *client, tug_error *error);
bool tug_bias_migrate(tug_client *client, const tug_state *record, int64_t *last_step);
void tug_bias_amend(const tug_client *client, void *saved);

// clang-format off
#define TUG_BIAS_CLIENT(name, help, keys, settings)                                                \
  {{name, help, keys, sizeof(settings), tug_bias_validate}, .create = tug_bias_create,             \
   .start = tug_bias_start, .describe = tug_bias_describe, .set = tug_bias_set,                    \
   .stop = tug_bias_stop, .destroy = tug_bias_destroy,                                             \
   .steering = {tug_bias_compute, tug_bias_finish, .replied = tug_bias_replied},                   \
   .state = {.migrate = tug_bias_migrate, .amend = tug_bias_amend}}
// clang-format on

/* A parameter as the config gives it for variable v. */
static inline double tug_configured(const tug_numbers *numbers, int v) {
  return numbers->items[numbers->count > 1 ? v : 0];
}

/* The traits of variable v, or of a preset's distance. */
tug_variable_traits tug_bias_traits(const tug_bias_settings *settings, int v);

#endif

/* What the adaptive biases share. Such a bias is a sum of records, hills or samples, and an
 * evaluation at step n feels all those of earlier steps.
 *
 * The simulation keeps only their number and the newest one. The rest is in the history file, which
 * is written after the step's reply, and from which a later sidecar builds the same sum again.
 *
 *   adaptive.c  settings, the records of a running bias, and `status`
 *   resume.c    which records it has after a restart, or in a new sidecar
 *   walkers.c   the records of other walkers
 *   extended.c, recent.c   ABF's extended variables, and their file */
#ifndef TUG_BIASES_ADAPTIVE_ADAPTIVE_H
#define TUG_BIASES_ADAPTIVE_ADAPTIVE_H

#include "hook/sidecar/biases/adaptive/walkers.h"
#include "hook/sidecar/biases/driver/driver.h"

/* The first member of an adaptive bias's settings. */
typedef struct tug_adaptive_settings {
  tug_bias_settings bias;
  double temperature;
  int64_t pace, share_every;
  const char *walkers;
} tug_adaptive_settings;

// clang-format off
#define TUG_ADAPTIVE_AT(member) offsetof(tug_adaptive_settings, member)
#define TUG_ADAPTIVE_KEYS                                                                          \
  {"temperature", TUG_KEY_NUMBER, TUG_ADAPTIVE_AT(temperature), .required = true, .least = 1e-3,   \
   .unit = "K", .help = "of the engine's thermostat", .example = "300"},                           \
  {"walkers", TUG_KEY_FOLDER, TUG_ADAPTIVE_AT(walkers), .example = "walkers",                      \
   .help = "a folder through which simulations share this bias"},                                  \
  {"share_every", TUG_KEY_INTEGER, TUG_ADAPTIVE_AT(share_every), "1000", .least = 1,               \
   .help = "steps between looks into that folder"},                                                \
  TUG_OUTPUT_KEYS
// clang-format on

/* The first member of what the simulation keeps for it. */
typedef struct tug_adaptive_kept {
  int64_t felt;       /* how many records the last evaluation felt */
  int64_t has_newest; /* the last step made a record, which is not one of those */
  tug_record newest;
  tug_walker_name name;
} tug_adaptive_kept;

/* The first member of the bias's `own`. */
typedef struct tug_adaptive {
  tug_driver *bias;
  const tug_adaptive_settings *settings;
  tug_adaptive_kept *kept;
  tug_history_header header;
  /* The method's: these empty its sum, and add a record to it. */
  void (*clear)(struct tug_adaptive *self);
  tug_status (*add)(struct tug_adaptive *self, const tug_record *record, tug_error *error);
  int64_t felt;        /* how many records are in the sum */
  tug_record *waiting; /* those that follow them, which are all of one step */
  size_t waiting_count, waiting_capacity;
  bool resumed;               /* the sum is that of `kept`, and not yet to be built */
  tug_history history;        /* not open if the bias has no state file */
  tug_record next_in_history; /* after a restart: the first record that it does not go on with */
  bool has_next_in_history;
  tug_walkers walkers;
} tug_adaptive;

/* adaptive.c. For a type's `validate`: checks the number of variables, and fills all of the header
 * that the methods share. */
tug_status tug_adaptive_make_header(const tug_adaptive_settings *settings,
                                    tug_adaptive_method method, tug_history_header *header,
                                    tug_error *error);
/* One number for each variable, each above 0 unless it is the key's word. */
tug_status tug_adaptive_widths(const tug_key *key, const tug_adaptive_settings *settings,
                               double *values, tug_error *error);
/* For a type's `create`: makes the bias's `own`, of `bytes` that start with a copy of `model`. */
tug_status tug_adaptive_create(tug_driver *bias, const tug_adaptive *model, size_t bytes,
                               const tug_run *run, tug_error *error);
/* Whether the step in hand is to make a record. */
bool tug_adaptive_is_due(const tug_adaptive *self, int64_t step);
/* Makes that record, from its step and values. */
void tug_adaptive_record(tug_adaptive *self, const tug_record *record);
tug_status tug_adaptive_add_waiting(tug_adaptive *self, const tug_record *record, tug_error *error);
tug_status tug_adaptive_feel(tug_adaptive *self, const tug_record *record, tug_error *error);

/* For a type's tug_bias_learning, or to be called from it. */
tug_status tug_adaptive_start(tug_driver *bias, const tug_run *run, tug_error *error);
tug_status tug_adaptive_prepare(tug_driver *bias, const tug_evaluation *evaluation,
                                tug_error *error);
tug_status tug_adaptive_save(tug_driver *bias, tug_error *error);
void tug_adaptive_describe(const tug_adaptive *self, const char *records, tug_report *report);
void tug_adaptive_destroy(tug_driver *bias);

/* resume.c. Builds the sum, if this evaluation does not follow from the one before. */
tug_status tug_adaptive_resume(tug_adaptive *self, const tug_evaluation *evaluation,
                               tug_error *error);

#endif

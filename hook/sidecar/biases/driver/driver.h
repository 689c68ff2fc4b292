/* What the files of the driver share, and what a preset may reach into.
 *
 *   setup.c     checks the settings, and creates a bias
 *   evaluate.c  one evaluation: values, energy, forces, work and rows
 *   changes.c   schedules, `set` and `status`
 *   scene.c     what `mdtug watch` draws of it
 *   restart.c   where a bias stands after the engine has started, or gone back
 *   journal.c, work_file.c, table.c, released.c   its files, and those of release 0.1.0 */
#ifndef TUG_BIASES_DRIVER_DRIVER_H
#define TUG_BIASES_DRIVER_DRIVER_H

#include "hook/base/log.h"
#include "hook/sidecar/biases/bias.h"
#include "hook/sidecar/biases/driver/work_file.h"
#include "hook/sidecar/variables/variable_set.h"

#include <inttypes.h>
#include <limits.h>

/* What is kept for each variable. */
typedef struct tug_bias_track {
  double parameters[TUG_MAX_PARAMETERS]; /* as they are at step `origin` */
  double configured[TUG_MAX_PARAMETERS]; /* what `set` made of one holds until this changes */
  double pending[TUG_MAX_PARAMETERS];    /* for the next step */
  double value, memory;                  /* at the last step */
} tug_bias_track;

/* The client's state. After the tracks come the images, what it has learned, and then any springs'
 * references. */
typedef struct tug_bias_state {
  int64_t begun, captured; /* it has had a step; the references are set */
  int64_t step, first_step, origin;
  int64_t pending; /* a bit for each parameter */
  double work;
  int64_t journal_titled, journal_step;
  double journal_work; /* of the journal's last row */
  tug_file_mark table_mark, journal_mark, log_mark;
  tug_bias_track tracks[];
} tug_bias_state;

/* How the step in hand is reached. */
typedef struct tug_bias_arrival {
  bool begins;      /* it is the bias's first */
  bool continues;   /* the work is counted on from kept->step */
  bool restored;    /* kept->step was read from a file, with no values of the variables */
  bool has_row;     /* the table and the log have had this step */
  bool resets_work; /* the work no longer follows from the rows before */
  int64_t gap_from; /* the steps from this one on ran with no bias; `step` if none did */
} tug_bias_arrival;

typedef struct tug_bias_reading {
  tug_bias_input inputs[TUG_MAX_LISTED];
  tug_bias_term terms[TUG_MAX_LISTED];
  double energy;
} tug_bias_reading;

struct tug_driver {
  tug_client *client;
  const tug_bias_type *type;
  const tug_bias_settings *settings;
  int count;   /* of its variables; 1 for springs */
  int columns; /* how many of their terms have a work and columns in the table */
  tug_variable_set variables;
  tug_distance_settings distance; /* a preset's variable */
  tug_definition definition;
  tug_spring_sums springs; /* its count is 0 unless the bias is on each atom; it owns the ids */
  bool captures;           /* the springs' references are the first positions seen */
  int64_t fixed_origin;    /* INT64_MAX if the schedule starts at the first step */
  void *own;               /* the type's, which is freed */
  /* Parts of the client's state. */
  tug_bias_state *kept;
  tug_center_images *images;
  void *learned;
  double *reference_cell;
  /* The evaluation in hand. */
  tug_bias_arrival arrival;
  bool changed, read; /* a change comes into force at it; `now` has been filled at some step */
  double travel[TUG_MAX_LISTED];
  tug_bias_reading now, before_change;
  tug_bias_term shown[TUG_MAX_LISTED]; /* at the last step, for `status` */
  double shown_energy;
  /* Its files. */
  char state_path[PATH_MAX]; /* empty if it has none */
  int64_t previewed_step;
  bool unsaved, row_is_due; /* of the last step, until its reply */
  tug_resumable_file table, journal, log;
  tug_work_file work_file;
};

/* setup.c. The parameter that a key stands for, or -1. */
int tug_bias_parameter_of(const tug_key *key);
/* From the config's form to one number for each of `count` variables. */
tug_status tug_bias_spread(const tug_key *key, const tug_numbers *given, int count, double *values,
                           tug_error *error);
tug_status tug_bias_check_positions(const tug_bias_type *type, const tug_bias_settings *settings,
                                    const tug_key *key, const double *values, int count,
                                    tug_error *error);
/* Puts the parameters back to the config's, as they are before the first step. */
void tug_bias_reset(tug_driver *bias);
/* For a type's `create`: springs on the selected atoms, or else what the config's keys name. */
tug_status tug_bias_add_springs(tug_driver *bias, const tug_run *run, tug_error *error);
tug_status tug_bias_add_variables(tug_driver *bias, const tug_run *run, tug_error *error);

/* changes.c. For how many steps variable v's schedule has run by `step`. */
double tug_bias_elapsed(const tug_driver *bias, int v, int64_t step);
void tug_bias_fill_inputs(const tug_driver *bias, int64_t step, tug_bias_input *inputs);
bool tug_bias_is_moving(const tug_driver *bias);
/* Makes a change of each parameter, bar the `spared`, that the config has other than the state. */
void tug_bias_follow_config(tug_driver *bias, int64_t spared);
/* Drops the waiting changes that change nothing, and says whether any is left. */
bool tug_bias_has_change(tug_driver *bias, int64_t step);
/* Puts them into force from step `from`, whose inputs were `before`. `step` is the one in hand. */
void tug_bias_apply_change(tug_driver *bias, const tug_bias_input *before, int64_t from,
                           int64_t step);

/* scene.c */
void tug_bias_describe_scene(const tug_driver *bias, tug_report *report);

/* restart.c. These set the images. The first is for a trial before any step; the second for a first
 * step or a rewind, and also sets the arrival. */
tug_status tug_bias_preview(tug_driver *bias, int64_t step, const tug_cell *cell, tug_error *error);
tug_status tug_bias_restart(tug_driver *bias, const tug_evaluation *evaluation,
                            const tug_cell *cell, tug_error *error);

/* journal.c. A row comes at least once in each such span of steps. */
enum { TUG_JOURNAL_INTERVAL = 100 };
typedef struct tug_journal_row {
  int64_t count;                      /* of all the file's rows */
  int64_t number;                     /* of this one, from 1; 0 if none was found */
  int64_t step, first_step, gap_from; /* the last is of a gap that ends at the next row */
  long title, start, end;             /* offsets: of the title above it, and of its line */
  int64_t line;
  bool released; /* it is in the format of release 0.1.0 */
} tug_journal_row;
/* Checks that the file, if there is one, is this bias's. Finds its last row up to `step`. */
tug_status tug_journal_find(const tug_driver *bias, int64_t step, tug_journal_row *row,
                            tug_error *error);
/* Fails if the file has rows, but none was found up to `step`. */
tug_status tug_journal_check_start(const tug_driver *bias, const tug_journal_row *row, int64_t step,
                                   tug_error *error);
tug_status tug_journal_load(tug_driver *bias, const tug_journal_row *row, bool with_references,
                            tug_error *error);
tug_status tug_journal_write(tug_driver *bias, tug_error *error);

/* table.c. Writes what the arrival and any change call for, and then any row that is due. */
tug_status tug_table_write(tug_driver *bias, const tug_evaluation *evaluation, tug_error *error);

/* released.c. With `load` false it only checks the row. */
bool tug_released_read_row(tug_driver *bias, const char *line, bool load);

#endif

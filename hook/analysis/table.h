/* Reads the table that a bias writes. docs/plots.md has the format. */
#ifndef TUG_ANALYSIS_TABLE_H
#define TUG_ANALYSIS_TABLE_H

#include "hook/analysis/profile.h"

#include <stdbool.h>

/* In ps, kcal/mol and the table's unit. Position, target and force are NaN unless the bias has
 * exactly one variable. */
typedef struct tug_row {
  double step, time, position, target, force, energy, work;
} tug_row;

typedef enum tug_break_kind {
  TUG_GAP,          /* the table says that steps `first` to `last` ran with no bias */
  TUG_MISSING_ROWS, /* no rows for those steps, where the table's interval calls for some */
  TUG_WORK_RESET,   /* the work starts from 0 again at step `first` */
  TUG_WORK_JUMP,    /* the run goes back to step `first`, on `line`, with other work than it had */
  TUG_STEP_RESET    /* the run goes back to step `first`, on `line`, and replaces every row */
} tug_break_kind;

/* A place after which the work is no longer that of one unbroken pull. */
typedef struct tug_break {
  tug_break_kind kind;
  double first, last;
  int64_t line;
} tug_break;

typedef struct tug_table {
  tug_row *rows; /* at least one, by rising step; a periodic variable is unwrapped */
  size_t count, capacity;
  tug_break *breaks;
  size_t break_count, break_capacity;
  char unit[TUG_UNIT_SIZE]; /* of position and target; empty for a pure number */
  bool several_variables;
  int64_t replaced;         /* rows that a restart wrote again */
  int64_t torn, first_torn; /* rows that were cut short and are left out; the line of the first */
} tug_table;

/* Errors leave out the path. Free the table even after a failure. */
tug_status tug_table_read(const char *path, tug_table *table, tug_error *error);
void tug_table_free(tug_table *table);

#endif

/* Reads the table that a bias writes, or PLUMED's COLVAR. docs/plots.md has the format. */
#ifndef TUG_ANALYSIS_TABLE_H
#define TUG_ANALYSIS_TABLE_H

#include "hook/analysis/profile.h"

#include <math.h>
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

enum { TUG_MOST_VARIABLES = 64 };

typedef struct tug_table_variable {
  tug_quantity quantity;        /* a preset's has no name */
  char type[TUG_QUANTITY_SIZE]; /* empty if the table does not say */
} tug_table_variable;

typedef struct tug_table {
  tug_row *rows; /* at least one, by rising step; a periodic variable is unwrapped */
  size_t count, capacity;
  tug_break *breaks;
  size_t break_count, break_capacity;
  tug_table_variable variables[TUG_MOST_VARIABLES];
  int variable_count;
  double *values; /* `stride` for each row; tug_table_sample reads them */
  size_t value_capacity;
  int stride;
  bool several_variables;                /* of a bias */
  bool recorded;                         /* it has values alone, and no bias */
  bool from_plumed;                      /* it has no steps, so a row's step is its time */
  char bias[TUG_QUANTITY_SIZE];          /* its type; empty if the table does not say */
  double temperature, later_temperature; /* in K: the first stated, and another; or 0 */
  int64_t replaced;                      /* rows that a restart wrote again */
  int64_t torn, first_torn; /* rows that were cut short and are left out; the line of the first */
} tug_table;

/* Errors leave out the path. Free the table even after a failure. */
tug_status tug_table_read(const char *path, tug_table *table, tug_error *error);
void tug_table_free(tug_table *table);

/* Tells the user of replaced rows, torn rows and breaks. */
void tug_table_describe_faults(const char *path, const tug_table *table);

/* A table that does not state its bias is taken to be. */
bool tug_table_is_of_a_spring(const tug_table *table);

/* One variable in one row. What the table lacks is NaN. */
typedef struct tug_sample {
  double position, target, force;
} tug_sample;

static inline tug_sample tug_table_sample(const tug_table *table, size_t row, int variable) {
  if (!table->stride)
    return (tug_sample){table->rows[row].position, table->rows[row].target, table->rows[row].force};
  const double *values = table->values + row * (size_t)table->stride;
  if (table->recorded)
    return (tug_sample){values[variable], NAN, NAN};
  values += 3 * (size_t)variable;
  return (tug_sample){values[0], values[1], values[2]};
}

#endif

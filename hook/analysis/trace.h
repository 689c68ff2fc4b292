/* What is kept of one table. Its size is bounded, so only one table is in memory at a time. */
#ifndef TUG_ANALYSIS_TRACE_H
#define TUG_ANALYSIS_TRACE_H

#include "hook/analysis/course.h"

#include <stdbool.h>

typedef struct tug_rows {
  tug_row *rows;
  size_t count;
} tug_rows;

typedef struct tug_trace {
  const char *name;
  bool timed;        /* false for a replay of frames with no times */
  bool located;      /* every row has a position and a force */
  tug_rows outline;  /* the first and last rows, and each stretch's extremes, in order */
  tug_rows averages; /* of position and force, by stretch; none for a short table */
  tug_rows moving;   /* evenly spaced, from where the target sets off to where it ends or turns */
  double heading;    /* of the target: 1, -1, or 0 if it never moves */
  bool turns;
  bool moves, rests;     /* some target changes; none does in the last rows */
  double last_target[2]; /* of the first two variables */
  size_t row_count;
  double temperature, later_temperature; /* as the table has them */
  bool recorded, from_plumed;
  tug_course *courses; /* one for each variable; none if there are no stretches */
  int course_count;
  char unit[TUG_UNIT_SIZE];
  bool several_variables, broken;
  tug_break first_break; /* if it is broken */
} tug_trace;

/* The outline has up to eight rows for each of `stretches`. Destroy `trace` even if this fails. */
tug_status tug_trace_create(const char *name, const tug_table *table, size_t stretches,
                            tug_trace *trace, tug_error *error);
void tug_trace_destroy(tug_trace *trace);

/* Whether the targets travel one path. Windows may move too, but come to rest apart. */
bool tug_traces_are_pulls(const tug_trace *traces, size_t count);

/* Sets `kelvin`, if it is 0, to the temperature that the tables state. Fails if any states another.
 */
tug_status tug_traces_take_temperature(const tug_trace *traces, size_t count, double *kelvin,
                                       tug_error *error);

/* The first trace that has a position, or NULL. */
const tug_trace *tug_trace_first_located(const tug_trace *traces, size_t count);

#endif

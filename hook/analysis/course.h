/* One variable of a table against time, in few enough points to draw. */
#ifndef TUG_ANALYSIS_COURSE_H
#define TUG_ANALYSIS_COURSE_H

#include "hook/analysis/table.h"

typedef struct tug_course_point {
  double step, time, value;
} tug_course_point;

typedef struct tug_course {
  tug_quantity variable;
  tug_course_point *points; /* the least and the greatest value of each stretch, in order */
  size_t count;
  bool thinned;
  tug_histogram histogram;
} tug_course;

/* The caller frees `points`, even if this fails. */
tug_status tug_course_create(const tug_table *table, int variable, size_t stretches,
                             tug_course *course, tug_error *error);

#endif

/* The part of mdtug plot's page that has each variable against time, beside its distribution. */
#ifndef TUG_ANALYSIS_COURSE_FIGURE_H
#define TUG_ANALYSIS_COURSE_FIGURE_H

#include "hook/analysis/trace.h"

typedef struct tug_course_figure {
  const tug_trace *traces;
  size_t count;
  bool all;      /* variables with no name too */
  bool coloured; /* the tables take the colours in turn, and do not share one */
} tug_course_figure;

/* Returns where it ends on the page. With no file, it only measures. */
double tug_course_figure_draw(FILE *file, const tug_course_figure *figure, double top);

#endif

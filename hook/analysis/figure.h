/* The page that mdtug plot draws. */
#ifndef TUG_ANALYSIS_FIGURE_H
#define TUG_ANALYSIS_FIGURE_H

#include "hook/analysis/jarzynski.h"

#include <stdio.h>

/* How many stretches each of `count` pulls gets, so that the file stays small. */
size_t tug_figure_stretches(size_t count);

/* `profile` may be NULL. The caller checks the file for errors. */
void tug_figure_draw(FILE *file, const tug_trace *traces, size_t count,
                     const tug_pull_estimates *profile);

#endif

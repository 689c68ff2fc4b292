/* The page that mdtug pmf draws. */
#ifndef TUG_ANALYSIS_PROFILE_FIGURE_H
#define TUG_ANALYSIS_PROFILE_FIGURE_H

#include "hook/analysis/chart.h"

/* The caller checks the file for errors. */
void tug_profile_draw(FILE *file, const tug_profile *profile);

/* A map of `values` over two axes. Along a third, their Boltzmann factors are summed. */
void tug_profile_draw_map(tug_chart chart, const tug_profile *profile, const double *values, int x,
                          int y);

/* -kT ln of the sum of Boltzmann factors over the points that have these indices; -1 is any. */
double tug_profile_marginal(const tug_profile *profile, const double *values,
                            const ptrdiff_t index[TUG_MOST_AXES]);

tug_label tug_profile_axis_label(const tug_profile *profile, int axis);

#endif

/* The profile from umbrella windows. */
#ifndef TUG_ANALYSIS_UMBRELLA_H
#define TUG_ANALYSIS_UMBRELLA_H

#include "hook/analysis/mbar.h"

/* Lists the windows on stdout. The profile must have its temperature. */
tug_status tug_umbrella_profile(const tug_windows *windows, const double *bin, tug_profile *profile,
                                tug_error *error);

/* Fails if some windows do not overlap the rest, and warns if they barely do. Fills `overlaps`. */
tug_status tug_umbrella_check_overlap(const tug_mbar *mbar, tug_profile *profile, tug_error *error);

/* Warns of windows that are too short, and of those that disagree with each other or with kT. */
void tug_umbrella_check_sampling(const tug_mbar *mbar);

#endif

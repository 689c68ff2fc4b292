/* The profile of metadynamics or ABF, from the state files of its runs or walkers. */
#ifndef TUG_ANALYSIS_ADAPTIVE_PROFILE_H
#define TUG_ANALYSIS_ADAPTIVE_PROFILE_H

#include "hook/analysis/profile.h"

tug_status tug_adaptive_profile(const tug_profile_request *request, tug_profile *profile,
                                tug_error *error);

#endif

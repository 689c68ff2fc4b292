/* The profile from the tables of springs: MBAR if they are windows, and Jarzynski if pulls. */
#ifndef TUG_ANALYSIS_SPRINGS_H
#define TUG_ANALYSIS_SPRINGS_H

#include "hook/analysis/profile.h"

tug_status tug_springs_profile(const tug_profile_request *request, tug_profile *profile,
                               tug_error *error);

#endif

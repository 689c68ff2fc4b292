/* The schedule of a pull's target, and whether two pulls share one. The targets must move. */
#ifndef TUG_ANALYSIS_PROTOCOL_H
#define TUG_ANALYSIS_PROTOCOL_H

#include "hook/analysis/trace.h"

/* The work when the target first reaches `target`. */
double tug_protocol_work(const tug_trace *trace, double target);

/* The spring constant at the last row up to `target` that shows it, or NaN. */
double tug_protocol_stiffness(const tug_trace *trace, double target);

/* Fails, naming both pulls, unless they start at one place and have the same heading, and the same
 * speed and spring as far as both go. */
tug_status tug_protocol_compare(const tug_trace *a, const tug_trace *b, tug_error *error);

#endif

/* Gaps in a bias and resets of its work, which a table states in comments or shows in its rows. */
#ifndef TUG_ANALYSIS_BREAKS_H
#define TUG_ANALYSIS_BREAKS_H

#include "hook/analysis/table.h"

tug_status tug_breaks_add(tug_table *table, tug_break found, tug_error *error);

/* For a run that goes on from `step`: drops the breaks after it, whose steps are being run again.
 */
void tug_breaks_rewind(tug_table *table, double step);

/* Adds the breaks that the first `count` rows show. It is for rows from a writer that states none.
 */
tug_status tug_breaks_infer(tug_table *table, size_t count, tug_error *error);

typedef struct tug_break_text {
  char text[128];
} tug_break_text;

tug_break_text tug_break_describe(const tug_break *found);

#endif

/* NAME.extended: the state of ABF's extended variables at each of the last million steps, for a
 * checkpoint that lies between two samples. It has a history's format, with step n in the place n
 * modulo that number, so it stops growing. */
#ifndef TUG_BIASES_ADAPTIVE_RECENT_H
#define TUG_BIASES_ADAPTIVE_RECENT_H

#include "hook/adaptive/history.h"

/* That of the bias whose state file and history these are. */
tug_status tug_recent_open(tug_history *recent, const char *state_path, const tug_history *history,
                           tug_error *error);

/* These do nothing unless it is open. */
tug_status tug_recent_write(tug_history *recent, const tug_record *state, tug_error *error);
bool tug_recent_read(const tug_history *recent, int64_t step, tug_record *state);

#endif

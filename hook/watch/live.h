/* Live runs. One is followed, by a thread of its own, only while some page shows it. */
#ifndef TUG_WATCH_LIVE_H
#define TUG_WATCH_LIVE_H

#include "hook/watch/source.h"

tug_status tug_live_open(const char *name, const tug_watch_options *options, tug_source **source,
                         tug_error *error);
void tug_live_close(tug_source *source);

/* A page that has paused the run calls this for as long as it is alive. */
void tug_live_keep_paused(tug_source *source);

/* Gives an order to the run's sidecar. */
tug_status tug_live_order(const tug_source *source, const char *const *words, int count,
                          tug_error *error);

#endif

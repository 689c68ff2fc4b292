/* Keeps what is about to be cut from a file, as a file of the same format beside it. */
#ifndef TUG_CLIENTS_ABANDONED_H
#define TUG_CLIENTS_ABANDONED_H

#include "hook/molecule/formats/output.h"

/* Start it with tug_abandoned_open. */
typedef struct tug_abandoned {
  const char *source;
  tug_output output;
} tug_abandoned;

/* For a.dcd, the first free name of a.abandoned-1.dcd, a.abandoned-2.dcd and so on. Close `output`
 * even if this fails. */
tug_status tug_abandoned_open(tug_abandoned *file, const char *source, tug_error *error);

tug_status tug_abandoned_write(tug_abandoned *file, const char *text, size_t bytes,
                               tug_error *error);

/* Makes the file appear, whole, and leaves its name in `output.target`. If an earlier one has the
 * same bytes, as when a sidecar was killed before it could cut the source, that one is named. */
tug_status tug_abandoned_commit(tug_abandoned *file, tug_error *error);

#endif

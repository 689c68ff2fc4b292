/* Which atoms a stream's frames must hold. */
#ifndef TUG_CLIENTS_STREAM_NEEDED_H
#define TUG_CLIENTS_STREAM_NEEDED_H

#include "hook/molecule/model/wrapping.h"

/* Gives the selected atoms, and those on which their wrapping depends, in rising order. `needed` is
 * NULL if that is all atoms, and is otherwise to be freed. */
tug_status tug_stream_find_needed(tug_structure *structure, const int32_t *ids, int32_t count,
                                  const tug_wrapping *wrapping, int32_t **needed,
                                  int32_t *needed_count, tug_error *error);

#endif

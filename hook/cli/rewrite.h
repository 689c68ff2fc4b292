/* Copies a trajectory through a periodic-boundary operation. */
#ifndef TUG_CLI_REWRITE_H
#define TUG_CLI_REWRITE_H

#include "hook/molecule/model/wrapping.h"

typedef struct tug_rewriting {
  const char *structure, *trajectory, *output;
  const char *select, *center_select; /* or NULL */
  int64_t first, last;                /* both included; `last` is -1 for the file's */
  tug_space space;
  tug_wrapping wrapping; /* without its selections */
} tug_rewriting;

tug_status tug_rewrite(const tug_rewriting *request, tug_error *error);

#endif

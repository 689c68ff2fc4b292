/* Copies frames to a new file in one pass: through a periodic-boundary operation, a fit, and a
 * choice of atoms, in that order. */
#ifndef TUG_CLI_REWRITE_REWRITE_H
#define TUG_CLI_REWRITE_REWRITE_H

#include "hook/molecule/formats/sequence.h"
#include "hook/molecule/model/wrapping.h"

enum { TUG_MOST_DECIMALS = 6 }; /* a float holds no more of a position */

/* A text that is not given is NULL. */
typedef struct tug_rewriting {
  const char *structure, *index, *output;
  tug_frame_choice frames;
  const char *write, *fit, *reference;
  int64_t decimals; /* 0 for the default */
  bool moves;       /* without it, the rest does not apply */
  const char *select, *center_select;
  bool in_box;
  tug_space space;
  tug_wrapping wrapping; /* without its selections */
} tug_rewriting;

tug_status tug_rewrite(const tug_rewriting *request, tug_error *error);

#endif

/* Runs a plan on the back end under test, in any memory layout. Tests see only doubles by id. */
#ifndef TUG_TEST_PBC_HARNESS_H
#define TUG_TEST_PBC_HARNESS_H

#include "tests/support/support.h"

#include <mdtug/pbc.h>

typedef double point[3];

typedef struct storage {
  bool single, interleaved;
  const int32_t *ids; /* the atom in each slot, or NULL */
  tug_type image_type;
  double image_scale;
  int64_t (*images)[3]; /* by id, updated; or NULL */
} storage;

typedef struct subject {
  tug_pbc *plan, *twin; /* under CUDA, a twin on the CPU must give the same bits */
  int32_t count;
  bool has_center;
  point center; /* of the last frame */
} subject;

subject subject_create(tug_pbc_options options);
void subject_destroy(subject *tested);
void subject_apply(subject *tested, const storage *how, const double cell[9], point *x);

/* One frame of planar doubles, with a plan of its own. */
subject apply_once(tug_pbc_options options, const double cell[9], point *x);

void *zeros(size_t count, size_t size);
void *copy_of(const void *memory, size_t count, size_t size);

#endif

/* Moves frames rigidly, so that some of their atoms lie as near as can be to a reference, all with
 * equal weights. The cell is not turned with them. */
#ifndef TUG_MOLECULE_FIT_FIT_H
#define TUG_MOLECULE_FIT_FIT_H

#include "hook/molecule/formats/subset.h"

typedef struct tug_fit {
  int32_t *ids, count;
  bool *follows; /* whether an atom is in the same molecule as the one before it in `ids` */
  double (*reference)[3];
  bool has_reference;
  _Atomic bool warned_split, warned_far, warned_line;
} tug_fit;

/* Takes over `ids`, which ascend. `fit` starts as zeros, and is destroyed even if this fails. */
tug_status tug_fit_create(tug_fit *fit, int32_t *ids, int32_t count, const tug_structure *structure,
                          tug_error *error);
void tug_fit_destroy(tug_fit *fit);

/* Takes the reference from a frame in which the fit's atoms have these ids; NULL if it has only
 * them. */
void tug_fit_adopt(tug_fit *fit, const tug_frame *frame, const int32_t *ids);

/* Whether atoms that follow each other there lie on opposite sides of the cell. */
bool tug_fit_is_split(const tug_fit *fit, const tug_frame *frame, const int32_t *ids);

/* Takes the reference from the first frame of any file that has one. That has all the system's
 * atoms, or just the fit's, or else the fit's are those that `select`, if it is not NULL, gives in
 * it. */
tug_status tug_fit_read_reference(tug_fit *fit, const char *path, const char *select,
                                  tug_structure *system, tug_error *error);

/* Moves the atoms of `moved`, and turns their velocities and forces. Several threads may call it at
 * once. */
tug_status tug_fit_apply(tug_fit *fit, const tug_subset *moved, tug_frame *frame, tug_error *error);

#endif

/* The periodic images of a client's centres of mass. They are chosen once, at its first step, and
 * from then on keep each centre continuous. Each function fills set->images for one evaluation; the
 * client saves a copy at each step. The cell is one that tug_cell_make accepts. */
#ifndef TUG_VARIABLES_IMAGES_H
#define TUG_VARIABLES_IMAGES_H

#include "hook/sidecar/variables/variable_set.h"

/* Makes the groups whole. With `tell`, it logs what that did, and what nothing could settle. */
void tug_images_begin(tug_variable_set *set, const tug_cell *cell, bool tell);

/* Goes on from the step that was saved, through any flip of the cell. If that step was the one just
 * before, a centre that has only jumped by cell vectors is taken to have been rewrapped. */
void tug_images_follow(tug_variable_set *set, const tug_center_images *saved, const tug_cell *cell,
                       bool just_before);

/* Goes on from a step at or shortly before a checkpoint, in an engine that may have lost its image
 * counts. Returns the farthest that any centre is from where it was, in angstrom. */
double tug_images_recover(tug_variable_set *set, const tug_center_images *saved,
                          const tug_cell *cell);

#endif

/* A group of atoms that a bias acts on through its mass centre. */
#ifndef TUG_VARIABLES_GROUP_H
#define TUG_VARIABLES_GROUP_H

#include "hook/sidecar/clients/client.h"

typedef struct tug_group {
  int32_t count;
  int32_t *ids; /* ascending */
  double *masses, total_mass;
  int32_t *fragments; /* NULL if the bonds are not known */
  bool whole;         /* the run's positions never split a fragment */
} tug_group;

/* Takes over `ids`, even if it fails. */
tug_status tug_group_create(int32_t *ids, int32_t count, const tug_run *run, tug_group *group,
                            tug_error *error);
void tug_group_destroy(tug_group *group);

/* From planar positions in the group's order, finds the mass centre as they are, and the
 * mass-weighted mean of the cell vectors that make the group whole: its centre is then
 * center + H images. That is all that a bias needs to keep. The first atom stays where it is. */
void tug_group_weigh(const tug_group *group, const double *positions, const tug_cell *cell,
                     double center[3], double images[3]);

#endif

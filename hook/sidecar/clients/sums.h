/* Sums over atoms, which the global master works out for a client wherever that is cheapest: in the
 * engine's stream, in place on the GPU, or on the host. A client that asks for sums sees no atom.
 */
#ifndef TUG_CLIENTS_SUMS_H
#define TUG_CLIENTS_SUMS_H

#include "hook/molecule/model/groups.h"
#include "kernels/steering/math/springs.h"

/* The centres of mass of a few groups. */
typedef struct tug_center_sums {
  tug_groups groups;
  /* The master's, before `compute`. The centres are those of the engine's unwrapped positions.
   * `joins` is set at a restart, and at any trial before the client's first step. */
  double centers[TUG_MAX_GROUPS][3];
  tug_join joins[TUG_MAX_GROUPS];
  /* The client's, in `compute`. Each atom takes its mass fraction of its group's force. */
  double forces[TUG_MAX_GROUPS][3];
} tug_center_sums;

/* A spring or a wall on each atom; kernels/steering/math/springs.h has the formulas. */
typedef struct tug_spring_sums {
  const int32_t *ids;
  int32_t count;
  double *references; /* planar, on the host; NULL for the origin */
  /* The client's, in `compute`. The master clears the three flags. */
  bool capture; /* fill `references` with the positions of this evaluation */
  bool reload;  /* the client has changed `references` */
  bool compare; /* also read wells[1], which exerts no force */
  tug_springs_frame frame;
  tug_well wells[2];
  /* The master's, before `finish`. The virial is the master's concern. */
  tug_springs_reading readings[2];
} tug_spring_sums;

/* The client owns all that this points to. */
typedef struct tug_sums {
  tug_center_sums **centers;
  int center_set_count;
  bool pushes_centers;
  tug_spring_sums *springs; /* a client that has these has no lists of its own */
} tug_sums;

#endif

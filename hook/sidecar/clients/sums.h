/* Sums over atoms, which the global master works out for a client wherever that is cheapest: in the
 * engine's stream, in place on the GPU, or on the host. A client that asks for sums sees no atom.
 * kernels/sums/math has the formulas. The virial of their forces is the master's concern. */
#ifndef TUG_CLIENTS_SUMS_H
#define TUG_CLIENTS_SUMS_H

#include "hook/molecule/model/groups.h"
#include "kernels/sums/math/pairs.h"
#include "kernels/sums/math/springs.h"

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

/* The weighted sums of y, of y . y, and of y_a r_b, for positions y and references r. */
typedef struct tug_moments {
  double first[3], second, correlation[3][3];
} tug_moments;

typedef struct tug_weighted_atoms {
  int32_t count, *ids; /* ascending */
  double *weights;
  double *references;  /* x, y and z of each atom in turn; NULL for zeros */
  tug_moments moments; /* the master's, before `compute` */
  tug_moments slopes;  /* the client's, in `compute`: dU / d(moment) */
} tug_weighted_atoms;

/* The moments of one or two sets of atoms. The master makes them whole together at each restart,
 * and keeps them so. What a client makes of them must not change when all the atoms move alike. */
typedef struct tug_moment_sums {
  tug_groups whole; /* one group, with the atoms of both sets */
  int count;
  tug_weighted_atoms sets[2];
  tug_join join;
} tug_moment_sums;

/* A switched sum over the pairs between two groups or, if the second is empty, within the first. */
typedef struct tug_pair_sums {
  int32_t counts[2], *ids[2];
  tug_switch switching;
  double value; /* the master's, before `compute` */
  double slope; /* the client's, in `compute`: dU / d(value) */
} tug_pair_sums;

typedef struct tug_well {
  double k, lower, upper; /* a wall that is NaN is absent */
} tug_well;

/* Sums over the atoms. */
typedef struct tug_springs_reading {
  double position; /* of q along a direction, or else of q^2 */
  double force;    /* of -dU/dq */
  double energy;
} tug_springs_reading;

/* A spring or a wall on each atom. */
typedef struct tug_spring_sums {
  const int32_t *ids;
  int32_t count;
  double *references; /* planar, on the host; NULL for the origin */
  /* The master's, before `compute`. The sums are already made, with the springs as they last were.
   * A client that has a change to make then sets `waits`, and makes it at a later step. */
  bool settled;
  /* The client's, in `compute`. The master clears the flags. */
  bool waits;
  bool capture; /* fill `references` with the positions of this evaluation */
  bool reload;  /* the client has changed `references` */
  bool compare; /* also read wells[1], which exerts no force */
  tug_springs springs;
  tug_well wells[2]; /* of the first, only k counts: its walls follow from `springs` */
  /* The master's, before `finish`. */
  tug_springs_reading readings[2];
} tug_spring_sums;

/* The client owns all that this points to. */
typedef struct tug_sums {
  tug_center_sums **centers;
  tug_moment_sums **moments;
  tug_pair_sums **pairs;
  int center_set_count, moment_set_count, pair_set_count;
  bool gives_slopes;        /* it gives forces or slopes for those three */
  tug_spring_sums *springs; /* a client that has these has nothing else */
} tug_sums;

/* Whether its `compute` needs the sums first. Springs are read after it. */
static inline bool tug_sums_come_first(const tug_sums *sums) {
  return sums->center_set_count || sums->moment_set_count || sums->pair_set_count;
}

#endif

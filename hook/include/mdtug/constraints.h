/* Rigid bonds: SETTLE for water, M-SHAKE for a heavy atom with its hydrogens. Lengths are in
 * angstrom and masses in amu. Time is in any unit; forces and the virial are in kcal/mol/A and
 * kcal/mol if that unit is 48.88821 fs. Link with libmdtug_kernels.
 *
 * Arrays and lists are the caller's, in the solver's space, and nothing of them is kept between
 * calls: after a re-sort, just pass the new ones. The structs are on the host. On a GPU, a call
 * queues one kernel on the solver's stream and returns at once, and the device that was current at
 * creation must be current. One thread at a time may use a solver. */
#ifndef MDTUG_CONSTRAINTS_H
#define MDTUG_CONSTRAINTS_H

#include <mdtug/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tug_constraints tug_constraints;

/* A water's atoms lie in consecutive slots, in this order. M is the massless lone pair. */
typedef enum tug_water_model {
  TUG_WATER_NONE = 0,
  TUG_WATER_TIP3P = 1, /* O H H */
  TUG_WATER_TIP4P = 2, /* O H H M */
  TUG_WATER_SWM4 = 3   /* O Drude M H H; the Drude particle is never touched */
} tug_water_model;

typedef struct tug_constraint_settings {
  size_t size; /* sizeof(tug_constraint_settings) */
  tug_space space;
  tug_water_model water;
  void *stream;         /* a cudaStream_t; ignored on the host */
  double oxygen_mass;   /* required for water; without the Drude particle's mass */
  double hydrogen_mass; /* required for water */
  double oh_length;     /* 0 means 0.9572 */
  double hoh_degrees;   /* 0 means 104.52 */
  double om_length;     /* 0 means 0.15 for TIP4P and 0.24034 for SWM4 */
  double tolerance;     /* M-SHAKE ends at |r^2 - d^2| <= 2 tolerance d^2; 0 means 1e-8 */
  int64_t iterations;   /* M-SHAKE's limit, up to 10,000; 0 means 100 */
} tug_constraint_settings;

/* An entry of a list: its layout will not change. */
typedef struct tug_rigid_group {
  int32_t hydrogen_count; /* 1 to 4 */
  int32_t heavy;          /* slots */
  int32_t hydrogen[4];
  double length[4];
} tug_rigid_group;

/* One domain's atoms. Vectors are planar: component c of slot s is position[c][s]. Each water and
 * group must be whole, not split over a periodic boundary, and no atom may be in two of them. */
typedef struct tug_rigid_atoms {
  size_t size;   /* sizeof(tug_rigid_atoms) */
  int32_t count; /* slots */
  int32_t water_count;
  int32_t group_count;
  const int32_t *waters; /* each water's first slot; fastest in rising order */
  const tug_rigid_group *groups;
  double *position[3];
  double *velocity[3];
  double *force[3];     /* optional: the constraint force is added, except on fixed atoms */
  double *virial;       /* optional: [3 * a + b] is set to the constraints' sum of f_a x_b */
  const double *mass;   /* required for groups; water's masses are the settings' */
  const uint8_t *fixed; /* optional: nonzero for an atom that stays, and gets zero velocity */
  const int32_t *ids;   /* optional: the atom in each slot, to report failures by */
} tug_rigid_atoms;

TUG_API tug_status tug_constraints_create(const tug_constraint_settings *settings,
                                          tug_constraints **solver, tug_error *error);
TUG_API void tug_constraints_destroy(tug_constraints *solver);

/* The position form. Corrects `position`, which has moved from `previous` in the time `dt`, and
 * places the lone pairs. If there are velocities, those of the listed atoms become
 * (position - previous) / dt. The constraint force is m * correction / dt^2.
 * To tidy a starting structure, pass `position` itself as `previous`. */
TUG_API tug_status tug_constraints_shake(tug_constraints *solver, const tug_rigid_atoms *atoms,
                                         double *const previous[3], double dt, tug_error *error);

/* The fused RATTLE-1 form. Corrects `velocity` so that position + velocity * dt meets the
 * constraints and has the lone pairs in place. Positions are only read. The constraint force is
 * m * (the change of velocity) / dt. */
TUG_API tug_status tug_constraints_rattle(tug_constraints *solver, const tug_rigid_atoms *atoms,
                                          double dt, tug_error *error);

/* Moves the force on each lone pair to its three parents, and leaves zero. This keeps the net
 * force, the torque and the virial. It needs only `count`, the waters and `force`. */
TUG_API tug_status tug_constraints_spread(tug_constraints *solver, const tug_rigid_atoms *atoms,
                                          tug_error *error);

/* A water or group that cannot be solved, is not finite or has a bad list entry is left as it was,
 * and the others are solved. This call then fails with TUG_ERROR_INPUT, once. It names the first
 * call's failure with the lowest heavy atom's id, also in `*atom` (may be NULL; -1 for a bad
 * entry). It blocks only when it fails, so call it every step; wait for the stream first to cover
 * all queued work. */
TUG_API tug_status tug_constraints_check(tug_constraints *solver, int32_t *atom, tug_error *error);

#ifdef __cplusplus
}
#endif
#endif

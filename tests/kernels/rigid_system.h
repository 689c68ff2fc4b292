/* Random waters and groups, one free step from a state that meets their constraints. */
#ifndef TUG_TEST_RIGID_SYSTEM_H
#define TUG_TEST_RIGID_SYSTEM_H

#include "tests/support/support.h"

#include <mdtug/constraints.h>

#define RIGID_DT 0.04 /* about 2 fs */

typedef struct rigid_bond {
  int32_t from, to;
  double length;
} rigid_bond;

typedef struct rigid_site {
  int32_t slot, oxygen, hydrogen;
} rigid_site;

typedef struct rigid_system {
  tug_constraint_settings settings;
  tug_rigid_atoms atoms; /* on the host */
  double *old[3];
  double *vectors; /* holds old, position, velocity and force, in turn */
  double virial[9];
  int32_t *waters, *ids;
  tug_rigid_group *groups;
  double *mass;
  uint8_t *fixed;
  /* The same constraints, as the oracles want them. */
  rigid_bond *bonds;
  rigid_site *sites;
  int32_t bond_count, site_count;
  double om_length;
} rigid_system;

typedef enum rigid_form { RIGID_SHAKE, RIGID_RATTLE, RIGID_TIDY, RIGID_SPREAD } rigid_form;

/* Groups have 1, 2, 3 and 4 hydrogens in turn. Unconstrained atoms lie in between. */
rigid_system *rigid_make(tug_water_model model, int32_t waters, int32_t groups, double fixed_share);
void rigid_free(rigid_system *system);

tug_constraints *rigid_solver(const rigid_system *system);

/* Runs on the back end under test, and leaves the results in `system`. Arrays that `system->atoms`
 * lacks are not passed. For RATTLE, `position` is not used: the solver gets `old`. */
void rigid_run(tug_constraints *solver, rigid_system *system, rigid_form form);

#endif

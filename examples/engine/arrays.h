/* What the kernels see. Pointers are to the back end's memory; vectors are planar, as in NAMD. */
#ifndef ENGINE_ARRAYS_H
#define ENGINE_ARRAYS_H

#include "model.h"

#include <mdtug/binning.h>
#include <mdtug/constraints.h>

enum { BONDED, LENNARD_JONES, ELECTROSTATIC, FORCE_KINDS };

/* The atoms that one domain moves, by slot. Atoms change slots and domains as they diffuse. */
typedef struct domain {
  int32_t count, water_count, group_count;
  double *position[3], *velocity[3];
  int8_t *transform[3];
  int32_t *id;
  uint8_t *fixed;
  double *mass;
  int32_t *waters;
  tug_rigid_group *groups;
  /* The rest is computed anew in each step. */
  double *force[FORCE_KINDS][3], *total_force[3], *velocity_before[3], *potential;
} domain;

typedef struct energies {
  double potential, kinetic;
  double thermal; /* kinetic, without the Drude particles' vibration */
} energies;

/* The pair loop takes this many neighbours at a time, and may read so far past the last. */
enum { LANES = 8 };

/* All atoms in the order of their bins, and wrapped into the box. */
typedef struct cell_list {
  tug_grid grid;
  tug_bins bins;
  double *position[3], *charge, *half_sigma, *root_epsilon;
  double *id;       /* as wide as the rest, for the sake of vector code */
  uint64_t *id_bit; /* exclusion_bit(id) */
} cell_list;

/* What all domains share. `position` stands in for a real engine's halo exchange. */
typedef struct world {
  double box, dt;
  double friction; /* 1/ps; 0 for constant energy */
  int64_t seed, step;
  int32_t atom_count;
  atom *atoms; /* by id */
  spring *springs;
  double *position[3]; /* by id */
  energies *energy;    /* by id */
  cell_list cells;
} world;

#endif

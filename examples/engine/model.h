/* The simulated system, by atom id and in host memory: a peptide helix in a cubic box of water. */
#ifndef ENGINE_MODEL_H
#define ENGINE_MODEL_H

#include "common.h"

enum { TIP3P, TIP4P, SWM4, WATER_MODEL_COUNT };
enum { SMALLEST_BOX = 18, LARGEST_BOX = 300, ANGSTROMS_PER_RESIDUE = 3 };

/* All that it takes to generate a model again. */
typedef struct model_recipe {
  double box;
  int64_t water, fixed_residues, seed;
} model_recipe;

typedef enum atom_role {
  HEAVY,    /* leads a group: the atoms up to the next HEAVY one, which stay in adjacent slots */
  HYDROGEN, /* constrained to the group's heavy atom */
  DRUDE,    /* on a spring to the atom just before it */
  LONE_PAIR /* massless, and placed from the rest of its water */
} atom_role;

typedef struct atom_kind {
  const char *name, *element;
  atom_role role;
  double mass, charge;
  double sigma, epsilon; /* Lennard-Jones */
  double length;         /* of the bond to its parent */
} atom_kind;

typedef struct water_model {
  const char *name, *resname;
  double dt;
  int site_count;
  atom_kind sites[5];
} water_model;

extern const water_model water_models[WATER_MODEL_COUNT];
#define WATER_ANGLE (104.52 * M_PI / 180)
#define WATER_HYDROGEN_MASS 1.008

/* U = stiffness (r - length)^2 / 2. Each spring is listed at both of its ends. */
typedef struct spring {
  int32_t partner;
  double stiffness, length;
} spring;

enum { MOST_SPRINGS = 20, EXCLUSION_REACH = 32 };

/* The ids of an excluded pair differ by less than EXCLUSION_REACH, so 64 bits tell them apart. */
FORMULA uint64_t exclusion_bit(int32_t id) {
  return (uint64_t)1 << (id % 64);
}

/* What the kernels need to know of an atom. */
typedef struct atom {
  double mass, charge, half_sigma, root_epsilon;
  uint64_t excluded; /* the atoms that it has no pair force with, itself included */
  int32_t first_spring, spring_count;
  atom_role role;
  bool fixed, has_drude;
} atom;

typedef struct atom_label {
  const atom_kind *kind;
  const char *resname, *segname;
  int32_t resid;
  int32_t parent; /* the earlier atom that it is bonded to, or -1 */
} atom_label;

/* What changes as an atom moves. Its unwrapped position is position - box * transform. */
typedef struct atom_state {
  double position[3];
  double velocity[3]; /* half a step before the position */
  int64_t transform[3];
} atom_state;

typedef struct model {
  model_recipe recipe;
  int32_t atom_count, spring_count;
  int32_t solute_count; /* the solute's atoms come first */
  atom *atoms;
  atom_label *labels;
  spring *springs;
  int64_t step;
  atom_state *states;
} model;

/* Makes the model at rest, with its waters on a lattice. Free it whatever the result. */
tug_status model_generate(const model_recipe *recipe, model *m, tug_error *error);
void model_free(model *m);

/* The number of atoms in the group that `leader` leads. */
int32_t model_group_size(const model *m, int32_t leader);

/* For solute.c and water.c, which fill the arrays that model_generate has allocated. */
int32_t model_add_atom(model *m, atom_label label, const double position[3]);
void model_add_spring(model *m, int32_t id, spring s); /* in order of id */
void model_exclude(model *m, int32_t id, int32_t other);
double model_distance(const model *m, int32_t id, const double point[3]);
void solute_add(model *m, int32_t residue_count);
int32_t water_lattice_count(double box);
void water_add(model *m);

/* The unit vectors of a right-handed frame: along `first`, then towards `second`. */
void frame_make(const double first[3], const double second[3], double frame[3][3]);

#endif

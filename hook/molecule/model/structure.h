/* What is known of a system's atoms, by id: from a structure file, or from a running engine. */
#ifndef TUG_MOLECULE_MODEL_STRUCTURE_H
#define TUG_MOLECULE_MODEL_STRUCTURE_H

#include <mdtug/base.h>

#include <stdbool.h>

enum { TUG_LABEL_SIZE = 16, TUG_GROUP_NAME_SIZE = 256 };

typedef struct tug_atom {
  char name[TUG_LABEL_SIZE], type[TUG_LABEL_SIZE], element[TUG_LABEL_SIZE];
  char resname[TUG_LABEL_SIZE], chain[TUG_LABEL_SIZE], segname[TUG_LABEL_SIZE];
  int32_t resid;
  char insertion, altloc; /* 0 for none */
  float beta, occupancy;
  double mass, charge;
} tug_atom;

/* What the source itself gave. */
enum {
  TUG_HAS_NAMES = 1,
  TUG_HAS_MASSES = 2,
  TUG_HAS_CHARGES = 4,
  TUG_HAS_BONDS = 8, /* all of them: without it, `bonds` may still hold some */
  TUG_HAS_BETA = 16, /* and occupancy */
  TUG_HAS_ELEMENTS = 32
};

/* A named group of a GROMACS index file. Its ids may be in any order, and out of range. */
typedef struct tug_index_group {
  char name[TUG_GROUP_NAME_SIZE];
  int32_t *ids;
  size_t count;
} tug_index_group;

typedef struct tug_index {
  tug_index_group *groups;
  size_t count;
} tug_index;

void tug_index_free(tug_index *index);

typedef struct tug_structure {
  int32_t atom_count;
  unsigned has;
  tug_atom *atoms;
  int32_t *bonds; /* 2 * bond_count ids */
  int64_t bond_count;
  double *positions; /* x y z of each atom in turn, or NULL */
  double cell[9];    /* zero where the source has none */
  tug_index index;
  int64_t bad_beta_line; /* if not 0, the file has no TUG_HAS_BETA because of this line */
  /* Set by tug_structure_index: each atom's residue and bonded fragment, numbered from 0. */
  int32_t *residue, *fragment;
  int32_t residue_count, fragment_count;
  unsigned derived;  /* the TUG_HAS_ flags of what was worked out instead */
  uint64_t revision; /* new with each indexing, and never shared by two structures */
} tug_structure;

/* Zeroed atoms, no bonds and no positions. All members are freed with free(). */
tug_status tug_structure_create(int32_t atom_count, tug_structure **structure, tug_error *error);
void tug_structure_destroy(tug_structure *structure);

/* Numbers residues and fragments. Call it again after changing any atom or bond. Without names each
 * atom is a residue, and without bonds each is a fragment. A massless site that has no bond gets
 * one, so that it stays with its molecule. */
tug_status tug_structure_index(tug_structure *structure, tug_error *error);

/* Derives missing elements from masses and names, and says so, once. */
tug_status tug_structure_need_elements(tug_structure *structure, tug_error *error);

/* Derives masses from names if the source had none, and says so, once. */
tug_status tug_structure_need_masses(tug_structure *structure, tug_error *error);

/* Derives bonds from distances if the source had none, says so, once, and indexes again. With NULL
 * `positions` and `cell` it uses the structure's own. */
tug_status tug_structure_need_bonds(tug_structure *structure, const double *positions,
                                    const double cell[9], tug_error *error);

#endif

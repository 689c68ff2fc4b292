/* Residues, fragments, and the part that each atom plays in VMD's keywords. */
#ifndef TUG_MOLECULE_MODEL_RESIDUES_H
#define TUG_MOLECULE_MODEL_RESIDUES_H

#include "hook/molecule/model/structure.h"

/* Whether residue number, insertion code, chain and segment agree. */
bool tug_same_residue_label(const tug_atom *a, const tug_atom *b);

/* VMD's ions, and the names that Amber, GROMACS and the PDB have for others. */
#define TUG_ION_NAMES                                                                              \
  "AL BA CA CAL CD CES CLA CL CO CS CU CU1 CUA HG IN IOD K LIT MG MN3 MO3 MO4 MO5 MO6 NA NAW "     \
  "OC7 PB POT PT RB SOD TB TL WO4 YB ZN ZN1 ZN2 Na+ NA+ Cl- CL- K+ LI Li+ BR Br- RUB BAR"

bool tug_is_water(const char *resname);
bool tug_is_ion(const char *resname);

/* Whether the atoms on both sides belong to other residues. */
bool tug_stands_alone(const tug_structure *structure, int32_t id);

/* Numbers fragments as VMD does, where they end with a chain or segment and at a disulfide. */
void tug_number_chain_fragments(const tug_structure *structure, int32_t *numbers);

enum {
  TUG_ROLE_PROTEIN = 1,
  TUG_ROLE_NUCLEIC = 2,
  TUG_ROLE_WATER = 4,
  TUG_ROLE_BACKBONE = 8,
  TUG_ROLE_SIDECHAIN = 16
};

/* Writes each atom's TUG_ROLE_ flags. */
tug_status tug_assign_roles(const tug_structure *structure, uint8_t *roles, tug_error *error);

#endif

/* As in VMD, a residue is protein or nucleic by its atoms' names, whatever it is called. */
#include "hook/molecule/array.h"
#include "hook/molecule/residues.h"

/* `names` is a list parted by blanks. */
static bool among(const char *name, const char *names) {
  size_t length = strlen(name);
  for (const char *at = names; length && (at = strstr(at, name)); at++)
    if ((at == names || at[-1] == ' ') && (at[length] == ' ' || at[length] == 0))
      return true;
  return false;
}

bool tug_is_water(const char *resname) {
  return among(resname, "TIP3 SOL HOH WAT H2O HH0 OHH OH2 TIP TIP2 TIP4 SPC "
                        "TIP5 SPCE SWM4 SWM6 OPC T3P T4P");
}

bool tug_is_ion(const char *resname) {
  return among(resname, TUG_ION_NAMES);
}

static bool is_hydrogen(const char *name) {
  return name[name[0] >= '0' && name[0] <= '9'] == 'H';
}

/* What a name is, before the residue is known. */
enum { PEPTIDE = 1, PEPTIDE_END, PHOSPHATE, PHOSPHATE_END };

static uint8_t backbone_kind(const char *name) {
  if (name[0] == 'H')
    return among(name, "H5T H3T") ? PHOSPHATE_END : 0;
  if (among(name, "CA C O N"))
    return PEPTIDE;
  if (among(name, "OT1 OT2 OXT O1 O2"))
    return PEPTIDE_END;
  return among(name, "P O1P O2P OP1 OP2 C3' C3* C4' C4* C5' C5* O3' O3* O5' O5*") ? PHOSPHATE : 0;
}

typedef struct tally {
  int32_t peptide, phosphate;
} tally;

/* Clears the ends that are not bonded to a backbone, and marks in `capped` the hydrogens that are.
 */
static void follow_bonds(const tug_structure *structure, uint8_t *kinds, bool *capped) {
  for (int64_t i = 0; i < 2 * structure->bond_count; i++) {
    int32_t atom = structure->bonds[i], partner = structure->bonds[i ^ 1];
    if ((kinds[atom] == PEPTIDE_END && kinds[partner] == PEPTIDE) ||
        (kinds[atom] == PHOSPHATE_END && kinds[partner] == PHOSPHATE))
      capped[atom] = true;
  }
  for (int32_t i = 0; i < structure->atom_count; i++)
    if (kinds[i] == PEPTIDE_END || kinds[i] == PHOSPHATE_END)
      kinds[i] = capped[i] ? kinds[i] - 1 : 0;
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    capped[structure->bonds[i]] |= kinds[structure->bonds[i ^ 1]] == PEPTIDE;
}

/* The same from names alone. */
static void follow_names(const tug_structure *structure, uint8_t *kinds, tally *tallies,
                         bool *capped) {
  for (int32_t i = 0; i < structure->atom_count; i++) {
    tallies[structure->residue[i]].peptide += kinds[i] == PEPTIDE;
    tallies[structure->residue[i]].phosphate += kinds[i] == PHOSPHATE;
  }
  for (int32_t i = 0; i < structure->atom_count; i++) {
    const tally *counts = &tallies[structure->residue[i]];
    if (kinds[i] == PEPTIDE_END)
      kinds[i] = counts->peptide >= 3 ? PEPTIDE : 0;
    else if (kinds[i] == PHOSPHATE_END)
      kinds[i] = counts->phosphate >= 3 ? PHOSPHATE : 0;
    capped[i] = counts->peptide >= 3 &&
                among(structure->atoms[i].name,
                      "H HN HA HA1 HA2 HA3 1HA 2HA H1 H2 H3 1H 2H 3H HT1 HT2 HT3 HN1 HN2 HXT");
  }
  memset(tallies, 0, (size_t)structure->residue_count * sizeof *tallies);
}

tug_status tug_assign_roles(const tug_structure *structure, uint8_t *roles, tug_error *error) {
  tally *tallies = calloc((size_t)structure->residue_count + 1, sizeof *tallies);
  bool *capped = calloc((size_t)structure->atom_count + 1, sizeof *capped);
  if (!tallies || !capped) {
    free(tallies);
    free(capped);
    return TUG_NO_MEMORY(error);
  }
  uint8_t *kinds = roles;
  for (int32_t i = 0; i < structure->atom_count; i++)
    kinds[i] = backbone_kind(structure->atoms[i].name);
  if (structure->has & TUG_HAS_BONDS)
    follow_bonds(structure, kinds, capped);
  else
    follow_names(structure, kinds, tallies, capped);
  for (int32_t i = 0; i < structure->atom_count; i++) {
    tallies[structure->residue[i]].peptide += kinds[i] == PEPTIDE;
    tallies[structure->residue[i]].phosphate += kinds[i] == PHOSPHATE;
  }
  for (int32_t i = 0; i < structure->atom_count; i++) {
    const tug_atom *atom = &structure->atoms[i];
    const tally *counts = &tallies[structure->residue[i]];
    /* One of glycine's two hydrogens is its side chain. */
    bool cap = capped[i] && is_hydrogen(atom->name) && strcmp(atom->name, "HA1") != 0;
    if (counts->peptide >= 4)
      roles[i] = TUG_ROLE_PROTEIN | (kinds[i] == PEPTIDE ? TUG_ROLE_BACKBONE
                                     : cap               ? 0
                                                         : TUG_ROLE_SIDECHAIN);
    else if (counts->phosphate >= 4)
      roles[i] = TUG_ROLE_NUCLEIC | (kinds[i] == PHOSPHATE ? TUG_ROLE_BACKBONE : 0);
    else
      roles[i] = tug_is_water(atom->resname) ? TUG_ROLE_WATER : 0;
  }
  free(tallies);
  free(capped);
  return TUG_OK;
}

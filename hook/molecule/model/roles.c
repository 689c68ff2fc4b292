/* As in VMD, a residue is protein or nucleic by its atoms' names, whatever it is called. */
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/residues.h"
#include "hook/molecule/model/sets.h"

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
                        "TIP5 SPCE SWM4 SWM6 OPC T3P T4P T5P HO4 HO5");
}

bool tug_is_ion(const char *resname) {
  return among(resname, TUG_ION_NAMES);
}

/* What a name says, before its residue is known. */
enum { PEPTIDE = 1, PEPTIDE_END, PHOSPHATE };

static uint8_t backbone_kind(const char *name) {
  if (name[0] == 'H')
    return 0;
  if (among(name, "CA C O N"))
    return PEPTIDE;
  if (among(name, "OT1 OT2 OXT O1 O2"))
    return PEPTIDE_END;
  return among(name, "P O1P O2P OP1 OP2 C3' C3* C4' C4* C5' C5* O3' O3* O5' O5*") ? PHOSPHATE : 0;
}

typedef struct tally {
  int32_t peptide, phosphate;
} tally;

/* A terminal oxygen is backbone if it is bonded to it or, without bonds, shares its residue. */
static void find_backbones(const tug_structure *structure, uint8_t *kinds, tally *tallies) {
  const int32_t *residue = structure->residue;
  bool bonded = structure->has & TUG_HAS_BONDS;
  for (int32_t i = 0; i < structure->atom_count; i++)
    kinds[i] = backbone_kind(structure->atoms[i].name);
  for (int64_t i = 0; bonded && i < 2 * structure->bond_count; i++)
    if (kinds[structure->bonds[i]] == PEPTIDE_END && kinds[structure->bonds[i ^ 1]] == PEPTIDE)
      kinds[structure->bonds[i]] = PEPTIDE;
  for (int32_t i = 0; i < structure->atom_count; i++) {
    tallies[residue[i]].peptide += kinds[i] == PEPTIDE;
    tallies[residue[i]].phosphate += kinds[i] == PHOSPHATE;
  }
  for (int32_t i = 0; !bonded && i < structure->atom_count; i++)
    if (kinds[i] == PEPTIDE_END && tallies[residue[i]].peptide >= 3) {
      kinds[i] = PEPTIDE;
      tallies[residue[i]].peptide++;
    }
}

/* Of the hydrogens on an alpha carbon, only glycine's first is a side chain. */
static bool is_alpha_hydrogen(const tug_structure *structure, int32_t id) {
  return among(structure->atoms[id].name, "HA HA2 HA3 2HA 3HA") &&
         !(id + 1 < structure->atom_count && among(structure->atoms[id + 1].name, "HA3 3HA"));
}

/* A side chain is what hangs on the alpha carbon, which leaves out amide hydrogens and caps. */
static void keep_side_chains(const tug_structure *structure, uint8_t *roles, int32_t *parent) {
  const int32_t *bonds = structure->bonds;
  tug_sets_separate(parent, structure->atom_count);
  for (int64_t i = 0; i < 2 * structure->bond_count; i += 2)
    if (roles[bonds[i]] == TUG_ROLE_PROTEIN && roles[bonds[i + 1]] == TUG_ROLE_PROTEIN &&
        structure->residue[bonds[i]] == structure->residue[bonds[i + 1]])
      tug_sets_unite(parent, bonds[i], bonds[i + 1]);
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    if (roles[bonds[i]] == TUG_ROLE_PROTEIN && roles[bonds[i ^ 1]] & TUG_ROLE_BACKBONE &&
        strcmp(structure->atoms[bonds[i ^ 1]].name, "CA") == 0 &&
        !is_alpha_hydrogen(structure, bonds[i]))
      roles[tug_sets_root(parent, bonds[i])] |= TUG_ROLE_SIDECHAIN;
  for (int32_t i = 0; i < structure->atom_count; i++)
    roles[i] = roles[tug_sets_root(parent, i)];
}

/* The same from names alone. */
static void name_side_chains(const tug_structure *structure, uint8_t *roles) {
  for (int32_t i = 0; i < structure->atom_count; i++) {
    const char *name = structure->atoms[i].name;
    if (roles[i] == TUG_ROLE_PROTEIN && !is_alpha_hydrogen(structure, i) &&
        !among(name, "H HN H1 H2 H3 1H 2H 3H HT1 HT2 HT3 HN1 HN2 HXT OC1 OC2 "
                     "CAY HY1 HY2 HY3 CY OY NT HNT CAT"))
      roles[i] |= TUG_ROLE_SIDECHAIN;
  }
}

tug_status tug_assign_roles(const tug_structure *structure, uint8_t *roles, tug_error *error) {
  tally *tallies = calloc((size_t)structure->residue_count + 1, sizeof *tallies);
  int32_t *parent = calloc((size_t)structure->atom_count + 1, sizeof *parent);
  if (!tallies || !parent) {
    free(tallies);
    free(parent);
    return TUG_NO_MEMORY(error);
  }
  uint8_t *kinds = roles;
  find_backbones(structure, kinds, tallies);
  for (int32_t i = 0; i < structure->atom_count; i++) {
    const tally *counts = &tallies[structure->residue[i]];
    if (counts->peptide >= 4)
      roles[i] = TUG_ROLE_PROTEIN | (kinds[i] == PEPTIDE ? TUG_ROLE_BACKBONE : 0);
    else if (counts->phosphate >= 4)
      roles[i] = TUG_ROLE_NUCLEIC | (kinds[i] == PHOSPHATE ? TUG_ROLE_BACKBONE : 0);
    else
      roles[i] = tug_is_water(structure->atoms[i].resname) ? TUG_ROLE_WATER : 0;
  }
  if (structure->has & TUG_HAS_BONDS)
    keep_side_chains(structure, roles, parent);
  else
    name_side_chains(structure, roles);
  free(tallies);
  free(parent);
  return TUG_OK;
}

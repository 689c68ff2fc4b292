/* Bonds from distances: two atoms are bonded if they are nearer than the sum of their covalent
 * radii and a tolerance, across the boundary too. */
#include "hook/base/log.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/builder.h"
#include "hook/molecule/model/elements.h"
#include "hook/molecule/model/neighbours.h"
#include "hook/molecule/model/residues.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#define TOLERANCE 0.45
#define CARBON_RADIUS 0.76

/* No real system has so many atoms within a bond's length of one. More means that the file's
 * coordinates are placeholders, such as all zeros. */
enum { MOST_CONTACTS_PER_ATOM = 64 };

typedef struct candidate {
  float radius;
  bool hydrogen, water;
  /* A hydrogen keeps only its best partner: the nearest, in its own residue if there is one. */
  int32_t partner;
  float rank;
} candidate;

typedef struct guesser {
  tug_builder builder;
  candidate *atoms;
  uint8_t *marks;
  tug_neighbours *search;
  int64_t contacts_left;
} guesser;

static tug_status consider(void *context, int32_t a, int32_t b, double squared, tug_error *error) {
  guesser *guess = context;
  const tug_structure *structure = guess->builder.structure;
  candidate *first = &guess->atoms[a], *second = &guess->atoms[b];
  double reach = first->radius + second->radius + TOLERANCE;
  if (squared >= reach * reach)
    return TUG_OK;
  if (--guess->contacts_left < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "atoms lie on top of each other, such as %d and %d: are the coordinates and "
                    "the cell in angstrom?",
                    a, b);
  bool together = structure->residue[a] == structure->residue[b];
  char place = structure->atoms[a].altloc, other_place = structure->atoms[b].altloc;
  if ((!together && (first->water || second->water)) ||
      (place && other_place && place != other_place))
    return TUG_OK;
  if (!first->hydrogen && !second->hydrogen)
    return tug_builder_add_bond(&guess->builder, a, b, error);
  if (first->hydrogen && second->hydrogen && !together)
    return TUG_OK;
  candidate *hydrogen = second->hydrogen ? second : first;
  float rank = (float)squared + (together ? 0.f : 100.f) +
               (first->hydrogen && second->hydrogen ? 50.f : 0.f);
  if (rank < hydrogen->rank) {
    hydrogen->rank = rank;
    hydrogen->partner = second->hydrogen ? a : b;
  }
  return TUG_OK;
}

/* Returns the longest bond that can occur. Sites are attached by tug_structure_index. */
static double describe(guesser *guess) {
  const tug_structure *structure = guess->builder.structure;
  float largest = 0, second = 0;
  for (int32_t i = 0; i < structure->atom_count; i++) {
    const tug_element *element = tug_element_of(structure, i);
    const char *resname = structure->atoms[i].resname;
    bool ion = tug_stands_alone(structure, i) && structure->has & TUG_HAS_NAMES &&
               (tug_is_ion(resname) || (element && strcasecmp(resname, element->symbol) == 0 &&
                                        (element->symbol[1] || element->mass > 35)));
    guess->marks[i] = !ion && !tug_is_site(structure, i);
    float radius = (float)(element ? element->radius : CARBON_RADIUS);
    guess->atoms[i] =
        (candidate){radius, element && element->mass < 3, tug_is_water(resname), -1, HUGE_VALF};
    if (guess->marks[i]) {
      second = fmaxf(second, fminf(radius, largest));
      largest = fmaxf(largest, radius);
    }
  }
  return largest + second + TOLERANCE;
}

static tug_status find_bonds(guesser *guess, const double *positions, const double cell[9],
                             tug_error *error) {
  tug_structure *structure = guess->builder.structure;
  size_t count = (size_t)structure->atom_count;
  guess->atoms = calloc(count + 1, sizeof *guess->atoms);
  guess->marks = calloc(count + 1, sizeof *guess->marks);
  if (!guess->atoms || !guess->marks)
    return TUG_NO_MEMORY(error);
  guess->contacts_left = MOST_CONTACTS_PER_ATOM * (int64_t)count;
  TUG_TRY(tug_neighbours_create(structure->atom_count, &guess->search, error));
  TUG_TRY(tug_neighbours_pairs(guess->search, positions, cell, describe(guess), guess->marks,
                               consider, guess, error));
  for (int32_t i = 0; i < structure->atom_count; i++)
    if (guess->atoms[i].partner >= 0)
      TUG_TRY(tug_builder_add_bond(&guess->builder, i, guess->atoms[i].partner, error));
  return TUG_OK;
}

/* Beads lie too far apart for any distance to bond them. A residue of which no two atoms were
 * bonded is taken for beads, if most are like it, and each is bonded to the one before it. `marks`
 * says which atoms could have had a bond. */
static tug_status chain_beads(guesser *guess, tug_error *error) {
  enum { SEVERAL = 1, BONDED = 2 };
  tug_structure *structure = guess->builder.structure;
  const int32_t *residue = structure->residue;
  uint8_t *kinds = calloc((size_t)structure->residue_count + 1, 1);
  if (!kinds)
    return TUG_NO_MEMORY(error);
  for (int32_t i = 1; i < structure->atom_count; i++)
    kinds[residue[i]] |= residue[i] == residue[i - 1] && guess->marks[i] && guess->marks[i - 1] &&
                         strcmp(structure->atoms[i].name, structure->atoms[i - 1].name) != 0;
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    kinds[residue[structure->bonds[i]]] |= BONDED;
  int64_t loose = 0, all = 0;
  for (int32_t r = 0; r < structure->residue_count; r++) {
    loose += kinds[r] == SEVERAL;
    all += kinds[r] & SEVERAL;
  }
  tug_status status = TUG_OK;
  for (int32_t i = 1; 2 * loose > all && i < structure->atom_count && status == TUG_OK; i++)
    if (residue[i] == residue[i - 1] && kinds[residue[i]] == SEVERAL)
      status = tug_builder_add_bond(&guess->builder, i - 1, i, error);
  if (2 * loose > all)
    tug_note("warning: the structure looks coarse-grained, and distances cannot bond beads. Each "
             "residue is taken for a molecule, as by --compound residue, and masses from names "
             "are wrong: give a PSF or TPR");
  free(kinds);
  return status;
}

tug_status tug_structure_need_bonds(tug_structure *structure, const double *positions,
                                    const double cell[9], tug_error *error) {
  if ((structure->has | structure->derived) & TUG_HAS_BONDS)
    return TUG_OK;
  if (!positions) {
    positions = structure->positions;
    cell = structure->cell;
  }
  if (!positions || !(structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES | TUG_HAS_ELEMENTS)))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the structure has no bonds, and no %s to derive them from",
                    positions ? "names" : "coordinates");
  if (!structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  int64_t given = structure->bond_count;
  guesser guess = {.builder = {.structure = structure, .bond_capacity = (size_t)given}};
  tug_status status = find_bonds(&guess, positions, cell, error);
  if (status == TUG_OK)
    status = chain_beads(&guess, error);
  tug_neighbours_destroy(guess.search);
  free(guess.atoms);
  free(guess.marks);
  if (status != TUG_OK) {
    structure->bond_count = given;
    tug_error_prefix(error, "deriving bonds from distances");
    return status;
  }
  tug_structure_sort_bonds(structure);
  structure->derived |= TUG_HAS_BONDS;
  TUG_TRY(tug_structure_index(structure, error));
  tug_note("the structure has %s: derived %" PRId64 " from distances",
           given ? "bonds for only some atoms" : "no bonds", structure->bond_count - given);
  return TUG_OK;
}

#include "hook/molecule/model/residues.h"

#include "hook/molecule/model/array.h"
#include "hook/molecule/model/builder.h"
#include "hook/molecule/model/elements.h"
#include "hook/molecule/model/sets.h"

#include <stdatomic.h>

static bool same_chain(const tug_atom *a, const tug_atom *b) {
  return strcmp(a->chain, b->chain) == 0 && strcmp(a->segname, b->segname) == 0;
}

bool tug_same_residue_label(const tug_atom *a, const tug_atom *b) {
  return a->resid == b->resid && a->insertion == b->insertion && same_chain(a, b);
}

bool tug_stands_alone(const tug_structure *structure, int32_t id) {
  const int32_t *residue = structure->residue;
  return (id == 0 || residue[id - 1] != residue[id]) &&
         (id + 1 == structure->atom_count || residue[id + 1] != residue[id]);
}

/* Consecutive small molecules may have the same residue number. A new one then shows only in that
 * the first atom's name comes again. But a ligand may call all its carbons C, so the rule is used
 * only for waters and ions, or where bonds can join the parts again. */
static bool starts_residue(const tug_structure *structure, const tug_atom *atom,
                           const tug_atom *first) {
  if (!tug_same_residue_label(atom, first) || strcmp(atom->resname, first->resname) != 0)
    return true;
  return strcmp(atom->name, first->name) == 0 && atom->altloc == first->altloc &&
         (structure->has & TUG_HAS_BONDS || tug_is_water(atom->resname) ||
          tug_is_ion(atom->resname));
}

static int compare_labels(const tug_atom *a, const tug_atom *b) {
  if (a->resid != b->resid)
    return a->resid < b->resid ? -1 : 1;
  int order = a->insertion - b->insertion;
  order = order ? order : strcmp(a->chain, b->chain);
  order = order ? order : strcmp(a->segname, b->segname);
  return order ? order : strcmp(a->resname, b->resname);
}

/* Adjacent atoms of one residue. */
typedef struct run {
  const tug_atom *first;
  int32_t count;
} run;

static int compare_runs(const void *left, const void *right) {
  const run *a = left, *b = right;
  int order = compare_labels(a->first, b->first);
  return order ? order : (a->first > b->first) - (a->first < b->first);
}

static bool share_a_name(const run *a, const run *b) {
  for (const tug_atom *x = a->first; x < a->first + a->count; x++)
    for (const tug_atom *y = b->first; y < b->first + b->count; y++)
      if (strcmp(x->name, y->name) == 0)
        return true;
  return false;
}

/* Tools that add hydrogens may list them after all the heavy atoms. Such a run belongs to the
 * earlier residue of its label. A run that repeats a name is another residue, whose number has come
 * round again, or whose chain has no name. */
static tug_status join_late_runs(tug_structure *structure, tug_error *error) {
  enum { LONGEST_RUN = 512 }; /* since names are compared in pairs */
  int32_t *parent = structure->residue;
  run *runs = NULL;
  size_t count = 0, capacity = 0;
  for (int32_t i = 0, end = 0; i < structure->atom_count; i = end) {
    for (end++; end < structure->atom_count && parent[end] == i;)
      end++;
    if (end - i > LONGEST_RUN || (end - i > 2 && tug_is_water(structure->atoms[i].resname)))
      continue;
    if (tug_reserve(&runs, &capacity, count + 1, sizeof *runs, error) != TUG_OK) {
      free(runs);
      return TUG_ERROR_RUNTIME;
    }
    runs[count++] = (run){&structure->atoms[i], end - i};
  }
  if (runs)
    qsort(runs, count, sizeof *runs, compare_runs);
  for (size_t i = 1, head = 0; i < count; i++)
    if (compare_labels(runs[head].first, runs[i].first) != 0 || share_a_name(&runs[head], &runs[i]))
      head = i;
    else
      tug_sets_unite(parent, (int32_t)(runs[head].first - structure->atoms),
                     (int32_t)(runs[i].first - structure->atoms));
  free(runs);
  return TUG_OK;
}

/* Atoms with one label are one residue if they are adjacent in the file, or bonded. */
static tug_status number_residues(tug_structure *structure, tug_error *error) {
  const tug_atom *atoms = structure->atoms;
  int32_t *parent = structure->residue;
  tug_sets_separate(parent, structure->atom_count);
  if (structure->has & TUG_HAS_NAMES) {
    for (int32_t i = 1; i < structure->atom_count; i++)
      if (!starts_residue(structure, &atoms[i], &atoms[parent[i - 1]]))
        parent[i] = parent[i - 1];
    if (!(structure->has & TUG_HAS_BONDS))
      TUG_TRY(join_late_runs(structure, error));
    for (int64_t i = 0; i < structure->bond_count; i++) {
      const int32_t *bond = structure->bonds + 2 * i;
      if (parent[bond[0]] != parent[bond[1]] &&
          tug_same_residue_label(&atoms[bond[0]], &atoms[bond[1]]))
        tug_sets_unite(parent, bond[0], bond[1]);
    }
  }
  structure->residue_count = tug_sets_number(parent, structure->atom_count);
  return TUG_OK;
}

/* Bonds each loose site to the last atom before it in its residue that is no hydrogen, or, if the
 * residue starts with sites, to the first atom after them. */
static tug_status attach_sites(tug_structure *structure, int32_t *bonded, tug_error *error) {
  memset(bonded, 0, (size_t)structure->atom_count * sizeof *bonded);
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    bonded[structure->bonds[i]] = 1;
  tug_builder builder = {.structure = structure, .bond_capacity = (size_t)structure->bond_count};
  for (int32_t i = 0, host = -1; i < structure->atom_count; i++) {
    bool hosted = host >= 0 && structure->residue[host] == structure->residue[i];
    if (tug_is_site(structure, i)) {
      if (hosted && !bonded[i])
        TUG_TRY(tug_builder_add_bond(&builder, host, i, error));
      continue;
    }
    for (int32_t site = i - 1;
         !hosted && site >= 0 && structure->residue[site] == structure->residue[i]; site--)
      if (!bonded[site])
        TUG_TRY(tug_builder_add_bond(&builder, site, i, error));
    host = hosted && structure->atoms[i].name[0] == 'H' ? host : i;
  }
  return TUG_OK;
}

tug_status tug_structure_index(tug_structure *structure, tug_error *error) {
  static _Atomic uint64_t revisions;
  int32_t count = structure->atom_count;
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    if (structure->bonds[i] < 0 || structure->bonds[i] >= count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "a bond names atom %d, but there are %d atoms",
                      structure->bonds[i], count);
  if (!structure->residue)
    structure->residue = calloc((size_t)count + 1, sizeof *structure->residue);
  if (!structure->fragment)
    structure->fragment = calloc((size_t)count + 1, sizeof *structure->fragment);
  if (!structure->residue || !structure->fragment)
    return TUG_NO_MEMORY(error);
  structure->revision = ++revisions;
  TUG_TRY(number_residues(structure, error));
  if ((structure->has | structure->derived) & TUG_HAS_BONDS)
    TUG_TRY(attach_sites(structure, structure->fragment, error));
  tug_sets_separate(structure->fragment, count);
  for (int64_t i = 0; i < structure->bond_count; i++)
    tug_sets_unite(structure->fragment, structure->bonds[2 * i], structure->bonds[2 * i + 1]);
  structure->fragment_count = tug_sets_number(structure->fragment, count);
  return TUG_OK;
}

void tug_number_chain_fragments(const tug_structure *structure, int32_t *numbers) {
  tug_sets_separate(numbers, structure->atom_count);
  for (int64_t i = 0; i < structure->bond_count; i++) {
    const int32_t *bond = structure->bonds + 2 * i;
    const tug_atom *a = &structure->atoms[bond[0]], *b = &structure->atoms[bond[1]];
    if (same_chain(a, b) && (strcmp(a->name, "SG") != 0 || strcmp(b->name, "SG") != 0))
      tug_sets_unite(numbers, bond[0], bond[1]);
  }
  tug_sets_number(numbers, structure->atom_count);
}

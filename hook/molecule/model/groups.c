/* Chooses the atoms that make groups whole. They travel with the groups at every step, so they are
 * kept few: a tree of bonds from each molecule's first atom, cut down to its useful branches. */
#include "hook/molecule/model/groups.h"

#include "hook/base/error.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this many atoms on the paths, only every third is kept. Three bonds are 4 A in an atomic
 * model and 14 A in a coarse one, which is less than half of any cell that holds so long a path. */
enum { MOST_UNTHINNED = 256, THINNED_BONDS = 3 };
/* A molecule that ends within this many bonds, such as water, is placed well by any of its atoms.
 */
enum { SMALL_MOLECULE_BONDS = 2 };

typedef struct visit {
  int32_t first_bond; /* in `neighbours`; the next atom's is the end */
  int32_t parent, depth, molecule;
  int32_t reach; /* 1 plus the bonds down to the farthest kept atom that has none between, or 0 */
  int32_t place; /* among the kept atoms: its own, or else that of the nearest above it */
  bool seen, needed, kept;
} visit;

typedef struct tree {
  visit *atoms;
  int32_t *neighbours, *order, count; /* `order` is breadth first, a molecule at a time */
} tree;

tug_status tug_groups_add(tug_groups *groups, int32_t *ids, int32_t count, tug_structure *structure,
                          tug_error *error) {
  tug_group *group = &groups->items[groups->count++];
  *group = (tug_group){.count = count, .ids = ids, .bonded_to = groups->count - 1};
  if (structure)
    TUG_TRY(tug_structure_need_masses(structure, error));
  group->fractions = calloc((size_t)count, sizeof(double));
  if (!group->fractions)
    return TUG_NO_MEMORY(error);
  for (int32_t j = 0; j < count; j++)
    group->mass += group->fractions[j] = structure ? structure->atoms[ids[j]].mass : 1;
  if (!(group->mass > 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the %d selected atoms have no mass", count);
  for (int32_t j = 0; j < count; j++)
    group->fractions[j] /= group->mass;
  return TUG_OK;
}

static void list_neighbours(tree *t, const tug_structure *structure, int64_t bond_count) {
  const int32_t *ends = structure->bonds;
  for (int64_t i = 0; i < 2 * bond_count; i++)
    t->atoms[ends[i]].first_bond++;
  for (int32_t id = 1; id <= structure->atom_count; id++)
    t->atoms[id].first_bond += t->atoms[id - 1].first_bond;
  for (int64_t i = 0; i < 2 * bond_count; i++)
    t->neighbours[--t->atoms[ends[i]].first_bond] = ends[i ^ 1];
}

/* Returns the atom that is the most bonds away from the root. */
static int32_t walk_molecule(tree *t, int32_t root, int32_t molecule) {
  int32_t next = t->count;
  t->order[t->count++] = root;
  t->atoms[root].seen = true;
  t->atoms[root].parent = -1;
  for (; next < t->count; next++) {
    visit *from = &t->atoms[t->order[next]];
    from->molecule = molecule;
    for (int32_t i = from->first_bond; i < from[1].first_bond; i++) {
      visit *to = &t->atoms[t->neighbours[i]];
      if (to->seen)
        continue;
      to->seen = true;
      to->parent = t->order[next];
      to->depth = from->depth + 1;
      t->order[t->count++] = t->neighbours[i];
    }
  }
  return t->order[t->count - 1];
}

static bool spans_molecules(const tug_groups *groups, const tug_structure *structure) {
  for (const tug_group *group = groups->items; group < groups->items + groups->count; group++)
    for (int32_t j = 1; j < group->count; j++)
      if (structure->fragment[group->ids[j]] != structure->fragment[group->ids[0]])
        return true;
  return false;
}

static void walk_groups(tree *t, tug_groups *groups, const tug_structure *structure) {
  bool several = groups->bonded && spans_molecules(groups, structure);
  int32_t molecules = 0;
  for (tug_group *group = groups->items; group < groups->items + groups->count; group++) {
    for (int32_t j = 0; j < group->count; j++) {
      visit *atom = &t->atoms[group->ids[j]];
      atom->needed = true;
      if (atom->seen)
        continue;
      visit *far_end = &t->atoms[walk_molecule(t, group->ids[j], molecules++)];
      far_end->needed |= several && far_end->depth > SMALL_MOLECULE_BONDS;
    }
    for (int g = group->bonded_to; g >= 0; g--)
      if (t->atoms[groups->items[g].ids[0]].molecule == t->atoms[group->ids[0]].molecule)
        group->bonded_to = g;
  }
}

/* Keeps the needed atoms, and enough others that no kept atom is more than `bonds` from the next
 * above it. Returns how many others that took. */
static int32_t keep_paths(tree *t, int32_t bonds) {
  int32_t added = 0;
  for (int32_t i = 0; i < t->count; i++)
    t->atoms[t->order[i]].reach = 0;
  for (int32_t i = t->count - 1; i >= 0; i--) {
    visit *atom = &t->atoms[t->order[i]];
    atom->kept = atom->needed || atom->reach > bonds;
    added += atom->kept && !atom->needed;
    int32_t reach = atom->kept ? 1 : atom->reach;
    if (reach && atom->parent >= 0 && t->atoms[atom->parent].reach <= reach)
      t->atoms[atom->parent].reach = reach + 1;
  }
  return added;
}

static tug_status take_atoms(tree *t, tug_groups *groups, tug_error *error) {
  int32_t kept = 0;
  for (int32_t i = 0; i < t->count; i++)
    kept += t->atoms[t->order[i]].kept;
  groups->atoms = calloc((size_t)kept + 1, sizeof *groups->atoms);
  if (!groups->atoms)
    return TUG_NO_MEMORY(error);
  for (int32_t i = 0; i < t->count; i++) {
    visit *atom = &t->atoms[t->order[i]];
    int32_t above = atom->parent < 0 ? -1 : t->atoms[atom->parent].place;
    atom->place = atom->kept ? groups->atom_count++ : above;
    if (atom->kept)
      groups->atoms[atom->place] =
          (tug_group_atom){t->order[i], groups->whole ? -1 : above, atom->molecule};
  }
  for (int g = 0; g < groups->count; g++) {
    groups->places[g] = calloc((size_t)groups->items[g].count, sizeof(int32_t));
    if (!groups->places[g])
      return TUG_NO_MEMORY(error);
    for (int32_t j = 0; j < groups->items[g].count; j++)
      groups->places[g][j] = t->atoms[groups->items[g].ids[j]].place;
  }
  return TUG_OK;
}

static tug_status take_rings(const tree *t, tug_groups *groups, const tug_structure *structure,
                             tug_error *error) {
  for (int filling = 0; filling < 2; filling++) {
    if (filling)
      groups->rings = calloc((size_t)groups->ring_count + 1, sizeof *groups->rings);
    if (filling && !groups->rings)
      return TUG_NO_MEMORY(error);
    groups->ring_count = 0;
    for (int64_t i = 0; i < structure->bond_count; i++) {
      int32_t a = structure->bonds[2 * i], b = structure->bonds[2 * i + 1];
      const visit *first = &t->atoms[a], *second = &t->atoms[b];
      if (!first->kept || !second->kept || first->parent == b || second->parent == a)
        continue;
      if (filling)
        memcpy(groups->rings[groups->ring_count], (int32_t[2]){first->place, second->place},
               sizeof *groups->rings);
      groups->ring_count++;
    }
  }
  return TUG_OK;
}

static tug_status choose_atoms(tree *t, tug_groups *groups, const tug_structure *structure,
                               tug_error *error) {
  walk_groups(t, groups, structure);
  if (keep_paths(t, groups->whole ? INT32_MAX : 1) > MOST_UNTHINNED)
    keep_paths(t, THINNED_BONDS);
  TUG_TRY(take_atoms(t, groups, error));
  return groups->bonded && !groups->whole ? take_rings(t, groups, structure, error) : TUG_OK;
}

tug_status tug_groups_complete(tug_groups *groups, const tug_structure *structure, bool whole,
                               tug_error *error) {
  groups->bonded = structure->has & TUG_HAS_BONDS;
  groups->whole = whole;
  int64_t bond_count = groups->bonded ? structure->bond_count : 0;
  if (bond_count > INT32_MAX / 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the structure has more than %d bonds", INT32_MAX / 2);
  tree t = {calloc((size_t)structure->atom_count + 1, sizeof(visit)),
            calloc(2 * (size_t)bond_count + 1, sizeof(int32_t)),
            calloc((size_t)structure->atom_count, sizeof(int32_t)), 0};
  tug_status status = t.atoms && t.neighbours && t.order ? TUG_OK : TUG_NO_MEMORY(error);
  if (status == TUG_OK) {
    list_neighbours(&t, structure, bond_count);
    status = choose_atoms(&t, groups, structure, error);
  }
  free(t.atoms);
  free(t.neighbours);
  free(t.order);
  return status;
}

void tug_groups_destroy(tug_groups *groups) {
  for (int g = 0; g < groups->count; g++) {
    free(groups->items[g].ids);
    free(groups->items[g].fractions);
    free(groups->places[g]);
  }
  free(groups->atoms);
  free(groups->rings);
}

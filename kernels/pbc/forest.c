#include "kernels/pbc/forest.h"

enum { UNREACHED = -1, NONE = -1 };

typedef struct builder {
  const tug_pbc_options *options;
  int32_t *leader; /* the lowest id in each atom's compound */
  int32_t *next;   /* the next higher id in it */
  size_t *neighbor_starts;
  int32_t *neighbors;
  bool *chosen, *kept;
  int32_t *parent, *starts, *walk, *atoms;
} builder;

static int32_t find_leader(int32_t *leader, int32_t id) {
  while (leader[id] != id)
    id = leader[id] = leader[leader[id]];
  return id;
}

static void unite(int32_t *leader, int32_t a, int32_t b) {
  a = find_leader(leader, a);
  b = find_leader(leader, b);
  leader[a > b ? a : b] = a > b ? b : a;
}

static void group_atoms(builder *b, tug_grouping grouping) {
  const tug_pbc_options *options = b->options;
  int32_t *last_with_number = b->walk; /* not yet in use */
  for (int32_t id = 0; id < options->atom_count; id++) {
    b->leader[id] = id;
    b->next[id] = last_with_number[id] = NONE;
  }
  for (int32_t id = 0; grouping.by_number && id < options->atom_count; id++) {
    int32_t *last = &last_with_number[options->compounds[id]];
    if (*last != NONE)
      unite(b->leader, *last, id);
    *last = id;
  }
  for (int64_t bond = 0; grouping.by_bonds && bond < options->bond_count; bond++)
    unite(b->leader, options->bonds[2 * bond], options->bonds[2 * bond + 1]);
  for (int32_t id = options->atom_count - 1; id >= 0; id--) {
    int32_t leader = b->leader[id] = find_leader(b->leader, id);
    if (leader != id) {
      b->next[id] = b->next[leader];
      b->next[leader] = id;
    }
  }
}

static void list_neighbors(builder *b) {
  const int32_t *ends = b->options->bonds;
  int64_t end_count = 2 * b->options->bond_count;
  for (int64_t end = 0; end < end_count; end++)
    b->neighbor_starts[ends[end]]++;
  for (int32_t id = 0; id < b->options->atom_count; id++)
    b->neighbor_starts[id + 1] += b->neighbor_starts[id];
  for (int64_t end = end_count - 1; end >= 0; end--)
    b->neighbors[--b->neighbor_starts[ends[end]]] = ends[end ^ 1];
}

/* Breadth first, so that a molecule bonded to its own image is cut far from its root and stays
 * about one cell wide. Returns the walk's new end. */
static int32_t reach(builder *b, int32_t first, int32_t parent, int32_t end) {
  b->parent[first] = parent;
  b->walk[end++] = first;
  for (int32_t place = end - 1; place < end; place++) {
    int32_t id = b->walk[place];
    for (size_t k = b->neighbor_starts[id]; k < b->neighbor_starts[id + 1]; k++) {
      int32_t neighbor = b->neighbors[k];
      if (b->parent[neighbor] == UNREACHED && b->leader[neighbor] == b->leader[id]) {
        b->parent[neighbor] = id;
        b->walk[end++] = neighbor;
      }
    }
  }
  return end;
}

/* Returns where the next tree starts. */
static int32_t add_tree(builder *b, int32_t root, int32_t start) {
  int32_t end = reach(b, root, root, start);
  for (int32_t before = root, id = b->next[root]; id != NONE; before = id, id = b->next[id])
    if (b->parent[id] == UNREACHED)
      end = reach(b, id, before, end);

  for (int32_t place = end - 1; place >= start; place--) {
    int32_t id = b->walk[place];
    if (b->chosen[id] || b->kept[id])
      b->kept[id] = b->kept[b->parent[id]] = true;
  }
  int32_t kept_end = start;
  for (int32_t place = start; place < end; place++)
    if (b->kept[b->walk[place]])
      b->walk[kept_end++] = b->walk[place];

  b->atoms[start++] = root;
  for (int32_t id = b->leader[root]; id != NONE; id = b->next[id])
    if (b->kept[id] && id != root)
      b->atoms[start++] = id;
  return kept_end;
}

tug_status tug_forest_build(const tug_pbc_options *options, tug_grouping grouping,
                            const int32_t *ids, int32_t id_count, tug_pbc_memory *scratch,
                            tug_forest *forest) {
  size_t count = (size_t)options->atom_count;
  builder b = {.options = options};
  int32_t **by_atom[] = {&b.leader, &b.next, &b.parent, &b.starts, &b.walk, &b.atoms};
  for (size_t i = 0; i < sizeof by_atom / sizeof *by_atom; i++)
    *by_atom[i] = TUG_PBC_ZEROS(scratch, count + 1, int32_t);
  b.chosen = TUG_PBC_ZEROS(scratch, count, bool);
  b.kept = TUG_PBC_ZEROS(scratch, count, bool);
  b.neighbor_starts = TUG_PBC_ZEROS(scratch, count + 1, size_t);
  b.neighbors = TUG_PBC_ZEROS(scratch, 2 * (size_t)options->bond_count, int32_t);
  TUG_TRY(scratch->status);

  for (int32_t id = 0; id < options->atom_count; id++) {
    b.chosen[id] = !ids;
    b.parent[id] = UNREACHED;
  }
  for (int32_t i = 0; ids && i < id_count; i++)
    b.chosen[ids[i]] = true;
  group_atoms(&b, grouping);
  if (grouping.by_number || grouping.by_bonds)
    list_neighbors(&b);
  int32_t tree = 0;
  for (int32_t id = 0; id < options->atom_count; id++)
    if (b.chosen[id] && b.parent[id] == UNREACHED) {
      b.starts[tree + 1] = add_tree(&b, id, b.starts[tree]);
      tree++;
    }
  *forest = (tug_forest){tree, b.chosen, b.starts, b.walk, b.atoms, b.parent};
  return TUG_OK;
}

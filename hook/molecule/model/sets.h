/* Disjoint sets of atoms, as a forest of parents in which each root is its set's lowest id. */
#ifndef TUG_MOLECULE_MODEL_SETS_H
#define TUG_MOLECULE_MODEL_SETS_H

#include <stdint.h>

static inline int32_t tug_sets_root(int32_t *parent, int32_t id) {
  while (parent[id] != id)
    id = parent[id] = parent[parent[id]];
  return id;
}

static inline void tug_sets_unite(int32_t *parent, int32_t a, int32_t b) {
  a = tug_sets_root(parent, a);
  b = tug_sets_root(parent, b);
  parent[a < b ? b : a] = a < b ? a : b;
}

static inline void tug_sets_separate(int32_t *parent, int32_t count) {
  for (int32_t i = 0; i < count; i++)
    parent[i] = i;
}

/* Turns parents into set numbers, in place: a parent precedes its children. */
static inline int32_t tug_sets_number(int32_t *parent, int32_t count) {
  int32_t sets = 0;
  for (int32_t i = 0; i < count; i++)
    parent[i] = parent[i] == i ? sets++ : parent[parent[i]];
  return sets;
}

#endif

/* Making compounds whole along a spanning tree of their bonds, and moving them as one.
 *
 * An atom's images are the sum of the bonds' images on the way from the tree's root. Small
 * compounds are packed into tiles, which are read once into fast memory, where one thread walks
 * each tree. Large ones share one tour that goes down and up every bond, so that a running sum over
 * it gives every atom's images, whatever the depth of the tree. */
#ifndef TUG_MATH_COMPOUNDS_H
#define TUG_MATH_COMPOUNDS_H

#include "kernels/math/placing.h"

enum { TUG_SMALL_COMPOUND = 256 }; /* the most atoms that a link can name */
#ifndef TUG_TILE_ATOMS
#define TUG_TILE_ATOMS 384
#endif

/* A small compound has one link for each atom, parents before children, counting atoms from its
 * root. The root needs none, so the first link's `child` is the last atom. */
typedef union tug_link {
  struct {
    uint8_t child, parent;
  } atoms;
  uint16_t aligned; /* so that a link is one load */
} tug_link;

typedef struct tug_tile {
  int32_t first_entry, first_compound;
  int32_t first_id; /* if the ids follow on from it and all may move; otherwise -1 */
  int16_t entry_count, compound_count;
} tug_tile;

/* One bond of the tour, by atom id. On the way back up, `child` is complemented. */
typedef struct tug_leg {
  int32_t parent, child;
} tug_leg;

/* Unsigned, so that sums of nonsense wrap around. */
typedef struct tug_images {
  uint32_t n[3];
} tug_images;

/* In `ids`, an atom that only lies on the way to others, and never moves, is complemented.
 * `weights` are the shares of their compound's mass. A compound's first entry is its root. */
typedef struct tug_small_compounds {
  int32_t count, tile_count;
  const tug_tile *tiles;
  const uint16_t *starts; /* of each compound, within its tile */
  const int32_t *ids;
  const float *weights;
  const tug_link *links;
} tug_small_compounds;

typedef struct tug_large_compounds {
  int32_t count, entry_count;
  int32_t first_point;   /* they are numbered after the small ones */
  const int32_t *starts; /* count + 1 entries; a compound's legs start at twice that */
  const int32_t *ids, *owners;
  const int32_t *arrivals; /* the leg that leads down to each entry */
  const float *weights;
  const tug_leg *legs;
  /* Scratch. `sums` is zero between passes. */
  tug_images *images; /* after each leg */
  int64_t *sums;      /* 3 for each compound */
  tug_placement *placements;
  void *scan_memory;
  size_t scan_bytes;
} tug_large_compounds;

/* Atoms that are each on their own. */
typedef struct tug_atom_list {
  int32_t count;
  int32_t first_id; /* the ids follow on from it if `ids` is NULL */
  const int32_t *ids;
} tug_atom_list;

/* Either `atoms` or the compounds are empty. */
typedef struct tug_layout {
  tug_atom_list atoms;
  tug_small_compounds small;
  tug_large_compounds large;
} tug_layout;

typedef struct tug_tile_data {
  double x[3][TUG_TILE_ATOMS];
  int32_t n[3][TUG_TILE_ATOMS];
  float weights[TUG_TILE_ATOMS];
  tug_link links[TUG_TILE_ATOMS];
} tug_tile_data;

TUG_INLINE int32_t tug_plain_id(int32_t id) {
  return id < 0 ? ~id : id;
}

TUG_INLINE int32_t tug_list_id(const tug_atom_list *list, int32_t index) {
  return list->ids ? list->ids[index] : list->first_id + index;
}

TUG_INLINE int32_t tug_images_sum(int32_t images, double more) {
  return (int32_t)((uint32_t)images + (uint32_t)(int64_t)more);
}

/* Fills in the images of the compound at `start`, and gives its mass centre if `weigh`. */
TUG_INLINE void tug_tile_join(const tug_lattice *lattice, bool weigh, int start,
                              tug_tile_data *tile, double p[3]) {
  double root[3], spread[3] = {0, 0, 0}, mean_images[3] = {0, 0, 0};
  for (int c = 0; c < 3; c++) {
    root[c] = tile->x[c][start];
    tile->n[c][start] = 0;
  }
  bool split = false;
  for (int k = start + 1, last = start + tile->links[start].atoms.child; k <= last; k++) {
    tug_link link = tile->links[k];
    int child = start + link.atoms.child, parent = start + link.atoms.parent;
    double weight = weigh ? tile->weights[child] : 0, bond[3], n[3];
    for (int c = 0; c < 3; c++) {
      bond[c] = tile->x[c][child] - tile->x[c][parent];
      spread[c] = fma(weight, tile->x[c][child] - root[c], spread[c]);
    }
    split |= !(tug_fused_dot(bond, bond) < lattice->inner_radius2);
    if (!split) {
      tile->n[0][child] = tile->n[1][child] = tile->n[2][child] = 0;
      continue;
    }
    tug_lattice_nearest(lattice, bond, n);
    for (int c = 0; c < 3; c++) {
      tile->n[c][child] = tug_images_sum(tile->n[c][parent], n[c]);
      mean_images[c] = fma(weight, (double)tile->n[c][child], mean_images[c]);
    }
  }
  if (split && weigh)
    tug_images_add(&lattice->cell, mean_images, spread);
  for (int c = 0; c < 3; c++)
    p[c] = root[c] + spread[c];
}

/* Leaves the compound's atoms in the tile as tug_pass_store wants them. */
TUG_INLINE void tug_tile_place(const tug_pass *pass, tug_action action, const double center[3],
                               int32_t point, int start, tug_tile_data *tile) {
  double p[3];
  tug_tile_join(&pass->lattice, action != TUG_STAY, start, tile, p);
  if (action == TUG_STAY)
    return;
  tug_placement placement;
  tug_placement_recall(pass, action, false, point, &placement);
  tug_placement_choose(pass, action, center, p, &placement);
  tug_placement_remember(pass, action, false, point, &placement);
  if (action == TUG_MEASURE)
    return;
  for (int k = start, last = start + tile->links[start].atoms.child; k <= last; k++)
    for (int c = 0; c < 3; c++) {
      tile->n[c][k] = tug_images_sum(tile->n[c][k], placement.n[c]);
      if (pass->translates)
        tile->x[c][k] += placement.offset[c];
    }
}

TUG_INLINE void tug_tile_store(const tug_pass *pass, bool single, const tug_tile_data *tile, int k,
                               int32_t slot) {
  double x[3], n[3];
  for (int c = 0; c < 3; c++) {
    x[c] = tile->x[c][k];
    n[c] = tile->n[c][k];
  }
  tug_pass_store(pass, single, slot, x, n);
}

TUG_INLINE tug_images tug_leg_images(const tug_pass *pass, bool single, tug_leg leg) {
  double bond[3], from[3], n[3];
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, tug_plain_id(leg.child)), bond);
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, leg.parent), from);
  for (int c = 0; c < 3; c++)
    bond[c] -= from[c];
  tug_lattice_nearest(&pass->lattice, bond, n);
  tug_images images;
  for (int c = 0; c < 3; c++)
    images.n[c] = (uint32_t)tug_images_sum(0, leg.child < 0 ? -n[c] : n[c]);
  return images;
}

/* An entry's position as it is, and the images that join it to its root. Returns its slot. */
TUG_INLINE int32_t tug_large_load(const tug_pass *pass, bool single,
                                  const tug_large_compounds *large, int32_t entry, double x[3],
                                  double n[3]) {
  int32_t slot = tug_pass_slot(pass, tug_plain_id(large->ids[entry]));
  tug_slot_load(&pass->positions, single, slot, x);
  for (int c = 0; c < 3; c++)
    n[c] = (int32_t)large->images[large->arrivals[entry]].n[c];
  return slot;
}

TUG_INLINE void tug_large_root(const tug_pass *pass, bool single, const tug_large_compounds *large,
                               int32_t compound, double root[3]) {
  int32_t id = large->ids[large->starts[compound]];
  tug_slot_load(&pass->positions, single, tug_pass_slot(pass, id), root);
}

/* Adds an entry's share of the mass centre, measured from the root. */
TUG_INLINE void tug_large_weigh(const tug_pass *pass, bool single, const tug_large_compounds *large,
                                int32_t entry, const double root[3], int64_t sum[3]) {
  double x[3], n[3];
  tug_large_load(pass, single, large, entry, x, n);
  tug_images_add(&pass->lattice.cell, n, x);
  for (int c = 0; c < 3; c++)
    sum[c] += tug_fixed_term(large->weights[entry], x[c] - root[c]);
}

TUG_INLINE void tug_large_place(const tug_pass *pass, bool single, const tug_large_compounds *large,
                                int32_t compound) {
  double p[3], center[3];
  tug_pass_center(pass, center);
  tug_large_root(pass, single, large, compound, p);
  for (int c = 0; c < 3; c++) {
    p[c] += tug_fixed_value(large->sums[3 * compound + c]);
    large->sums[3 * compound + c] = 0;
  }
  tug_placement placement;
  tug_placement_recall(pass, pass->action, false, large->first_point + compound, &placement);
  tug_placement_choose(pass, pass->action, center, p, &placement);
  tug_placement_remember(pass, pass->action, false, large->first_point + compound, &placement);
  large->placements[compound] = placement;
}

TUG_INLINE void tug_large_move(const tug_pass *pass, bool single, const tug_large_compounds *large,
                               int32_t entry) {
  if (large->ids[entry] < 0)
    return;
  double x[3], n[3];
  int32_t slot = tug_large_load(pass, single, large, entry, x, n);
  if (pass->action != TUG_STAY) {
    const tug_placement *placement = &large->placements[large->owners[entry]];
    for (int c = 0; c < 3; c++)
      n[c] += placement->n[c];
    tug_placement_translate(pass, placement, x);
  }
  tug_pass_store(pass, single, slot, x, n);
}

#endif

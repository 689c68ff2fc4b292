/* Making compounds whole along a spanning tree of their bonds, and moving them as one.
 *
 * An atom's images are the sum of the bonds' images on the way from the tree's root. Small
 * compounds are packed into tiles, which are read once into fast memory and walked there. Large
 * ones are cut into tiles, and share one Euler tour that goes down and up every bond, so that a
 * running sum over it gives every atom's images, whatever the depth of the tree. */
#ifndef TUG_KERNELS_PBC_MATH_COMPOUNDS_H
#define TUG_KERNELS_PBC_MATH_COMPOUNDS_H

#include "kernels/pbc/math/placing.h"

enum {
  TUG_TILE_ATOMS = 384,
  TUG_SMALL_COMPOUND = TUG_TILE_ATOMS / 2, /* with one to a tile, a GPU would be half idle */
  TUG_LONE_TILE_ATOMS = 768                /* a large compound of up to so many is one tile */
};

/* A small compound has one edge for each atom, parents before children. Atoms and edges count from
 * the compound's root. The root needs no edge, so the first one's `atom` is the last atom. */
typedef union tug_tree_edge {
  struct {
    uint8_t atom, parent_edge;
  } to;
  uint16_t aligned; /* so that an edge is one load */
} tug_tree_edge;

typedef struct tug_tile {
  int32_t first_entry, first_compound;
  int32_t first_id; /* if the ids follow on from it and all may move; otherwise -1 */
  int16_t entry_count, compound_count;
} tug_tile;

/* One arc of the Euler tour: a bond, by atom ids. On the way back up, `child` is complemented. */
typedef struct tug_arc {
  int32_t parent, child;
} tug_arc;

/* n[0] + 2^21 n[1] + 2^42 n[2], so that one integer addition adds all three. It is exact while no
 * atom lies a million cells from its root. */
typedef uint64_t tug_packed_images;

/* In `ids`, an atom that only lies on the way to others, and never moves, is complemented.
 * `weights` are mass fractions within the compound. A compound's first entry is its root. */
typedef struct tug_small_compounds {
  int32_t count, tile_count;
  const tug_tile *tiles;
  const uint16_t *starts; /* of each compound, within its tile */
  const int32_t *ids;
  const float *weights;
  const tug_tree_edge *edges;
} tug_small_compounds;

/* A large compound's sums are its moment, and the number of its bonds that cross the boundary. */
enum { TUG_BROKEN_BONDS = 3, TUG_LARGE_SUMS };

typedef struct tug_large_move {
  tug_placement placement;
  bool broken;
} tug_large_move;

typedef struct tug_large_compounds {
  int32_t count, entry_count;
  /* The tiles of the compounds that have several, and after them those that are each a compound. */
  int32_t tile_count, lone_tile_count;
  int32_t tile_bits;     /* the former have 2^tile_bits entries, but for each compound's last */
  int32_t first_point;   /* they are numbered after the small ones */
  const int32_t *starts; /* count + 1 entries; a compound's arcs start at twice that */
  const tug_tile *tiles;
  const int32_t *ids, *parents;
  const int32_t *arrivals; /* the arc that leads down to each entry */
  const float *weights;    /* of each entry together with all that hang from it */
  const tug_arc *arcs;
  /* Scratch, of which the CPU needs only the first. `sums` is zero between passes. */
  tug_packed_images *images; /* after each arc; on a GPU, counted from the start of its tile */
  tug_packed_images *tile_images;
  int64_t (*sums)[TUG_LARGE_SUMS];
  tug_large_move *moves;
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
  tug_tree_edge edges[TUG_TILE_ATOMS];
} tug_tile_data;

TUG_INLINE int32_t tug_plain_id(int32_t id) {
  return id < 0 ? ~id : id;
}

TUG_INLINE int32_t tug_list_id(const tug_atom_list *list, int32_t index) {
  return list->ids ? list->ids[index] : list->first_id + index;
}

/* Converts an image count to an integer. Positions that have blown up give counts that do not fit,
 * and these wrap around instead of being undefined. */
TUG_INLINE int32_t tug_images_whole(double n) {
  return (int32_t)(uint32_t)(int64_t)n;
}

TUG_INLINE int32_t tug_images_sum(int32_t a, int32_t b) {
  return (int32_t)((uint32_t)a + (uint32_t)b);
}

/* Adds a joined atom's term of its compound's centre of mass, measured from the root. */
TUG_INLINE void tug_moment_add(double weight, const double x[3], const double root[3],
                               int64_t moment[3]) {
  for (int c = 0; c < 3; c++)
    moment[c] += tug_fixed_term(weight, x[c] - root[c]);
}

/* Turns the root's position into the centre of mass. */
TUG_INLINE void tug_moment_center(const int64_t moment[3], double p[3]) {
  for (int c = 0; c < 3; c++)
    p[c] += tug_fixed_value(moment[c]);
}

/* Below, `start` is a compound's first place in the tile, and `edge` counts from it. */
TUG_INLINE int tug_tile_size(const tug_tile_data *tile, int start) {
  return tile->edges[start].to.atom + 1;
}

TUG_INLINE int tug_tile_atom(const tug_tile_data *tile, int start, int edge) {
  return edge ? start + tile->edges[start + edge].to.atom : start;
}

/* Reads the root, and gives it no images. */
TUG_INLINE void tug_tile_root(tug_tile_data *tile, int start, double root[3]) {
  for (int c = 0; c < 3; c++) {
    root[c] = tile->x[c][start];
    tile->n[c][start] = 0;
  }
}

/* The images that bring `child` next to where `parent` now is. */
TUG_INLINE void tug_tile_bond(const tug_lattice *lattice, const tug_tile_data *tile, int child,
                              int parent, int32_t images[3]) {
  double bond[3], n[3];
  for (int c = 0; c < 3; c++) {
    bond[c] = tile->x[c][child] - tile->x[c][parent];
    images[c] = 0;
  }
  if (tug_lattice_nearest(lattice, bond, n))
    for (int c = 0; c < 3; c++)
      images[c] = tug_images_whole(n[c]);
}

/* Adds the term of the moment of an atom that `images` join to the root. */
TUG_INLINE void tug_tile_weigh(const tug_lattice *lattice, const tug_tile_data *tile, int atom,
                               const int32_t images[3], const double root[3], int64_t moment[3]) {
  double x[3] = {tile->x[0][atom], tile->x[1][atom], tile->x[2][atom]};
  if (images[0] | images[1] | images[2]) {
    double n[3] = {(double)images[0], (double)images[1], (double)images[2]};
    tug_images_add(&lattice->cell, n, x);
  }
  tug_moment_add(tile->weights[atom], x, root, moment);
}

/* Leaves a joined atom as tug_pass_store wants it. */
TUG_INLINE void tug_tile_move(const tug_pass *pass, const tug_placement *placement,
                              tug_tile_data *tile, int atom) {
  for (int c = 0; c < 3; c++) {
    tile->n[c][atom] = tug_images_sum(tile->n[c][atom], tug_images_whole(placement->n[c]));
    if (pass->translates)
      tile->x[c][atom] += placement->offset[c];
  }
}

/* Joins a compound edge by edge, and gives its centre of mass if `weigh`. */
TUG_INLINE void tug_tile_join(const tug_lattice *lattice, bool weigh, int start,
                              tug_tile_data *tile, double p[3]) {
  const int size = tug_tile_size(tile, start);
  int64_t moment[3] = {0, 0, 0};
  tug_tile_root(tile, start, p);
  for (int edge = 1; edge < size; edge++) {
    int child = tug_tile_atom(tile, start, edge);
    int parent = tug_tile_atom(tile, start, tile->edges[start + edge].to.parent_edge);
    int32_t images[3];
    tug_tile_bond(lattice, tile, child, parent, images);
    for (int c = 0; c < 3; c++)
      tile->n[c][child] = images[c] = tug_images_sum(images[c], tile->n[c][parent]);
    if (weigh)
      tug_tile_weigh(lattice, tile, child, images, p, moment);
  }
  tug_moment_center(moment, p);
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

#endif

#include "kernels/pbc/layout.h"

static int32_t tree_size(const tug_forest *forest, int32_t tree) {
  return forest->starts[tree + 1] - forest->starts[tree];
}

static bool is_small(const tug_forest *forest, int32_t tree) {
  return tree_size(forest, tree) <= TUG_SMALL_COMPOUND;
}

/* With NULL `masses`, each chosen atom weighs 1. */
static double atom_mass(const tug_forest *forest, const double *masses, int32_t id) {
  return !forest->chosen[id] ? 0 : masses ? masses[id] : 1;
}

/* Of the trees from `first` up to `end`. */
static double total_mass(const tug_forest *forest, const double *masses, int32_t first,
                         int32_t end) {
  double total = 0;
  for (int32_t place = forest->starts[first]; place < forest->starts[end]; place++)
    total += atom_mass(forest, masses, forest->atoms[place]);
  return total;
}

/* Writes a tree's entries with their fractions of its mass, and notes each atom's place among them.
 */
static void list_entries(const tug_forest *forest, const double *masses, int32_t tree, int32_t *ids,
                         double *fractions, int32_t *place_of) {
  if (total_mass(forest, masses, tree, tree + 1) == 0)
    masses = NULL;
  double total = total_mass(forest, masses, tree, tree + 1);
  for (int32_t k = 0; k < tree_size(forest, tree); k++) {
    int32_t id = forest->atoms[forest->starts[tree] + k];
    ids[k] = forest->chosen[id] ? id : ~id;
    fractions[k] = atom_mass(forest, masses, id) / total;
    place_of[id] = k;
  }
}

static bool follow_on(const int32_t *ids, int32_t count) {
  for (int32_t k = 1; k < count; k++)
    if (ids[k] != ids[0] + k)
      return false;
  return true;
}

tug_atom_list tug_atom_list_make(const int32_t *ids, int32_t count, tug_pbc_memory *kept) {
  if (follow_on(ids, count))
    return (tug_atom_list){.count = count, .first_id = count ? ids[0] : 0};
  return (tug_atom_list){.count = count, .ids = TUG_PBC_COPY(kept, ids, count)};
}

static const tug_tile *keep_tiles(tug_tile *tiles, int32_t count, const int32_t *ids,
                                  tug_pbc_memory *kept) {
  for (tug_tile *tile = tiles; tile < tiles + count; tile++)
    tile->first_id =
        follow_on(ids + tile->first_entry, tile->entry_count) ? ids[tile->first_entry] : -1;
  return TUG_PBC_COPY(kept, tiles, count);
}

static void list_edges(const tug_forest *forest, int32_t tree, const int32_t *place_of,
                       tug_tree_edge *edges) {
  const int32_t *walk = forest->walk + forest->starts[tree];
  uint8_t edge_of[TUG_SMALL_COMPOUND] = {0};
  edges[0].to.atom = (uint8_t)(tree_size(forest, tree) - 1);
  for (int32_t k = 1; k < tree_size(forest, tree); k++) {
    edge_of[place_of[walk[k]]] = (uint8_t)k;
    edges[k].to.atom = (uint8_t)place_of[walk[k]];
    edges[k].to.parent_edge = edge_of[place_of[forest->parent[walk[k]]]];
  }
}

static tug_status pack_small(const tug_forest *forest, const double *masses, int32_t entry_count,
                             int32_t *place_of, tug_pbc_memory *scratch, tug_pbc_memory *kept,
                             tug_small_compounds *small) {
  /* A tile is closed only when the next compound does not fit, so any two in a row hold more than
   * TUG_TILE_ATOMS entries. That bounds their number. */
  tug_tile *tiles = TUG_PBC_ZEROS(scratch, 2 * (entry_count / TUG_TILE_ATOMS) + 2, tug_tile);
  uint16_t *starts = TUG_PBC_ZEROS(scratch, small->count, uint16_t);
  int32_t *ids = TUG_PBC_ZEROS(scratch, entry_count, int32_t);
  float *weights = TUG_PBC_ZEROS(scratch, entry_count, float);
  tug_tree_edge *edges = TUG_PBC_ZEROS(scratch, entry_count, tug_tree_edge);
  TUG_TRY(scratch->status);

  tug_tile *tile = tiles;
  for (int32_t tree = 0, compound = 0, entry = 0; tree < forest->tree_count; tree++) {
    if (!is_small(forest, tree))
      continue;
    int32_t size = tree_size(forest, tree);
    if (tile->entry_count + size > TUG_TILE_ATOMS)
      *++tile = (tug_tile){.first_entry = entry, .first_compound = compound};
    double fractions[TUG_SMALL_COMPOUND];
    list_entries(forest, masses, tree, ids + entry, fractions, place_of);
    for (int32_t k = 0; k < size; k++)
      weights[entry + k] = (float)fractions[k];
    list_edges(forest, tree, place_of, edges + entry);
    starts[compound++] = (uint16_t)tile->entry_count;
    tile->entry_count = (int16_t)(tile->entry_count + size);
    tile->compound_count++;
    entry += size;
  }
  small->tile_count = (int32_t)(tile - tiles) + 1;
  small->tiles = keep_tiles(tiles, small->tile_count, ids, kept);
  small->starts = TUG_PBC_COPY(kept, starts, small->count);
  small->ids = TUG_PBC_COPY(kept, ids, entry_count);
  small->weights = TUG_PBC_COPY(kept, weights, entry_count);
  small->edges = TUG_PBC_COPY(kept, edges, entry_count);
  return kept->status;
}

/* Lists a tree's Euler tour. A subtree of m atoms takes 2m arcs in a row: down to its top atom,
 * through that atom's subtrees, and up again. The root's two arcs lead from itself to itself.
 * `arrivals` and `room` are the tree's own parts of those arrays. */
static void list_euler_tour(const tug_forest *forest, int32_t tree, const int32_t *place_of,
                            int32_t first_arc, int32_t *arrivals, int32_t *room, tug_arc *arcs) {
  const int32_t *walk = forest->walk + forest->starts[tree];
  for (int32_t k = tree_size(forest, tree) - 1; k >= 0; k--) {
    room[place_of[walk[k]]] += 2;
    if (k)
      room[place_of[forest->parent[walk[k]]]] += room[place_of[walk[k]]];
  }
  /* Once an atom is placed, its `room` turns from its subtree's arcs into its next free arc. */
  for (int32_t k = 0; k < tree_size(forest, tree); k++) {
    int32_t id = walk[k], parent = forest->parent[id], place = place_of[id], span = room[place];
    int32_t down = k ? room[place_of[parent]] : first_arc;
    room[place_of[parent]] += span;
    room[place] = down + 1;
    arrivals[place] = down;
    arcs[down] = (tug_arc){parent, id};
    arcs[down + span - 1] = (tug_arc){parent, ~id};
  }
}

/* Lists each entry's parent, and the fraction of the mass that lies beyond the bond to it. */
static void list_bonds(const tug_forest *forest, int32_t tree, const int32_t *place_of,
                       double *fractions, int32_t *parents, float *weights) {
  const int32_t *walk = forest->walk + forest->starts[tree];
  for (int32_t k = tree_size(forest, tree) - 1; k >= 0; k--) {
    int32_t place = place_of[walk[k]];
    parents[place] = forest->parent[walk[k]];
    weights[place] = (float)fractions[place];
    fractions[place_of[parents[place]]] += fractions[place];
  }
}

/* Lists the tiles of the compounds that fit into one, or of those that do not, and counts them. */
static int32_t cut_into_tiles(const tug_large_compounds *large, const int32_t *starts, bool lone,
                              tug_tile *tiles) {
  const int32_t most = lone ? TUG_LONE_TILE_ATOMS : 1 << large->tile_bits;
  int32_t used = 0;
  for (int32_t compound = 0; compound < large->count; compound++) {
    int32_t entry = starts[compound], end = starts[compound + 1];
    for (bool wanted = (end - entry <= TUG_LONE_TILE_ATOMS) == lone; wanted && entry < end;
         entry += most)
      tiles[used++] = (tug_tile){
          entry, compound, .entry_count = (int16_t)(end - entry < most ? end - entry : most), 1};
  }
  return used;
}

static tug_status pack_large(const tug_forest *forest, const double *masses, int32_t *place_of,
                             tug_pbc_memory *scratch, tug_pbc_memory *kept,
                             tug_large_compounds *large) {
  size_t count = (size_t)large->count, entry_count = (size_t)large->entry_count;
  /* A warp takes a tile. Long ones cost less for each atom, once there are enough to fill a GPU. */
  large->tile_bits = entry_count < 1 << 19 ? 7 : 9;
  int32_t *starts = TUG_PBC_ZEROS(scratch, count + 1, int32_t);
  int32_t *ids = TUG_PBC_ZEROS(scratch, entry_count, int32_t);
  tug_tile *tiles = TUG_PBC_ZEROS(scratch, (entry_count >> large->tile_bits) + count, tug_tile);
  int32_t *parents = TUG_PBC_ZEROS(scratch, entry_count, int32_t);
  double *fractions = TUG_PBC_ZEROS(scratch, entry_count, double);
  int32_t *arrivals = TUG_PBC_ZEROS(scratch, entry_count, int32_t);
  int32_t *room = TUG_PBC_ZEROS(scratch, entry_count, int32_t);
  float *weights = TUG_PBC_ZEROS(scratch, entry_count, float);
  tug_arc *arcs = TUG_PBC_ZEROS(scratch, 2 * entry_count, tug_arc);
  TUG_TRY(scratch->status);

  for (int32_t tree = 0, compound = 0; tree < forest->tree_count; tree++) {
    if (is_small(forest, tree))
      continue;
    int32_t start = starts[compound], end = start + tree_size(forest, tree);
    list_entries(forest, masses, tree, ids + start, fractions + start, place_of);
    list_bonds(forest, tree, place_of, fractions + start, parents + start, weights + start);
    list_euler_tour(forest, tree, place_of, 2 * start, arrivals + start, room + start, arcs);
    starts[++compound] = end;
  }
  large->tile_count = cut_into_tiles(large, starts, false, tiles);
  large->lone_tile_count = cut_into_tiles(large, starts, true, tiles + large->tile_count);
  TUG_TRY(kept->backend->scan_bytes(large->tile_count, &large->scan_bytes, kept->error));
  large->starts = TUG_PBC_COPY(kept, starts, count + 1);
  large->ids = TUG_PBC_COPY(kept, ids, entry_count);
  large->tiles = keep_tiles(tiles, large->tile_count + large->lone_tile_count, ids, kept);
  large->parents = TUG_PBC_COPY(kept, parents, entry_count);
  large->arrivals = TUG_PBC_COPY(kept, arrivals, entry_count);
  large->weights = TUG_PBC_COPY(kept, weights, entry_count);
  large->arcs = TUG_PBC_COPY(kept, arcs, 2 * entry_count);
  large->images = TUG_PBC_ZEROS(kept, 2 * entry_count, tug_packed_images);
  large->tile_images = TUG_PBC_ZEROS(kept, large->tile_count, tug_packed_images);
  large->sums = (void *)TUG_PBC_ZEROS(kept, TUG_LARGE_SUMS * count, int64_t);
  large->moves = TUG_PBC_ZEROS(kept, count, tug_large_move);
  large->scan_memory = TUG_PBC_ZEROS(kept, large->scan_bytes, char);
  return kept->status;
}

tug_status tug_layout_make(const tug_pbc_options *options, const tug_forest *forest,
                           tug_pbc_memory *scratch, tug_pbc_memory *kept, tug_layout *layout) {
  *layout = (tug_layout){0};
  int32_t entry_count = forest->starts[forest->tree_count];
  if (entry_count == forest->tree_count) {
    layout->atoms = tug_atom_list_make(forest->atoms, entry_count, kept);
    return kept->status;
  }
  tug_large_compounds *large = &layout->large;
  for (int32_t tree = 0; tree < forest->tree_count; tree++)
    if (!is_small(forest, tree)) {
      large->count++;
      large->entry_count += tree_size(forest, tree);
    }
  large->first_point = layout->small.count = forest->tree_count - large->count;
  int32_t *place_of = TUG_PBC_ZEROS(scratch, options->atom_count, int32_t);
  TUG_TRY(scratch->status);
  if (layout->small.count)
    TUG_TRY(pack_small(forest, options->masses, entry_count - large->entry_count, place_of, scratch,
                       kept, &layout->small));
  return large->count ? pack_large(forest, options->masses, place_of, scratch, kept, large)
                      : TUG_OK;
}

/* All pieces if they are few; otherwise one from each equal part of the mass, at an uneven place
 * in it, so that the sample cannot fall into step with a regular structure. */
static int32_t take_samples(const float *weights, int32_t count, tug_sample samples[TUG_SAMPLES]) {
  if (count <= TUG_SAMPLES) {
    for (int32_t piece = 0; piece < count; piece++)
      samples[piece] = (tug_sample){piece, weights[piece]};
    return count;
  }
  const double golden = 0.6180339887498949;
  double passed = weights[0];
  for (int32_t k = 0, piece = 0; k < TUG_SAMPLES; k++) {
    while (piece + 1 < count && passed <= (k + fmod(k * golden, 1)) / TUG_SAMPLES)
      passed += weights[++piece];
    samples[k] = (tug_sample){piece, 1.0F / TUG_SAMPLES};
  }
  return TUG_SAMPLES;
}

tug_status tug_gathering_make(const tug_pbc_options *options, const tug_forest *forest,
                              const tug_layout *layout, tug_pbc_memory *scratch,
                              tug_pbc_memory *kept, tug_gathering *gathering) {
  int32_t count = forest->tree_count;
  float *weights = TUG_PBC_ZEROS(scratch, count, float);
  TUG_TRY(scratch->status);
  const double *masses = total_mass(forest, options->masses, 0, count) > 0 ? options->masses : NULL;
  double total = total_mass(forest, masses, 0, count), most = 0;
  *gathering = (tug_gathering){.count = count, .list = layout->atoms};
  for (int32_t tree = 0, small = 0, large = layout->large.first_point; tree < count; tree++) {
    int32_t piece = is_small(forest, tree) ? small++ : large++;
    double mass = total_mass(forest, masses, tree, tree + 1);
    weights[piece] = (float)(mass / total);
    if (tree == 0)
      gathering->first = piece;
    if (mass > most) {
      most = mass;
      gathering->heaviest = piece;
    }
  }
  tug_sample samples[TUG_SAMPLES];
  gathering->sample_count = take_samples(weights, count, samples);
  gathering->samples = TUG_PBC_COPY(kept, samples, gathering->sample_count);
  gathering->weights = TUG_PBC_COPY(kept, weights, count);
  gathering->state = TUG_PBC_ZEROS(kept, 1, tug_center_state);
  if (!layout->atoms.count) {
    gathering->list.count = count;
    gathering->points = tug_pbc_allocate_vectors(kept, count);
  }
  if (options->operation == TUG_PBC_RECENTER)
    gathering->unwrapped = tug_pbc_allocate_vectors(kept, count);
  return kept->status;
}

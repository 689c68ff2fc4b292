/* Periodic boundaries on the CPU. Threads share out blocks of atoms; a block is read into planar
 * doubles, so that the loops over it vectorise whatever the caller's layout is. */
#include "kernels/pbc/cpu.h"

#include "hook/base/error.h"

#include <stdlib.h>

typedef double planes[3][BLOCK];

static tug_atom_list block_of(const tug_atom_list *list, int32_t first) {
  return (tug_atom_list){list->count - first < BLOCK ? list->count - first : BLOCK,
                         list->first_id + first, list->ids ? list->ids + first : NULL};
}

static bool is_planar(const tug_array *array) {
  return (size_t)array->stride == (is_single(array) ? sizeof(float) : sizeof(double));
}

static void load_run(const tug_array *array, int32_t first, int count, planes x) {
  for (int c = 0; c < 3; c++) {
    const void *from = tug_slot_at(array, c, first);
    if (is_single(array))
      for (int k = 0; k < count; k++)
        x[c][k] = ((const float *)from)[k];
    else
      memcpy(x[c], from, count * sizeof(double));
  }
}

static void store_run(const tug_array *array, int32_t first, int count, planes x) {
  for (int c = 0; c < 3; c++) {
    void *to = tug_slot_at(array, c, first);
    if (is_single(array))
      for (int k = 0; k < count; k++)
        ((float *)to)[k] = (float)x[c][k];
    else
      memcpy(to, x[c], count * sizeof(double));
  }
}

static void get(planes from, int k, double x[3]) {
  for (int c = 0; c < 3; c++)
    x[c] = from[c][k];
}

static void put(planes to, int k, const double x[3]) {
  for (int c = 0; c < 3; c++)
    to[c][k] = x[c];
}

static bool is_run(const tug_pass *pass, const tug_atom_list *block) {
  return !block->ids && !pass->slots && is_planar(&pass->positions);
}

static void load_atoms(const tug_pass *pass, const tug_atom_list *block, planes x) {
  if (is_run(pass, block)) {
    load_run(&pass->positions, block->first_id, block->count, x);
    return;
  }
  for (int k = 0; k < block->count; k++) {
    double position[3];
    int32_t slot = tug_pass_slot(pass, tug_plain_id(tug_list_id(block, k)));
    tug_slot_load(&pass->positions, is_single(&pass->positions), slot, position);
    put(x, k, position);
  }
}

static void store_atoms(const tug_pass *pass, const tug_atom_list *block, tug_tile_data *tile) {
  if (!is_run(pass, block) || pass->images.axis[0]) {
    for (int k = 0; k < block->count; k++)
      if (tug_list_id(block, k) >= 0)
        tug_tile_store(pass, is_single(&pass->positions), tile, k,
                       tug_pass_slot(pass, tug_list_id(block, k)));
    return;
  }
  const tug_cell cell = pass->lattice.cell;
  for (int k = 0; k < block->count; k++) {
    double x[3], n[3] = {tile->n[0][k], tile->n[1][k], tile->n[2][k]};
    get(tile->x, k, x);
    double moved[3] = {x[0], x[1], x[2]};
    tug_images_add(&cell, n, moved);
    for (int c = 0; c < 3; c++)
      tile->x[c][k] = tug_images_any(n) ? moved[c] : x[c];
  }
  store_run(&pass->positions, block->first_id, block->count, tile->x);
}

typedef struct block_data {
  tug_tile_data tile;
  planes remembered, offsets;
} block_data;

/* Called with constants, so that each case is a loop with no branch. */
static void place_block(const tug_pass *restrict pass, tug_action action, bool first_frame,
                        const double *restrict center, int count, block_data *restrict data) {
  for (int k = 0; k < count; k++) {
    tug_placement placement = {0};
    double x[3];
    get(data->tile.x, k, x);
    if (tug_action_follows(action) && !first_frame)
      get(data->remembered, k, placement.remembered);
    if (action == TUG_FOLLOW_TORUS && !first_frame)
      get(data->offsets, k, placement.offset);
    tug_placement_begin(pass, action, first_frame, center, x, &placement);
    if (tug_action_follows(action))
      put(data->remembered, k, placement.remembered);
    put(data->offsets, k, placement.offset);
    for (int c = 0; c < 3; c++)
      data->tile.n[c][k] = (int32_t)placement.n[c];
  }
}

static void compact_block(const tug_pass *pass, const double center[3], int count,
                          tug_tile_data *tile) {
  for (int k = 0; k < count; k++) {
    double x[3], n[3] = {tile->n[0][k], tile->n[1][k], tile->n[2][k]};
    get(tile->x, k, x);
    tug_placement_compact(pass, center, x, n);
    for (int c = 0; c < 3; c++)
      tile->n[c][k] = tug_images_whole(n[c]);
  }
}

/* Places the points in `data->tile.x`, which are the pass's from `first` on. */
static void place_points(const tug_pass *pass, int32_t first, int count, block_data *data) {
  const tug_action action = pass->action;
  double center[3];
  tug_pass_center(pass, center);
  if (tug_action_follows(action))
    load_run(&pass->points, first, count, data->remembered);
  if (action == TUG_FOLLOW_TORUS)
    load_run(&pass->offsets, first, count, data->offsets);

  if (action == TUG_WRAP)
    place_block(pass, TUG_WRAP, false, center, count, data);
  else if (action == TUG_STAY || pass->first_frame)
    place_block(pass, action, true, center, count, data);
  else if (action == TUG_FOLLOW_LATTICE)
    place_block(pass, TUG_FOLLOW_LATTICE, false, center, count, data);
  else
    place_block(pass, TUG_FOLLOW_TORUS, false, center, count, data);
  if (action == TUG_WRAP && pass->compact && pass->lattice.skewed)
    compact_block(pass, center, count, &data->tile);

  if (tug_action_follows(action))
    store_run(&pass->points, first, count, data->remembered);
  if (action == TUG_FOLLOW_TORUS)
    store_run(&pass->offsets, first, count, data->offsets);
}

VECTORISED static void move_block(const tug_pass *pass, const tug_atom_list *list, int32_t first) {
  const tug_atom_list block = block_of(list, first);
  block_data data;
  load_atoms(pass, &block, data.tile.x);
  place_points(pass, first, block.count, &data);
  for (int c = 0; pass->translates && c < 3; c++)
    for (int k = 0; k < block.count; k++)
      data.tile.x[c][k] += data.offsets[c][k];
  store_atoms(pass, &block, &data.tile);
}

static void join_compounds(const tug_lattice *restrict lattice, bool weigh, int count,
                           const uint16_t *starts, tug_tile_data *restrict data,
                           double (*restrict centers)[BLOCK]) {
  for (int k = 0; k < count; k++) {
    double p[3];
    tug_tile_join(lattice, weigh, starts[k], data, p);
    if (weigh)
      put(centers, k, p);
  }
}

static void follow_centers(const tug_pass *restrict pass, int count, const uint16_t *starts,
                           block_data *restrict centers, tug_tile_data *restrict data) {
  for (int k = 0; k < count; k++) {
    tug_placement placement;
    get(centers->offsets, k, placement.offset);
    for (int c = 0; c < 3; c++)
      placement.n[c] = centers->tile.n[c][k];
    if (!pass->translates && !tug_images_any(placement.n))
      continue;
    for (int atom = starts[k], end = atom + tug_tile_size(data, atom); atom < end; atom++)
      tug_tile_move(pass, &placement, data, atom);
  }
}

VECTORISED static void move_tile(const tug_pass *pass, const tug_small_compounds *small,
                                 const tug_tile *tile) {
  const tug_atom_list block = {tile->entry_count, tile->first_id,
                               tile->first_id < 0 ? small->ids + tile->first_entry : NULL};
  tug_tile_data data;
  load_atoms(pass, &block, data.x);
  memcpy(data.edges, small->edges + tile->first_entry, block.count * sizeof *data.edges);
  memcpy(data.weights, small->weights + tile->first_entry, block.count * sizeof *data.weights);
  const uint16_t *starts = small->starts + tile->first_compound;
  if (pass->action == TUG_STAY) {
    join_compounds(&pass->lattice, false, tile->compound_count, starts, &data, NULL);
    store_atoms(pass, &block, &data);
    return;
  }
  block_data centers;
  join_compounds(&pass->lattice, true, tile->compound_count, starts, &data, centers.tile.x);
  if (pass->action == TUG_MEASURE) {
    store_run(&pass->points, tile->first_compound, tile->compound_count, centers.tile.x);
    return;
  }
  place_points(pass, tile->first_compound, tile->compound_count, &centers);
  follow_centers(pass, tile->compound_count, starts, &centers, &data);
  store_atoms(pass, &block, &data);
}

VECTORISED static void move_large(const tug_pass *pass, const tug_large_compounds *large,
                                  int32_t compound) {
  const bool single = is_single(&pass->positions);
  const int32_t start = large->starts[compound], end = large->starts[compound + 1];
  int64_t sums[TUG_LARGE_SUMS] = {0};
  double x[3];
  for (int32_t entry = start; entry < end; entry++) {
    tug_bond_load(pass, single, (tug_arc){large->parents[entry], large->ids[entry]}, x);
    tug_bond_weigh(&pass->lattice, x, large->weights[entry], sums);
  }
  const tug_large_move move =
      tug_large_place(pass, single, large, compound, large->ids[start], sums);
  if (pass->action == TUG_MEASURE || tug_large_stays(pass, &move))
    return;
  tug_packed_images sum = 0;
  for (int32_t arc = 2 * start; move.broken && arc < 2 * end; arc++) {
    tug_bond_load(pass, single, large->arcs[arc], x);
    large->images[arc] = sum += tug_arc_images(&pass->lattice, large->arcs[arc], x);
  }
  for (int32_t entry = start; entry < end; entry++)
    if (large->ids[entry] >= 0) {
      const int32_t slot = tug_pass_slot(pass, large->ids[entry]);
      tug_slot_load(&pass->positions, single, slot, x);
      tug_large_store(pass, single, tug_pass_counts(pass), &move.placement, slot, x,
                      move.broken ? large->images[large->arrivals[entry]] : 0);
    }
}

static int64_t rough_atom_count(const tug_layout *layout) {
  return layout->atoms.count + layout->large.entry_count +
         (int64_t)layout->small.tile_count * BLOCK;
}

static tug_status move(tug_queue queue, const tug_pass *pass, const tug_layout *layout,
                       tug_error *error) {
  (void)error;
#pragma omp parallel num_threads(thread_count(queue, rough_atom_count(layout)))
  {
#pragma omp for schedule(dynamic) nowait
    for (int32_t compound = 0; compound < layout->large.count; compound++)
      move_large(pass, &layout->large, compound);
#pragma omp for schedule(dynamic, 32) nowait
    for (int32_t tile = 0; tile < layout->small.tile_count; tile++)
      move_tile(pass, &layout->small, &layout->small.tiles[tile]);
#pragma omp for schedule(static) nowait
    for (int32_t first = 0; first < layout->atoms.count; first += BLOCK)
      move_block(pass, &layout->atoms, first);
  }
  return TUG_OK;
}

static tug_status find_slots(tug_queue queue, const tug_array *ids, int32_t count, int32_t *slots,
                             tug_error *error) {
  (void)error;
#pragma omp parallel for num_threads(thread_count(queue, count))
  for (int32_t slot = 0; slot < count; slot++)
    tug_slot_register(ids, count, slot, slots);
  return TUG_OK;
}

static tug_status allocate(const void *host, size_t bytes, void **memory, tug_error *error) {
  *memory = calloc(bytes, 1);
  if (!*memory)
    return TUG_NO_MEMORY(error);
  if (host)
    memcpy(*memory, host, bytes);
  return TUG_OK;
}

static tug_status scan_bytes(int32_t tile_count, size_t *bytes, tug_error *error) {
  (void)tile_count, (void)error;
  *bytes = 0;
  return TUG_OK;
}

const tug_pbc_backend *tug_pbc_cpu(void) {
  static const tug_pbc_backend backend = {allocate,   free, scan_bytes,
                                          find_slots, move, tug_gather_on_cpu};
  return &backend;
}

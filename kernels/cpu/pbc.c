/* Periodic boundaries on the CPU. Threads share out blocks of atoms; a block is read into planar
 * doubles, so that the loops over it vectorise whatever the caller's layout is. */
#include "hook/base/error.h"
#include "kernels/pbc/backend.h"

#include <stdlib.h>

/* One copy for each instruction set, picked when the program loads, with all calls inlined. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED                                                                                 \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED __attribute__((flatten))
#endif

enum { BLOCK = TUG_TILE_ATOMS, ATOMS_PER_THREAD = 1 << 15 };

typedef double planes[3][BLOCK];

/* Waking a thread, and its spinning afterwards, cost more than a small share is worth. */
static int team(tug_queue queue, int64_t atom_count) {
  int64_t worthwhile = atom_count / ATOMS_PER_THREAD;
  return worthwhile < 1 ? 1 : worthwhile < queue.threads ? (int)worthwhile : queue.threads;
}

static bool is_single(const tug_array *array) {
  return array->type == TUG_F32;
}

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
      tile->n[c][k] = tug_images_sum(0, n[c]);
  }
}

VECTORISED static void move_block(const tug_pass *pass, const tug_atom_list *list, int32_t first) {
  const tug_atom_list block = block_of(list, first);
  const tug_action action = pass->action;
  block_data data;
  double center[3];
  tug_pass_center(pass, center);
  load_atoms(pass, &block, data.tile.x);
  if (tug_action_follows(action))
    load_run(&pass->points, first, block.count, data.remembered);
  if (action == TUG_FOLLOW_TORUS)
    load_run(&pass->offsets, first, block.count, data.offsets);

  if (action == TUG_WRAP)
    place_block(pass, TUG_WRAP, false, center, block.count, &data);
  else if (action == TUG_STAY || pass->first_frame)
    place_block(pass, action, true, center, block.count, &data);
  else if (action == TUG_FOLLOW_LATTICE)
    place_block(pass, TUG_FOLLOW_LATTICE, false, center, block.count, &data);
  else
    place_block(pass, TUG_FOLLOW_TORUS, false, center, block.count, &data);
  if (action == TUG_WRAP && pass->compact && pass->lattice.skewed)
    compact_block(pass, center, block.count, &data.tile);

  if (tug_action_follows(action))
    store_run(&pass->points, first, block.count, data.remembered);
  if (action == TUG_FOLLOW_TORUS)
    store_run(&pass->offsets, first, block.count, data.offsets);
  for (int c = 0; pass->translates && c < 3; c++)
    for (int k = 0; k < block.count; k++)
      data.tile.x[c][k] += data.offsets[c][k];
  store_atoms(pass, &block, &data.tile);
}

static void place_compounds(const tug_pass *restrict pass, tug_action action, const tug_tile *tile,
                            const uint16_t *starts, tug_tile_data *restrict data) {
  double center[3];
  tug_pass_center(pass, center);
  for (int32_t k = tile->first_compound; k < tile->first_compound + tile->compound_count; k++)
    tug_tile_place(pass, action, center, k, starts[k], data);
}

VECTORISED static void move_tile(const tug_pass *pass, const tug_small_compounds *small,
                                 const tug_tile *tile) {
  const tug_atom_list block = {tile->entry_count, tile->first_id,
                               tile->first_id < 0 ? small->ids + tile->first_entry : NULL};
  tug_tile_data data;
  load_atoms(pass, &block, data.x);
  memcpy(data.links, small->links + tile->first_entry, block.count * sizeof *data.links);
  memcpy(data.weights, small->weights + tile->first_entry, block.count * sizeof *data.weights);
  if (pass->action == TUG_WRAP)
    place_compounds(pass, TUG_WRAP, tile, small->starts, &data);
  else if (pass->action == TUG_STAY)
    place_compounds(pass, TUG_STAY, tile, small->starts, &data);
  else
    place_compounds(pass, pass->action, tile, small->starts, &data);
  if (pass->action != TUG_MEASURE)
    store_atoms(pass, &block, &data);
}

VECTORISED static void move_large(const tug_pass *pass, const tug_large_compounds *large,
                                  int32_t compound) {
  const bool single = is_single(&pass->positions);
  const int32_t start = large->starts[compound], end = large->starts[compound + 1];
  tug_images sum = {0};
  for (int32_t leg = 2 * start; leg < 2 * end; leg++) {
    tug_images step = tug_leg_images(pass, single, large->legs[leg]);
    for (int c = 0; c < 3; c++)
      sum.n[c] += step.n[c];
    large->images[leg] = sum;
  }
  if (pass->action != TUG_STAY) {
    double root[3];
    int64_t moments[3] = {0};
    tug_large_root(pass, single, large, compound, root);
    for (int32_t entry = start; entry < end; entry++)
      tug_large_weigh(pass, single, large, entry, root, moments);
    memcpy(large->sums + 3 * (size_t)compound, moments, sizeof moments);
    tug_large_place(pass, single, large, compound);
  }
  for (int32_t entry = start; pass->action != TUG_MEASURE && entry < end; entry++)
    tug_large_move(pass, single, large, entry);
}

static tug_status move(tug_queue queue, const tug_pass *pass, const tug_layout *layout,
                       tug_error *error) {
  (void)error;
  int64_t atom_count =
      layout->atoms.count + layout->large.entry_count + (int64_t)layout->small.tile_count * BLOCK;
#pragma omp parallel num_threads(team(queue, atom_count))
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

VECTORISED static void seek_reference(const tug_pass *pass, const tug_gathering *gathering) {
  const bool single = is_single(&pass->positions);
  double points[TUG_SAMPLES][3];
  for (int k = 0; k < gathering->sample_count; k++)
    tug_piece_load(pass, single, gathering, gathering->samples[k].piece, points[k]);
  tug_candidate candidates[TUG_STARTS];
  for (int start = 0; start < TUG_STARTS; start++) {
    tug_candidate_start(pass, single, gathering, start, &candidates[start]);
    for (int refinement = 0; refinement < TUG_REFINEMENTS; refinement++) {
      int64_t sum[4] = {0};
      for (int k = 0; k < gathering->sample_count; k++)
        tug_candidate_weigh(&pass->lattice, &candidates[start], points[k],
                            gathering->samples[k].weight, sum);
      tug_candidate_refine(sum, &candidates[start]);
    }
  }
  tug_candidates_choose(pass, single, gathering, candidates);
}

VECTORISED static void weigh_block(const tug_pass *pass, const tug_gathering *gathering,
                                   int32_t first, int64_t total[3]) {
  int64_t sum[3] = {0};
  for (int32_t piece = first; piece < first + BLOCK && piece < gathering->count; piece++) {
    double p[3];
    tug_piece_load(pass, is_single(&pass->positions), gathering, piece, p);
    tug_piece_weigh(pass, gathering, piece, gathering->state->center, p, gathering->weights[piece],
                    sum);
  }
  for (int c = 0; c < 3; c++)
    total[c] += sum[c];
}

static tug_status gather(tug_queue queue, const tug_pass *pass, const tug_gathering *gathering,
                         double *copy, tug_error *error) {
  (void)error;
  if (!tug_gathering_follows(pass, gathering))
    seek_reference(pass, gathering);
  int64_t *sum = gathering->state->sum;
#pragma omp parallel for num_threads(team(queue, gathering->count)) reduction(+ : sum[:3])
  for (int32_t first = 0; first < gathering->count; first += BLOCK)
    weigh_block(pass, gathering, first, sum);
  tug_gathering_finish(gathering->state, copy);
  return TUG_OK;
}

static tug_status find_slots(tug_queue queue, const tug_array *ids, int32_t count, int32_t *slots,
                             tug_error *error) {
  (void)error;
#pragma omp parallel for num_threads(team(queue, count))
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

static tug_status scan_bytes(int32_t leg_count, size_t *bytes, tug_error *error) {
  (void)leg_count, (void)error;
  *bytes = 0;
  return TUG_OK;
}

const tug_pbc_backend *tug_pbc_cpu(void) {
  static const tug_pbc_backend backend = {allocate, free, scan_bytes, find_slots, move, gather};
  return &backend;
}

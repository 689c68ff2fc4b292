/* mdtug/pbc.h: which passes an operation takes, and what they remember between frames. */
#include "kernels/common/images.h"
#include "kernels/pbc/box.h"
#include "kernels/pbc/layout.h"
#include "kernels/pbc/validate.h"

#include <omp.h>
#include <stdlib.h>

struct tug_pbc {
  tug_pbc_memory memory;
  tug_pbc_shape shape;
  int32_t atom_count, threads;
  bool remembers;
  tug_type type_before;
  tug_pass pass; /* the settings, and the state from the frame before */
  int32_t *slots;
  tug_layout selected, others, pieces;
  tug_gathering gathering;
};

static tug_action action_of(const tug_pbc_options *options) {
  if (options->operation == TUG_PBC_UNWRAP)
    return options->scheme == TUG_PBC_TOROIDAL ? TUG_FOLLOW_TORUS : TUG_FOLLOW_LATTICE;
  bool wraps = options->operation == TUG_PBC_WRAP || options->operation == TUG_PBC_RECENTER;
  return wraps ? TUG_WRAP : TUG_STAY;
}

static tug_status plan_selection(const tug_pbc_options *options, tug_pbc_memory *scratch,
                                 tug_pbc *plan) {
  tug_grouping grouping = {options->compounds != NULL, options->flags & TUG_PBC_FRAGMENTS};
  tug_forest forest;
  TUG_TRY(tug_forest_build(options, grouping, options->selection, options->selection_count, scratch,
                           &forest));
  TUG_TRY(tug_layout_make(options, &forest, scratch, &plan->memory, &plan->selected));
  if (tug_action_follows(plan->pass.action))
    plan->pass.points = tug_pbc_allocate_vectors(&plan->memory, forest.tree_count);
  if (plan->pass.action == TUG_FOLLOW_TORUS)
    plan->pass.offsets = tug_pbc_allocate_vectors(&plan->memory, forest.tree_count);
  if (plan->pass.to_origin) {
    int32_t count = 0, *others = TUG_PBC_ZEROS(scratch, options->atom_count, int32_t);
    TUG_TRY(scratch->status);
    for (int32_t id = 0; id < options->atom_count; id++)
      if (!forest.chosen[id])
        others[count++] = id;
    plan->others.atoms = tug_atom_list_make(others, count, &plan->memory);
  }
  return plan->memory.status;
}

static tug_status plan_center(const tug_pbc_options *options, tug_pbc_memory *scratch,
                              tug_pbc *plan) {
  tug_grouping grouping = {options->compounds != NULL, true};
  tug_forest forest;
  TUG_TRY(tug_forest_build(options, grouping, options->center_selection, options->center_count,
                           scratch, &forest));
  TUG_TRY(tug_layout_make(options, &forest, scratch, &plan->memory, &plan->pieces));
  TUG_TRY(tug_gathering_make(options, &forest, &plan->pieces, scratch, &plan->memory,
                             &plan->gathering));
  plan->pass.found_center = plan->gathering.state->center;
  return TUG_OK;
}

static tug_status fill_plan(const tug_pbc_options *options, tug_pbc *plan, tug_error *error) {
  tug_pass *pass = &plan->pass;
  pass->action = action_of(options);
  pass->first_frame = true;
  pass->compact = options->shape == TUG_PBC_COMPACT;
  pass->to_origin = pass->action == TUG_WRAP && options->flags & TUG_PBC_TO_ORIGIN;
  pass->translates = pass->to_origin || pass->action == TUG_FOLLOW_TORUS;
  memcpy(pass->center, options->center, sizeof pass->center);
  plan->shape = options->shape;
  plan->atom_count = options->atom_count;
  plan->threads = options->threads ? options->threads : omp_get_max_threads();
  plan->remembers = tug_action_follows(pass->action) ||
                    (options->operation == TUG_PBC_RECENTER && options->center_selection);
  plan->slots = TUG_PBC_ZEROS(&plan->memory, options->atom_count, int32_t);

  tug_pbc_memory scratch = {.backend = tug_pbc_cpu(), .error = error};
  tug_status status = plan->memory.status;
  if (status == TUG_OK && options->operation != TUG_PBC_CENTER)
    status = plan_selection(options, &scratch, plan);
  tug_arena_free(&scratch.arena);
  if (status == TUG_OK && options->center_selection)
    status = plan_center(options, &scratch, plan);
  tug_arena_free(&scratch.arena);
  return status;
}

tug_status tug_pbc_create(const tug_pbc_options *options, tug_pbc **plan, tug_error *error) {
  *plan = NULL;
  tug_pbc_options adopted;
  TUG_TRY(tug_pbc_options_adopt(options, &adopted, error));
  const tug_pbc_backend *backend = tug_pbc_cpu();
#if TUG_CUDA
  if (adopted.space == TUG_CUDA_DEVICE)
    backend = tug_pbc_cuda();
#endif
  tug_pbc *made = calloc(1, sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  made->memory = (tug_pbc_memory){.backend = backend, .error = error};
  tug_status status = fill_plan(&adopted, made, error);
  made->memory.error = NULL;
  if (status == TUG_OK)
    *plan = made;
  else
    tug_pbc_destroy(made);
  return status;
}

void tug_pbc_destroy(tug_pbc *plan) {
  if (plan)
    tug_arena_free(&plan->memory.arena);
  free(plan);
}

void tug_pbc_restart(tug_pbc *plan) {
  plan->pass.first_frame = true;
}

static bool is_periodic(const tug_cell *cell, int axis) {
  return tug_dot(cell->vector[axis], cell->vector[axis]) > 0;
}

static tug_status check_fit(const tug_pbc *plan, const tug_pbc_frame *frame, const tug_cell *cell,
                            tug_error *error) {
  if (frame->images.axis[0] && plan->pass.translates)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "image counts cannot follow TUG_PBC_TO_ORIGIN or TUG_PBC_TOROIDAL");
  if (frame->center && !plan->gathering.count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there is no center_selection to find the center of");
  if (!plan->remembers || plan->pass.first_frame)
    return TUG_OK;
  if (frame->positions.type != plan->type_before)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "positions.type differs from the frame before");
  for (int axis = 0; axis < 3; axis++)
    if (is_periodic(cell, axis) != is_periodic(&plan->pass.cell_before, axis))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "axis %c is periodic in only one of this frame and the frame before",
                      "abc"[axis]);
  return TUG_OK;
}

static tug_status find_center(const tug_pbc *plan, tug_queue queue, tug_pass pass, double *copy,
                              tug_error *error) {
  tug_gathering gathering = plan->gathering;
  if (plan->pieces.atoms.count) {
    gathering.points = pass.positions;
    gathering.slots = pass.slots;
  } else {
    pass.action = TUG_MEASURE;
    pass.points = gathering.points;
    TUG_TRY(plan->memory.backend->move(queue, &pass, &plan->pieces, error));
  }
  return plan->memory.backend->gather(queue, &pass, &gathering, copy, error);
}

static tug_status run_passes(const tug_pbc *plan, const tug_pbc_frame *frame, tug_pass *pass,
                             tug_error *error) {
  const tug_pbc_backend *backend = plan->memory.backend;
  tug_queue queue = {frame->stream, plan->threads};
  if (frame->ids.axis[0]) {
    TUG_TRY(backend->find_slots(queue, &frame->ids, plan->atom_count, plan->slots, error));
    pass->slots = plan->slots;
  }
  if (plan->gathering.count)
    TUG_TRY(find_center(plan, queue, *pass, frame->center, error));
  if (plan->selected.atoms.count) {
    pass->points.type = frame->positions.type;
    pass->points.stride = frame->positions.type == TUG_F32 ? sizeof(float) : sizeof(double);
  }
  TUG_TRY(backend->move(queue, pass, &plan->selected, error));
  pass->action = TUG_STAY;
  return plan->others.atoms.count ? backend->move(queue, pass, &plan->others, error) : TUG_OK;
}

tug_status tug_pbc_apply(tug_pbc *plan, const tug_pbc_frame *frame, tug_error *error) {
  tug_pbc_frame adopted;
  tug_pass pass = plan->pass;
  TUG_TRY(tug_pbc_frame_adopt(frame, &adopted, error));
  TUG_TRY(tug_lattice_make(adopted.cell, &pass.lattice, error));
  TUG_TRY(check_fit(plan, &adopted, &pass.lattice.cell, error));
  pass.cell_before = tug_cell_compare(&pass.cell_before, &pass.lattice.cell).before;
  pass.box = tug_box_make(&pass.lattice.cell, plan->shape);
  pass.positions = adopted.positions;
  pass.images = adopted.images;
  TUG_TRY(run_passes(plan, &adopted, &pass, error));
  plan->pass.first_frame = false;
  plan->pass.cell_before = pass.lattice.cell;
  plan->type_before = adopted.positions.type;
  return TUG_OK;
}

#include "hook/cli/rewrite.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/cli/pipeline.h"
#include "hook/molecule/formats/coordinates.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/select/select.h"
#if TUG_CUDA
#include "kernels/common/check.h"
#endif

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The three tasks run on a thread each, and need no lock because each changes only its own
 * members. */
typedef struct job {
  const tug_rewriting *request;
  tug_trajectory_info info; /* of the output */
  tug_structure *structure;
  int32_t *selection, *center_selection;
  double spare_cell[9]; /* the structure's, if the trajectory has none */
  tug_trajectory *input;
  bool noted_not_finite;
  tug_pbc *plan;
  void *device_xyz;
  const tug_frame_writer *writer;
  void *output; /* the writer's state */
} job;

static bool has_cell(const double cell[9]) {
  bool any = false;
  for (int i = 0; i < 9; i++)
    any |= cell[i] != 0;
  return any;
}

static void note_not_finite(job *work, const tug_pipeline_frame *frame) {
  size_t count = (size_t)work->info.atom_count, place = 0;
  int any = 0;
  for (size_t i = 0; i < 3 * count; i++)
    any |= !isfinite(frame->xyz[i]);
  if (!any)
    return;
  while (isfinite(frame->xyz[place]))
    place++;
  tug_note("%s: frame %" PRId64 " is the first with coordinates that are not finite, such as atom "
           "%zu's: they stay so",
           work->request->trajectory, work->request->first + frame->index, place % count);
  work->noted_not_finite = true;
}

static tug_status read_frame(void *context, tug_pipeline_frame *frame, tug_error *error) {
  job *work = context;
  int64_t number = work->request->first + frame->index;
  TUG_TRY(tug_trajectory_read(work->input, number, frame->xyz, frame->cell, error));
  if (!has_cell(frame->cell))
    memcpy(frame->cell, work->spare_cell, sizeof frame->cell);
  if (!has_cell(frame->cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: frame %" PRId64 " has no cell",
                    work->request->trajectory, number);
  if (!work->noted_not_finite)
    note_not_finite(work, frame);
  return TUG_OK;
}

static tug_status apply(const job *work, const tug_pipeline_frame *frame, float *xyz,
                        tug_error *error) {
  size_t count = (size_t)work->info.atom_count;
  tug_pbc_frame described = {
      .size = sizeof described,
      .positions = {.axis = {xyz, xyz + count, xyz + 2 * count}, .type = TUG_F32}};
  memcpy(described.cell, frame->cell, sizeof described.cell);
  tug_status status = tug_pbc_apply(work->plan, &described, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s: frame %" PRId64, work->request->trajectory,
                     work->request->first + frame->index);
  return status;
}

static tug_status move_atoms(void *context, tug_pipeline_frame *frame, tug_error *error) {
  job *work = context;
#if TUG_CUDA
  if (work->request->space == TUG_CUDA_DEVICE) {
    size_t bytes = (size_t)work->info.atom_count * sizeof(float[3]);
    if (!work->device_xyz)
      TUG_CUDA_TRY(cudaMalloc(&work->device_xyz, bytes));
    TUG_CUDA_TRY(cudaMemcpy(work->device_xyz, frame->xyz, bytes, cudaMemcpyHostToDevice));
    TUG_TRY(apply(work, frame, work->device_xyz, error));
    TUG_CUDA_TRY(cudaMemcpy(frame->xyz, work->device_xyz, bytes, cudaMemcpyDeviceToHost));
    return TUG_OK;
  }
#endif
  return apply(work, frame, frame->xyz, error);
}

static tug_status write_frame(void *context, tug_pipeline_frame *frame, tug_error *error) {
  const job *work = context;
  return work->writer->write(work->output, frame->xyz, frame->cell, error);
}

static tug_status choose_frames(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  int64_t final = work->info.frame_count - 1, last = request->last < 0 ? final : request->last;
  if (request->first > final)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "--first is %" PRId64 ", but %s has frames 0 to %" PRId64, request->first,
                    request->trajectory, final);
  if (last > final)
    tug_note("--last is %" PRId64 ", but %s ends at frame %" PRId64, last, request->trajectory,
             final);
  work->info.frame_count = (last < final ? last : final) - request->first + 1;
  work->info.first_step += request->first * work->info.stride;
  return TUG_OK;
}

/* Gives the structure the first frame, which selections and derived bonds go by. A PDB has columns
 * to give as well; other files are not opened again, since that may read all of them. */
static tug_status adopt_first_frame(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  tug_structure *structure = work->structure;
  if (tug_format_named(request->trajectory) == &tug_pdb_format)
    return tug_structure_load_frame(structure, request->trajectory, request->first, error);
  size_t count = (size_t)structure->atom_count;
  free(structure->positions);
  structure->positions = calloc(count, sizeof(double[3]));
  float *xyz = calloc(count, sizeof(float[3]));
  tug_status status = TUG_OK;
  if (!structure->positions || !xyz)
    status = TUG_NO_MEMORY(error);
  else
    status = tug_trajectory_read(work->input, request->first, xyz, structure->cell, error);
  for (size_t id = 0; status == TUG_OK && id < count; id++)
    for (size_t c = 0; c < 3; c++)
      structure->positions[3 * id + c] = xyz[id + c * count];
  free(xyz);
  return status;
}

static tug_status load_first_frame(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  tug_structure *structure = work->structure;
  double own_cell[9];
  memcpy(own_cell, structure->cell, sizeof own_cell);
  if (work->info.atom_count != structure->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but %s has %d", request->trajectory,
                    work->info.atom_count, request->structure, structure->atom_count);
  TUG_TRY(adopt_first_frame(work, error));
  if (has_cell(structure->cell))
    return TUG_OK;
  if (!has_cell(own_cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "neither %s nor %s has a periodic cell",
                    request->trajectory, request->structure);
  tug_note("%s has no cell: using that of %s", request->trajectory, request->structure);
  memcpy(structure->cell, own_cell, sizeof own_cell);
  memcpy(work->spare_cell, own_cell, sizeof own_cell);
  return TUG_OK;
}

static tug_status select_atoms(const job *work, const char *flag, const char *text, int32_t **ids,
                               int32_t *count, tug_error *error) {
  if (!text)
    return TUG_OK;
  tug_selection *selection = NULL;
  tug_status status = tug_selection_parse(text, &selection, error);
  if (status == TUG_OK && tug_selection_is_dynamic(selection))
    tug_note("%s depends on coordinates: it is evaluated once, on frame %" PRId64, flag,
             work->request->first);
  tug_selection_destroy(selection);
  if (status == TUG_OK)
    status = tug_select(text, work->structure, NULL, NULL, ids, count, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", flag);
  return status;
}

static tug_status run(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  tug_wrapping wrapping = request->wrapping;
  TUG_TRY(tug_structure_read(request->structure, &work->structure, error));
  TUG_TRY(tug_trajectory_open(request->trajectory, &work->input, &work->info, error));
  TUG_TRY(choose_frames(work, error));
  TUG_TRY(load_first_frame(work, error));
  TUG_TRY(select_atoms(work, "--select", request->select, &work->selection,
                       &wrapping.selection_count, error));
  TUG_TRY(select_atoms(work, "--center-select", request->center_select, &work->center_selection,
                       &wrapping.center_count, error));
  wrapping.selection = work->selection;
  wrapping.center_selection = work->center_selection;
  TUG_TRY(tug_wrapping_plan(&wrapping, work->structure, NULL, NULL, request->space, &work->plan,
                            error));

  const tug_format *format = tug_format_for_output(request->output);
  work->writer = format->writer;
  tug_pipeline_catch_signals();
  TUG_TRY(work->writer->create(
      &(tug_trajectory_request){format, request->output, work->structure, work->info},
      &work->output, error));
  if (!format->print) { /* the structure takes more memory than the frames in flight */
    tug_structure_destroy(work->structure);
    work->structure = NULL;
  }
  tug_pipeline_task *const tasks[] = {read_frame, move_atoms, write_frame};
  TUG_TRY(tug_pipeline_run(tasks, work, work->info.atom_count, work->info.frame_count, error));
  return work->writer->finish(work->output, error);
}

tug_status tug_rewrite(const tug_rewriting *request, tug_error *error) {
  job work = {.request = request};
  tug_status status = run(&work, error);
  if (work.output)
    work.writer->destroy(work.output);
  tug_pipeline_pass_on_signal();
#if TUG_CUDA
  if (work.device_xyz)
    cudaFree(work.device_xyz);
#endif
  tug_pbc_destroy(work.plan);
  tug_trajectory_close(work.input);
  tug_structure_destroy(work.structure);
  free(work.selection);
  free(work.center_selection);
  return status;
}

#include "hook/cli/rewrite/rewrite.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/cli/rewrite/moving.h"
#include "hook/cli/rewrite/subset_files.h"
#include "hook/molecule/fit/fit.h"
#include "hook/molecule/formats/gromacs/index.h"
#include "hook/molecule/select/select.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A member that a stage changes is changed by that stage alone, which goes in order. */
typedef struct job {
  const tug_rewriting *request;
  const tug_format *format;
  tug_sequence *input;
  tug_sequence_info info;
  tug_structure *structure;
  int32_t *written, *selection, *center_selection;
  tug_subset subset;
  int32_t needed; /* no atom from this one on matters */
  tug_moving moving;
  tug_fit fit;
  tug_writer *writer;
  tug_subset_files subset_files;
  int64_t chosen;
  bool noted_not_finite;
} job;

static tug_status load(void *context, tug_pipeline_frame *item, tug_error *error) {
  const job *work = context;
  TUG_TRY(tug_sequence_load(work->input, &item->place, &item->frame, error));
  item->first_not_finite = work->needed;
  for (size_t c = 0; c < 3; c++) {
    const float *plane = item->frame.xyz + c * (size_t)item->frame.atom_count;
    int any = 0;
    for (int32_t id = 0; id < work->needed; id++)
      any |= !isfinite(plane[id]);
    for (int32_t id = 0; any && id < item->first_not_finite; id++)
      item->first_not_finite = isfinite(plane[id]) ? item->first_not_finite : id;
  }
  return TUG_OK;
}

static tug_status locate(void *context, tug_pipeline_frame *item, tug_error *error) {
  job *work = context;
  TUG_TRY(tug_sequence_next(work->input, work->moving.follows, &item->place, error));
  item->place.in_file.needed = work->needed;
  item->number = work->chosen;
  work->chosen += item->place.chosen;
  return work->info.chosen.concurrent ? TUG_OK : load(context, item, error);
}

static tug_status move_atoms(void *context, tug_pipeline_frame *item, tug_error *error) {
  job *work = context;
  if (!tug_has_cell(item->frame.cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: frame %" PRId64 " has no cell",
                    tug_sequence_path(work->input, &item->place), item->place.in_file.number);
  return tug_sequence_blame(
      work->input, &item->place,
      tug_moving_apply(&work->moving, item->thread, &item->frame, work->needed, error), error);
}

static tug_status keep_reference(void *context, tug_pipeline_frame *item, tug_error *error) {
  (void)error;
  job *work = context;
  if (!work->fit.has_reference)
    tug_fit_adopt(&work->fit, &item->frame, work->fit.ids);
  return TUG_OK;
}

static tug_status fit_and_print(void *context, tug_pipeline_frame *item, tug_error *error) {
  job *work = context;
  if (!item->place.chosen)
    return TUG_OK;
  tug_status status =
      work->fit.count ? tug_fit_apply(&work->fit, &work->subset, &item->frame, error) : TUG_OK;
  if (status == TUG_OK)
    status = tug_writer_prepare(work->writer, &item->frame, item->number + 1, &item->draft, error);
  return tug_sequence_blame(work->input, &item->place, status, error);
}

static tug_status append(void *context, tug_pipeline_frame *item, tug_error *error) {
  job *work = context;
  if (item->first_not_finite < work->needed && !work->noted_not_finite)
    tug_note("%s: frame %" PRId64
             " is the first with coordinates that are not finite, such as atom "
             "%d's: they stay so",
             tug_sequence_path(work->input, &item->place), item->place.in_file.number,
             item->first_not_finite);
  work->noted_not_finite |= item->first_not_finite < work->needed;
  if (!item->place.chosen)
    return TUG_OK;
  if (item->number == 0)
    TUG_TRY(tug_subset_files_write(&work->subset_files, &item->frame, error));
  return tug_writer_append(work->writer, &item->frame, &item->draft, error);
}

/* With no structure given, the frames' own file is it, if it has names. */
static tug_status read_structure(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  if (request->structure)
    return tug_structure_read(request->structure, &work->structure, error);
  const tug_sequence_place first = {0};
  if (tug_sequence_format(work->input, &first)->read_structure)
    return tug_structure_read(tug_sequence_path(work->input, &first), &work->structure, error);
  if (work->format->writes & TUG_WRITES_LABELS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a %s file has the atoms' names: give them with -s",
                    work->format->name);
  return tug_structure_create(work->info.chosen.atom_count, &work->structure, error);
}

static tug_status open_inputs(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  const char *const others[] = {request->structure, request->reference, request->index};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    if (tug_same_file(request->output, others[i]))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "%s: the output is also an input: choose another name", request->output);
  TUG_TRY(tug_sequence_open(&request->frames, &work->input, &work->info, error));
  TUG_TRY(read_structure(work, error));
  if (request->index)
    TUG_TRY(tug_structure_read_index(work->structure, request->index, error));
  const char *name = request->structure ? request->structure : request->frames.paths[0];
  TUG_TRY(tug_sequence_meet(work->input, work->structure, name, error));
  if (request->moves && !tug_has_cell(work->structure->cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "neither %s nor %s has a periodic cell",
                    request->frames.paths[0], name);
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
             work->info.first_number);
  tug_selection_destroy(selection);
  if (status == TUG_OK)
    status = tug_select(text, work->structure, NULL, NULL, ids, count, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", flag);
  return status;
}

/* Only the atoms that are written or fitted, and those that they depend on, are read and moved. */
static tug_status prepare_atoms(job *work, int threads, bool *used, tug_error *error) {
  const tug_rewriting *request = work->request;
  tug_structure *structure = work->structure;
  const int32_t atom_count = structure->atom_count;
  tug_wrapping wrapping = request->wrapping;
  TUG_TRY(select_atoms(work, "--select", request->select, &work->selection,
                       &wrapping.selection_count, error));
  TUG_TRY(select_atoms(work, "--center-select", request->center_select, &work->center_selection,
                       &wrapping.center_count, error));
  wrapping.selection = work->selection;
  wrapping.center_selection = work->center_selection;
  work->subset = (tug_subset){structure, NULL, structure->atom_count, "mdtug", 0};
  TUG_TRY(
      select_atoms(work, "--write", request->write, &work->written, &work->subset.count, error));
  work->subset.ids = work->subset.count < structure->atom_count ? work->written : NULL;
  TUG_TRY(select_atoms(work, "--fit", request->fit, &work->fit.ids, &work->fit.count, error));
  for (int32_t j = 0; j < work->subset.count; j++)
    used[tug_subset_id(&work->subset, j)] = true;
  for (int32_t j = 0; j < work->fit.count; j++)
    used[work->fit.ids[j]] = true;
  if (request->moves)
    TUG_TRY(tug_moving_prepare(&work->moving, request, wrapping, structure, used, threads, error));
  for (int32_t id = 0; id < atom_count; id++)
    work->needed = used[id] ? id + 1 : work->needed;
  if (request->fit)
    TUG_TRY(tug_fit_create(&work->fit, work->fit.ids, work->fit.count, structure, error));
  return request->reference ? tug_fit_read_reference(&work->fit, request->reference, request->fit,
                                                     structure, error)
                            : TUG_OK;
}

/* A PSF holds masses and bonds, and the other text formats elements. */
static tug_status complete_labels(tug_structure *structure, bool for_psf, tug_error *error) {
  if (!(structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES)))
    return TUG_OK;
  if (for_psf)
    TUG_TRY(tug_structure_need_masses(structure, error));
  return tug_structure_need_elements(structure, error);
}

static tug_status open_outputs(job *work, tug_error *error) {
  const tug_rewriting *request = work->request;
  const tug_format *format = work->format;
  bool labelled = format->writes & TUG_WRITES_LABELS;
  bool beside = request->write && format != &tug_pdb_format && format != &tug_gro_format &&
                format != &tug_psf_format;
  if (beside || (labelled && format != &tug_gro_format))
    TUG_TRY(complete_labels(work->structure, beside || format == &tug_psf_format, error));
  if (format == &tug_coor_format && work->info.chosen.frame_count > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s can hold one frame, not %" PRId64 ": choose it with --first and --last",
                    request->output, work->info.chosen.frame_count);
  int own = work->info.chosen.decimals;
  work->subset.decimals =
      (int)(request->decimals ? request->decimals : (int64_t)fmin(fmax(own, 3), TUG_MOST_DECIMALS));
  tug_pipeline_catch_signals();
  TUG_TRY(tug_writer_create(format, request->output, &work->subset, &work->info.chosen,
                            &work->writer, error));
  if (beside)
    return tug_subset_files_open(&work->subset_files, request, work->subset, error);
  if (!labelled) { /* the structure takes more memory than the frames in flight */
    tug_structure_destroy(work->structure);
    work->structure = NULL;
  }
  return TUG_OK;
}

static tug_status copy_frames(job *work, int threads, tug_error *error) {
  const tug_trajectory_info *info = &work->info.chosen;
  tug_pipeline line = {.thread_count = threads,
                       .context = work,
                       .atom_count = info->atom_count,
                       .with_velocities =
                           info->has_velocities && work->format->writes & TUG_WRITES_VELOCITIES,
                       .with_forces = info->has_forces && work->format->writes & TUG_WRITES_FORCES,
                       .frame_count = work->format == &tug_psf_format ? 1
                                      : work->moving.follows          ? work->info.frames_in_range
                                                                      : info->frame_count};
  line.stages[line.stage_count++] = (tug_pipeline_stage){locate, true};
  if (info->concurrent)
    line.stages[line.stage_count++] = (tug_pipeline_stage){load, false};
  if (work->request->moves)
    line.stages[line.stage_count++] = (tug_pipeline_stage){move_atoms, work->moving.in_order};
  if (work->fit.count && !work->fit.has_reference)
    line.stages[line.stage_count++] = (tug_pipeline_stage){keep_reference, true};
  line.stages[line.stage_count++] = (tug_pipeline_stage){fit_and_print, false};
  line.stages[line.stage_count++] = (tug_pipeline_stage){append, true};
  return tug_pipeline_run(&line, error);
}

static tug_status run(job *work, tug_error *error) {
  TUG_TRY(open_inputs(work, error));
  int32_t atom_count = work->structure->atom_count;
  int threads = (int)fmin(tug_pipeline_threads(atom_count), (double)work->info.frames_in_range);
  bool *used = calloc((size_t)atom_count, sizeof *used);
  tug_status status = used ? prepare_atoms(work, threads, used, error) : TUG_NO_MEMORY(error);
  free(used);
  TUG_TRY(status);
  TUG_TRY(open_outputs(work, error));
  TUG_TRY(copy_frames(work, threads, error));
  TUG_TRY(tug_writer_finish(work->writer, error));
  return tug_subset_files_finish(&work->subset_files, error);
}

tug_status tug_rewrite(const tug_rewriting *request, tug_error *error) {
  job work = {.request = request, .format = tug_format_for_output(request->output)};
  tug_status status = run(&work, error);
  tug_writer_destroy(work.writer);
  tug_subset_files_close(&work.subset_files);
  tug_pipeline_pass_on_signal();
  tug_moving_destroy(&work.moving);
  tug_fit_destroy(&work.fit);
  tug_sequence_close(work.input);
  tug_structure_destroy(work.structure);
  free(work.written);
  free(work.selection);
  free(work.center_selection);
  return status;
}

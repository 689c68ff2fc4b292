/* A line of PATH.gaps is written before its frame and removed after it, so a kill can only leave a
 * line too many, for a frame that the file does not have. */
#include "hook/sidecar/clients/stream/dcd_file.h"

#include "hook/base/log.h"
#include "hook/sidecar/clients/abandoned.h"

#include <inttypes.h>

static tug_dcd_series last_series(const tug_dcd_file *file) {
  tug_trajectory_info info = tug_dcd_info(file->writer);
  return tug_dcd_gaps_series(&file->gaps, &info, INT64_MAX);
}

/* For a file that has frames. */
static int64_t last_step(const tug_dcd_file *file) {
  tug_trajectory_info info = tug_dcd_info(file->writer);
  return tug_dcd_gaps_step(&file->gaps, &info, info.frame_count - 1);
}

tug_status tug_dcd_file_open(tug_dcd_file *file, const char *path, const char *label, bool replay,
                             const tug_trajectory_info *info, tug_error *error) {
  *file = (tug_dcd_file){.path = path, .label = label, .replay = replay};
  tug_dcd_gaps_start(&file->gaps, path);
  TUG_TRY(
      tug_dcd_create(path, replay ? TUG_DCD_WHOLE : TUG_DCD_CONTINUE, info, &file->writer, error));
  if (replay || !tug_dcd_is_ours(file->writer))
    return TUG_OK;
  tug_trajectory_info held = tug_dcd_info(file->writer);
  bool surplus;
  TUG_TRY(tug_dcd_gaps_read(&file->gaps, &held, &surplus, error));
  return surplus ? tug_dcd_gaps_save(&file->gaps, error) : TUG_OK;
}

void tug_dcd_file_close(tug_dcd_file *file) {
  tug_dcd_destroy(file->writer);
  tug_dcd_gaps_free(&file->gaps);
}

static tug_status move_aside(tug_dcd_file *file, tug_dcd_series from, tug_abandoned *aside,
                             tug_error *error) {
  TUG_TRY(tug_abandoned_open(aside, file->path, error));
  TUG_TRY(tug_dcd_copy_tail(file->writer, from.frame, from.step, aside->output.fd, error));
  TUG_TRY(tug_abandoned_commit(aside, error));
  tug_note("%s: the frames of steps %" PRId64 " to %" PRId64 " are moved to %s", file->label,
           from.step, last_step(file), aside->output.target);
  return tug_dcd_shorten(file->writer, from.frame, error);
}

/* Each series goes to a file of its own, whose header then gives its steps. */
static tug_status cut_from(tug_dcd_file *file, int64_t step, tug_error *error) {
  while (tug_dcd_info(file->writer).frame_count && last_step(file) >= step) {
    int64_t stride = tug_dcd_info(file->writer).stride;
    tug_dcd_series series = last_series(file);
    int64_t kept = step > series.step ? (step - series.step + stride - 1) / stride : 0;
    tug_abandoned aside;
    tug_status status = move_aside(
        file, (tug_dcd_series){series.frame + kept, series.step + kept * stride}, &aside, error);
    tug_output_close(&aside.output);
    TUG_TRY(status);
    if (!kept && file->gaps.count) {
      file->gaps.count--;
      TUG_TRY(tug_dcd_gaps_save(&file->gaps, error));
    }
  }
  return TUG_OK;
}

tug_status tug_dcd_file_rewind(tug_dcd_file *file, const tug_evaluation *evaluation,
                               tug_error *error) {
  if (!file->writer || file->replay || !tug_dcd_is_ours(file->writer))
    return TUG_OK;
  return cut_from(
      file, tug_first_abandoned_frame(evaluation, tug_dcd_info(file->writer).first_step), error);
}

static tug_status name_gap(tug_dcd_file *file, int64_t step, tug_error *error) {
  tug_trajectory_info info = tug_dcd_info(file->writer);
  if (!file->replay || !file->gaps.count)
    tug_note("warning: %s: %s has no frames between steps %" PRId64 " and %" PRId64
             ". Its header cannot show that, so other programs give the later frames wrong times; "
             "%s has their steps",
             file->label, file->path, last_step(file), step, file->gaps.path);
  TUG_TRY(tug_dcd_gaps_add(&file->gaps, (tug_dcd_series){info.frame_count, step}, error));
  return file->replay ? TUG_OK : tug_dcd_gaps_save(&file->gaps, error);
}

tug_status tug_dcd_file_write(tug_dcd_file *file, const tug_evaluation *evaluation,
                              const float *positions, tug_error *error) {
  int64_t step = evaluation->step;
  bool ours = tug_dcd_is_ours(file->writer), first = !file->written, same = false;
  file->written = true;
  if (tug_dcd_info(file->writer).frame_count && (ours ? last_step(file) == step : first))
    TUG_TRY(tug_dcd_ends_with(file->writer, positions, evaluation->cell, &same, error));
  if (same)
    return TUG_OK;
  if (ours)
    TUG_TRY(cut_from(file, step, error));
  tug_trajectory_info info = tug_dcd_info(file->writer);
  bool in_turn = !info.frame_count || step == last_step(file) + info.stride;
  if (!in_turn && ours)
    TUG_TRY(name_gap(file, step, error));
  else if (!in_turn && first)
    tug_note("warning: %s: another program wrote %s, so it is only added to; its header will count "
             "step %" PRId64 " as %" PRId64,
             file->label, file->path, step, last_step(file) + info.stride);
  tug_dcd_set_origin(file->writer, step, evaluation->dt);
  return tug_dcd_write(file->writer, positions, evaluation->cell, error);
}

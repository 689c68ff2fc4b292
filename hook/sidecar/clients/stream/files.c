#include "hook/sidecar/clients/stream/files.h"

#include "hook/base/integers.h"
#include "hook/base/log.h"

#include <inttypes.h>

enum { DCD_MARK, XYZ_MARK }; /* frames, and the two numbers of a tug_file_mark */

/* A format prints to a FILE. This one passes the text on to the resumable file, which counts the
 * bytes for the next sidecar. */
static ssize_t pass_on_xyz(void *cookie, const char *text, size_t bytes) {
  tug_stream_files *files = cookie;
  return tug_resumable_write(&files->xyz, text, bytes, &files->xyz_error) == TUG_OK ? (ssize_t)bytes
                                                                                    : 0;
}

tug_status tug_stream_files_open(tug_stream_files *files, tug_client *client, const tug_run *run,
                                 const char *dcd, const char *xyz, int32_t count,
                                 tug_error *error) {
  *files = (tug_stream_files){.client = client,
                              .structure = run->structure,
                              .replay = run->replay_interval,
                              .dcd_path = dcd};
  if (xyz && (run->structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES)))
    TUG_TRY(tug_structure_need_elements(run->structure, error));
  TUG_TRY(tug_resumable_open(&files->xyz, xyz, run,
                             (tug_file_mark *)&client->observing.marks[XYZ_MARK], error));
  TUG_TRY(tug_resumable_cut(&files->xyz, files->xyz.length, error));
  if (xyz) {
    files->xyz_text = fopencookie(files, "w", (cookie_io_functions_t){.write = pass_on_xyz});
    if (!files->xyz_text)
      return TUG_NO_MEMORY(error);
  }
  if (!dcd)
    return TUG_OK;
  if (count < run->structure->atom_count) {
    files->subset = malloc(3 * sizeof(float) * (size_t)count);
    if (!files->subset)
      return TUG_NO_MEMORY(error);
  }
  tug_trajectory_info info = {.atom_count = count,
                              .stride = tug_lcm(client->observing.pacing.paces[0].every,
                                                run->replay_interval ? run->replay_interval : 1)};
  TUG_TRY(tug_dcd_create(dcd, files->replay ? TUG_DCD_WHOLE : TUG_DCD_CONTINUE, &info, &files->dcd,
                         error));
  if (!run->resuming)
    client->observing.marks[DCD_MARK] = tug_dcd_info(files->dcd).frame_count;
  return TUG_OK;
}

static tug_status write_dcd(tug_stream_files *files, const tug_evaluation *evaluation,
                            const float *frame, const int32_t *ids, int32_t count,
                            tug_error *error) {
  tug_trajectory_info info = tug_dcd_info(files->dcd);
  int64_t *mark = &files->client->observing.marks[DCD_MARK];
  int64_t next = info.first_step + info.frame_count * info.stride;
  if (!info.frame_count) {
    tug_dcd_set_origin(files->dcd, evaluation->step, evaluation->dt);
  } else if (!files->written &&
             (info.frame_count == *mark + 1 || evaluation->step == next - info.stride)) {
    *mark = info.frame_count; /* the sidecar before this one wrote the frame */
    return TUG_OK;
  } else if (!files->written && evaluation->step != next) {
    tug_note("%s: %s is continued with step %" PRId64 ", which its header will count as %" PRId64,
             files->client->label, files->dcd_path, evaluation->step, next);
  }
  size_t all = (size_t)files->structure->atom_count;
  for (size_t c = 0; files->subset && c < 3; c++)
    for (size_t j = 0; j < (size_t)count; j++)
      files->subset[j + c * (size_t)count] = frame[(size_t)ids[j] + c * all];
  TUG_TRY(
      tug_dcd_write(files->dcd, files->subset ? files->subset : frame, evaluation->cell, error));
  *mark = info.frame_count + 1;
  return TUG_OK;
}

static tug_status write_xyz(tug_stream_files *files, const tug_evaluation *evaluation,
                            const float *frame, const int32_t *ids, int32_t count,
                            tug_error *error) {
  tug_xyz_format.print(
      &(tug_subset){files->structure, ids, count, ""},
      &(tug_coordinates){frame, evaluation->cell, evaluation->step, evaluation->time},
      files->xyz_text);
  if (fflush(files->xyz_text) != 0 || ferror(files->xyz_text))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s", files->xyz_error.message);
  return TUG_OK;
}

tug_status tug_stream_files_write(tug_stream_files *files, const tug_evaluation *evaluation,
                                  const float *frame, const int32_t *ids, int32_t count,
                                  tug_error *error) {
  if (files->dcd)
    TUG_TRY(write_dcd(files, evaluation, frame, ids, count, error));
  if (files->xyz.path)
    TUG_TRY(write_xyz(files, evaluation, frame, ids, count, error));
  files->written++;
  return TUG_OK;
}

tug_status tug_stream_files_finish(tug_stream_files *files, tug_error *error) {
  tug_note("%s: %s%" PRId64 " frames", files->client->label,
           files->written ? "" : "warning: no step was a multiple of 'every', so ", files->written);
  if (!files->dcd || !files->written)
    return TUG_OK;
  if (files->replay)
    TUG_TRY(tug_resumable_back_up(files->dcd_path, error));
  return tug_dcd_finish(files->dcd, error);
}

void tug_stream_files_close(tug_stream_files *files) {
  tug_dcd_destroy(files->dcd);
  if (files->xyz_text)
    fclose(files->xyz_text);
  tug_resumable_close(&files->xyz);
  free(files->subset);
}

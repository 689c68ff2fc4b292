#include "hook/sidecar/clients/stream/files.h"

#include "hook/base/log.h"

#include <ctype.h>
#include <inttypes.h>

enum { DCD_MARK, XYZ_MARK }; /* frames, and the out's mark */

static int64_t least_common_multiple(int64_t a, int64_t b) {
  int64_t divisor = a, multiple;
  for (int64_t rest = b, next; rest; divisor = rest, rest = next)
    next = divisor % rest;
  return __builtin_mul_overflow(a / divisor, b, &multiple) ? a : multiple;
}

tug_status tug_stream_files_open(tug_stream_files *files, tug_client *client, const tug_run *run,
                                 const char *dcd, const char *xyz, int32_t count,
                                 tug_error *error) {
  *files = (tug_stream_files){
      .client = client, .structure = run->structure, .replay = run->stride, .dcd_path = dcd};
  if (xyz && (run->structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES)))
    TUG_TRY(tug_structure_need_elements(run->structure, error));
  TUG_TRY(tug_resumable_open(&files->xyz, xyz, run, &client->marks[XYZ_MARK], error));
  if (!dcd)
    return TUG_OK;
  if (count < run->structure->atom_count) {
    files->subset = malloc(3 * sizeof(float) * (size_t)count);
    if (!files->subset)
      return TUG_NO_MEMORY(error);
  }
  tug_trajectory_info info = {.atom_count = count,
                              .stride = least_common_multiple(client->pacing.paces[0].every,
                                                              run->stride ? run->stride : 1)};
  TUG_TRY(tug_dcd_create(dcd, files->replay ? TUG_DCD_WHOLE : TUG_DCD_CONTINUE, &info, &files->dcd,
                         error));
  if (!run->resuming)
    client->marks[DCD_MARK] = tug_dcd_info(files->dcd).frame_count;
  return TUG_OK;
}

static tug_status write_dcd(tug_stream_files *files, const tug_event *event, const float *frame,
                            const int32_t *ids, int32_t count, tug_error *error) {
  tug_trajectory_info info = tug_dcd_info(files->dcd);
  int64_t *mark = &files->client->marks[DCD_MARK];
  int64_t next = info.first_step + info.frame_count * info.stride;
  if (!info.frame_count) {
    tug_dcd_set_origin(files->dcd, event->step, event->dt);
  } else if (!files->written &&
             (info.frame_count == *mark + 1 || event->step == next - info.stride)) {
    *mark = info.frame_count; /* the sidecar before this one wrote the frame */
    return TUG_OK;
  } else if (!files->written && event->step != next) {
    tug_note("%s: %s is continued with step %" PRId64 ", which its header will count as %" PRId64,
             files->client->label, files->dcd_path, event->step, next);
  }
  size_t all = (size_t)files->structure->atom_count;
  for (size_t c = 0; files->subset && c < 3; c++)
    for (size_t j = 0; j < (size_t)count; j++)
      files->subset[j + c * (size_t)count] = frame[(size_t)ids[j] + c * all];
  TUG_TRY(tug_dcd_write(files->dcd, files->subset ? files->subset : frame, event->cell, error));
  *mark = info.frame_count + 1;
  return TUG_OK;
}

static tug_status write_xyz(tug_stream_files *files, const tug_event *event, const float *frame,
                            const int32_t *ids, int32_t count, tug_error *error) {
  const double *h = event->cell;
  TUG_TRY(tug_resumable_print(
      &files->xyz, error,
      "%d\nLattice=\"%.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g\" "
      "Properties=species:S:1:pos:R:3:index:I:1 step=%" PRId64 " time=%.12g\n",
      count, h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], h[8], event->step, event->time));
  size_t all = (size_t)files->structure->atom_count, used = 0;
  char text[1 << 15];
  for (int32_t j = 0; j < count; j++) {
    const char *element = files->structure->atoms[ids[j]].element;
    const float *x = &frame[ids[j]];
    int letters = isalpha((unsigned char)element[0]) ? 1 + !!isalpha((unsigned char)element[1]) : 0;
    used += (size_t)snprintf(text + used, sizeof text - used, "%.*s %.4f %.4f %.4f %d\n",
                             letters ? letters : 1, letters ? element : "X", x[0], x[all],
                             x[2 * all], ids[j]);
    if (j == count - 1 || used > sizeof text - 256) {
      TUG_TRY(tug_resumable_write(&files->xyz, text, used, error));
      used = 0;
    }
  }
  return TUG_OK;
}

tug_status tug_stream_files_write(tug_stream_files *files, const tug_event *event,
                                  const float *frame, const int32_t *ids, int32_t count,
                                  tug_error *error) {
  if (files->dcd)
    TUG_TRY(write_dcd(files, event, frame, ids, count, error));
  if (files->xyz.path)
    TUG_TRY(write_xyz(files, event, frame, ids, count, error));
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
  tug_resumable_close(&files->xyz);
  free(files->subset);
}

#include "hook/sidecar/clients/stream/files.h"

#include "hook/base/integers.h"
#include "hook/base/log.h"

#include <inttypes.h>

/* The DCD's frames, which only a successor of release 0.1.0 reads, and a tug_file_mark. */
enum { DCD_MARK, XYZ_MARK };

static void mark_dcd(const tug_stream_files *files) {
  files->client->observing.marks[DCD_MARK] = tug_dcd_info(files->dcd.writer).frame_count;
}

tug_status tug_stream_files_open(tug_stream_files *files, tug_client *client, const tug_run *run,
                                 int32_t count, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  const char *dcd = s->dcd, *xyz = s->xyz, *others[] = {s->xtc, s->trr, s->gro, s->models};
  const tug_format *const formats[] = {&tug_xtc_format, &tug_trr_format, &tug_gro_format,
                                       &tug_pdb_format};
  *files = (tug_stream_files){.client = client, .structure = run->structure};
  if ((xyz || s->models) && (run->structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES)))
    TUG_TRY(tug_structure_need_elements(run->structure, error));
  if (xyz)
    TUG_TRY(tug_xyz_file_open(&files->xyz, xyz, client->label, run,
                              (tug_file_mark *)&client->observing.marks[XYZ_MARK], error));
  for (int i = 0; i < 4; i++)
    if (others[i])
      TUG_TRY(tug_frame_file_open(&files->others[files->other_count++], formats[i], others[i],
                                  count, client->label, run, error));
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
  TUG_TRY(tug_dcd_file_open(&files->dcd, dcd, client->label, run->replay_interval, &info, error));
  mark_dcd(files);
  return TUG_OK;
}

tug_status tug_stream_files_rewind(tug_stream_files *files, const tug_evaluation *evaluation,
                                   tug_error *error) {
  TUG_TRY(tug_dcd_file_rewind(&files->dcd, evaluation, error));
  for (int i = 0; i < files->other_count; i++)
    TUG_TRY(tug_frame_file_rewind(&files->others[i], evaluation, error));
  return tug_xyz_file_rewind(&files->xyz, evaluation, error);
}

bool tug_stream_files_have_earlier(const tug_stream_files *files, int64_t step) {
  tug_trajectory_info dcd =
      files->dcd.writer ? tug_dcd_info(files->dcd.writer) : (tug_trajectory_info){0};
  bool any =
      (dcd.frame_count && dcd.first_step < step) || tug_xyz_file_has_earlier(&files->xyz, step);
  for (int i = 0; i < files->other_count; i++)
    any |= files->others[i].count && files->others[i].first_step < step;
  return any;
}

static tug_status write_dcd(tug_stream_files *files, const tug_evaluation *evaluation,
                            const float *frame, const int32_t *ids, int32_t count,
                            tug_error *error) {
  size_t all = (size_t)files->structure->atom_count;
  for (size_t c = 0; files->subset && c < 3; c++)
    for (size_t j = 0; j < (size_t)count; j++)
      files->subset[j + c * (size_t)count] = frame[(size_t)ids[j] + c * all];
  TUG_TRY(
      tug_dcd_file_write(&files->dcd, evaluation, files->subset ? files->subset : frame, error));
  mark_dcd(files);
  return TUG_OK;
}

tug_status tug_stream_files_write(tug_stream_files *files, const tug_snapshot *snapshot,
                                  const tug_subset *atoms, tug_error *error) {
  const tug_frame frame = tug_snapshot_frame(snapshot, files->structure->atom_count);
  if (files->dcd.writer)
    TUG_TRY(write_dcd(files, snapshot->evaluation, frame.xyz, atoms->ids, atoms->count, error));
  if (files->xyz.text.path)
    TUG_TRY(tug_xyz_file_write(&files->xyz, atoms, &frame, error));
  for (int i = 0; i < files->other_count; i++) {
    /* Whether a snapshot has velocities may depend on viewers, which must not change a GRO. */
    tug_frame own = frame;
    if (files->others[i].format != &tug_trr_format)
      own.velocities = NULL;
    TUG_TRY(tug_frame_file_write(&files->others[i], atoms, &own, error));
  }
  files->written++;
  return TUG_OK;
}

tug_status tug_stream_files_finish(tug_stream_files *files, tug_error *error) {
  tug_note("%s: %s%" PRId64 " frames", files->client->label,
           files->written ? "" : "warning: no step was a multiple of 'every', so ", files->written);
  if (!files->dcd.writer || !files->written)
    return TUG_OK;
  if (files->dcd.replay) {
    TUG_TRY(tug_resumable_back_up(files->dcd.path, error));
    TUG_TRY(tug_resumable_back_up(files->dcd.gaps.path, error));
  }
  TUG_TRY(tug_dcd_finish(files->dcd.writer, error));
  return files->dcd.replay ? tug_dcd_gaps_save(&files->dcd.gaps, error) : TUG_OK;
}

void tug_stream_files_close(tug_stream_files *files) {
  tug_dcd_file_close(&files->dcd);
  tug_xyz_file_close(&files->xyz);
  for (int i = 0; i < files->other_count; i++)
    tug_frame_file_close(&files->others[i]);
  free(files->subset);
}

#include "hook/sidecar/clients/stream/fitting.h"

#include "hook/base/log.h"
#include "hook/molecule/select/select.h"

#include <inttypes.h>
#include <unistd.h>

tug_status tug_stream_fitting_create(tug_stream_fitting *self, const tug_client *client,
                                     const tug_run *run, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  self->label = client->label;
  self->structure = run->structure;
  int32_t *ids, count;
  TUG_TRY(tug_select_strictly(s->fit, run->structure, &ids, &count, error));
  TUG_TRY(tug_fit_create(&self->fit, ids, count, run->structure, error));
  if (s->reference)
    return tug_fit_read_reference(&self->fit, s->reference, s->fit, run->structure, error);
  if (tug_stream_first_file(s) && !run->replay_interval)
    snprintf(self->kept_path, sizeof self->kept_path, "%s.fit.coor", tug_stream_first_file(s));
  return TUG_OK;
}

void tug_stream_fitting_destroy(tug_stream_fitting *self) {
  tug_fit_destroy(&self->fit);
  for (int i = 0; i < 3; i++)
    free(self->copies[i]);
}

static tug_status keep_reference(const tug_stream_fitting *self, const tug_frame *frame,
                                 tug_error *error) {
  const tug_subset atoms = {.ids = self->fit.ids, .count = self->fit.count};
  tug_writer *writer;
  TUG_TRY(tug_writer_create(&tug_coor_format, self->kept_path, &atoms, NULL, &writer, error));
  tug_status status = tug_writer_write(writer, frame, TUG_NO_MODEL, error);
  if (status == TUG_OK)
    status = tug_writer_finish(writer, error);
  tug_writer_destroy(writer);
  return status;
}

static tug_status find_reference(tug_stream_fitting *self, const tug_stream_files *files,
                                 const tug_frame *frame, tug_error *error) {
  bool goes_on = *self->kept_path && tug_stream_files_have_earlier(files, frame->step);
  if (goes_on && access(self->kept_path, F_OK) == 0)
    return tug_fit_read_reference(&self->fit, self->kept_path, NULL, self->structure, error);
  if (goes_on)
    tug_note("warning: %s: there is no %s, so the frames from step %" PRId64
             " on are fitted to that step's, unlike those before",
             self->label, self->kept_path, frame->step);
  tug_fit_adopt(&self->fit, frame, self->fit.ids);
  return *self->kept_path ? keep_reference(self, frame, error) : TUG_OK;
}

tug_status tug_stream_fitting_apply(tug_stream_fitting *self, const tug_stream_files *files,
                                    const tug_subset *shown, tug_snapshot *snapshot,
                                    tug_error *error) {
  size_t bytes = sizeof(float[3]) * (size_t)self->structure->atom_count;
  float **arrays[] = {&snapshot->positions, &snapshot->velocities, &snapshot->forces};
  for (int i = 0; i < 3; i++) {
    if (*arrays[i] && !self->copies[i])
      self->copies[i] = malloc(bytes);
    if (*arrays[i] && !self->copies[i])
      return TUG_NO_MEMORY(error);
    if (*arrays[i])
      *arrays[i] = memcpy(self->copies[i], *arrays[i], bytes);
  }
  tug_frame frame = tug_snapshot_frame(snapshot, self->structure->atom_count);
  if (!self->fit.has_reference)
    TUG_TRY(find_reference(self, files, &frame, error));
  return tug_fit_apply(&self->fit, shown, &frame, error);
}

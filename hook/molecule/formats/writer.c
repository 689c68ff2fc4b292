#include "hook/molecule/formats/writer.h"

#include "hook/base/error.h"
#include "hook/base/integers.h"
#include "hook/base/log.h"
#include "hook/molecule/formats/charmm/dcd_gaps.h"
#include "hook/molecule/formats/charmm/dcd_writer.h"
#include "hook/molecule/formats/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct tug_writer {
  const tug_format *format;
  const char *path;
  tug_subset subset;
  bool noted_turn;
  /* For a format that prints its frames. */
  tug_output output;
  FILE *file;
  /* For DCD. */
  tug_dcd_writer *dcd;
  tug_dcd_gaps gaps;
  int64_t last_step;
  bool counts_on, noted_time; /* the steps do not ascend, so the header's own are left to stand */
};

static tug_status start_draft(tug_draft *draft, tug_error *error) {
  if (!draft->stream)
    draft->stream = open_memstream(&draft->bytes, &draft->length);
  return draft->stream && fseek(draft->stream, 0, SEEK_SET) == 0 ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status end_draft(tug_draft *draft, tug_error *error) {
  return fflush(draft->stream) != 0 || ferror(draft->stream) ? TUG_NO_MEMORY(error) : TUG_OK;
}

tug_status tug_draft_print(tug_draft *draft, const tug_format *format, const tug_subset *subset,
                           const tug_frame *frame, int64_t model, tug_error *error) {
  TUG_TRY(start_draft(draft, error));
  TUG_TRY(format->print(subset, frame, model, draft->stream, error));
  return end_draft(draft, error);
}

void tug_draft_free(tug_draft *draft) {
  if (draft->stream)
    fclose(draft->stream);
  free(draft->bytes);
}

static tug_status blame(const tug_writer *self, tug_status status, tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", self->path);
  return status;
}

static tug_status cannot_write(const tug_writer *self, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s: cannot write: %s", self->path, strerror(errno));
}

static tug_status start(tug_writer *self, const tug_trajectory_info *info, tug_error *error) {
  if (!self->format->print) {
    tug_trajectory_info own = *info;
    own.atom_count = self->subset.count;
    tug_dcd_gaps_start(&self->gaps, self->path);
    return tug_dcd_create(self->path, TUG_DCD_WHOLE, &own, &self->dcd, error);
  }
  TUG_TRY(blame(self, tug_format_check_output(self->format, self->path, error), error));
  TUG_TRY(blame(self, tug_output_open(&self->output, self->path, error), error));
  self->file = tug_output_text(&self->output);
  return self->file ? TUG_OK : cannot_write(self, error);
}

tug_status tug_writer_create(const tug_format *format, const char *path, const tug_subset *subset,
                             const tug_trajectory_info *info, tug_writer **writer,
                             tug_error *error) {
  tug_writer *self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  self->format = format;
  self->path = path;
  self->subset = *subset;
  self->output.fd = -1;
  tug_status status = start(self, info, error);
  if (status == TUG_OK)
    *writer = self;
  else
    tug_writer_destroy(self);
  return status;
}

/* A DCD of all atoms is written straight from the frame, and one of some from their planes. */
tug_status tug_writer_prepare(const tug_writer *self, const tug_frame *frame, int64_t model,
                              tug_draft *draft, tug_error *error) {
  if (!self->dcd)
    return tug_draft_print(draft, self->format, &self->subset, frame, model, error);
  TUG_TRY(start_draft(draft, error));
  for (size_t c = 0; self->subset.ids && c < 3; c++)
    for (int32_t j = 0, end = 0; j < self->subset.count; j = end) {
      const int32_t *ids = self->subset.ids;
      end = tug_ids_run_end(ids, self->subset.count, j);
      fwrite(frame->xyz + c * (size_t)frame->atom_count + ids[j], sizeof(float), (size_t)(end - j),
             draft->stream);
    }
  return end_draft(draft, error);
}

static tug_status keep_step(tug_writer *self, const tug_frame *frame, tug_error *error) {
  tug_trajectory_info info = tug_dcd_info(self->dcd);
  int64_t gap = frame->step - self->last_step;
  self->last_step = frame->step;
  if (info.frame_count && gap <= 0 && !self->counts_on)
    tug_note("warning: %s: the step goes back to %" PRId64 " at frame %" PRId64
             ", which a DCD cannot hold: it counts on instead, and an XTC or TRR would not",
             self->path, frame->step, info.frame_count);
  self->counts_on |= info.frame_count && gap <= 0;
  if (self->counts_on)
    return TUG_OK;
  double implied = (double)frame->step * info.dt;
  if (fabs(implied - frame->time) > 1e-4 * fabs(implied) + 1e-3 * info.dt && !self->noted_time) {
    tug_note("warning: %s: a DCD's time is its step times one time step, so frame %" PRId64
             " is at %.9g ps in place of %.9g",
             self->path, info.frame_count, implied, frame->time);
    self->noted_time = true;
  }
  if (!info.frame_count || gap == info.stride)
    return TUG_OK;
  if (!self->gaps.count)
    tug_note("warning: %s: the frames are not evenly spaced from frame %" PRId64
             " on. Its header cannot show that, so other programs give them wrong times; %s has "
             "their steps",
             self->path, info.frame_count, self->gaps.path);
  return tug_dcd_gaps_add(&self->gaps, (tug_dcd_series){info.frame_count, frame->step}, error);
}

tug_status tug_writer_append(tug_writer *self, const tug_frame *frame, const tug_draft *draft,
                             tug_error *error) {
  if (self->dcd) {
    TUG_TRY(keep_step(self, frame, error));
    return tug_dcd_write(self->dcd, self->subset.ids ? (void *)draft->bytes : frame->xyz,
                         frame->cell, error);
  }
  if (!self->noted_turn && !(self->format->writes & TUG_WRITES_ANY_CELL) &&
      tug_cell_upright(frame->cell).turned) {
    tug_note("%s: frames are rotated to put a along x and b in the xy plane, as %s implies",
             self->path, self->format->name);
    self->noted_turn = true;
  }
  return fwrite(draft->bytes, 1, draft->length, self->file) == draft->length
             ? TUG_OK
             : cannot_write(self, error);
}

tug_status tug_writer_write(tug_writer *self, const tug_frame *frame, int64_t model,
                            tug_error *error) {
  tug_draft draft = {0};
  tug_status status = tug_writer_prepare(self, frame, model, &draft, error);
  if (status == TUG_OK)
    status = tug_writer_append(self, frame, &draft, error);
  tug_draft_free(&draft);
  return status;
}

tug_status tug_writer_finish(tug_writer *self, tug_error *error) {
  if (self->dcd) {
    TUG_TRY(tug_dcd_finish(self->dcd, error));
    return tug_dcd_gaps_save(&self->gaps, error);
  }
  int closed = fclose(self->file);
  self->file = NULL;
  return closed != 0 ? cannot_write(self, error)
                     : blame(self, tug_output_commit(&self->output, error), error);
}

void tug_writer_destroy(tug_writer *self) {
  if (!self)
    return;
  if (self->file)
    fclose(self->file);
  tug_output_close(&self->output);
  tug_dcd_destroy(self->dcd);
  tug_dcd_gaps_free(&self->gaps);
  free(self);
}

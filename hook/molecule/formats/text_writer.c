/* Writes a trajectory in any text format whose frames simply follow each other. */
#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct text_writer {
  tug_trajectory_request request;
  tug_output output;
  FILE *file;
  int64_t written;
} text_writer;

static tug_status cannot_write(const text_writer *self, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s: cannot write: %s", self->request.path,
                  strerror(errno));
}

static tug_status create(const tug_trajectory_request *request, void **state, tug_error *error) {
  if (request->structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES))
    TUG_TRY(tug_structure_need_elements(request->structure, error));
  text_writer *self = *state = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  self->request = *request;
  self->output.fd = -1;
  tug_status status = tug_format_check_output(request->format, request->path, error);
  if (status == TUG_OK)
    status = tug_output_open(&self->output, request->path, error);
  if (status != TUG_OK) {
    tug_error_prefix(error, "%s", request->path);
    return status;
  }
  self->file = tug_output_text(&self->output);
  return self->file ? TUG_OK : cannot_write(self, error);
}

static tug_status write_frame(void *state, const float *xyz, const double cell[9],
                              tug_error *error) {
  text_writer *self = state;
  const tug_trajectory_request *request = &self->request;
  int64_t step = request->info.first_step + self->written++ * request->info.stride;
  tug_subset all = {request->structure, NULL, request->structure->atom_count, ""};
  request->format->print(&all, &(tug_coordinates){xyz, cell, step, (double)step * request->info.dt},
                         self->file);
  return ferror(self->file) ? cannot_write(self, error) : TUG_OK;
}

static tug_status finish(void *state, tug_error *error) {
  text_writer *self = state;
  int closed = fclose(self->file);
  self->file = NULL;
  if (closed != 0)
    return cannot_write(self, error);
  tug_status status = tug_output_commit(&self->output, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", self->request.path);
  return status;
}

static void destroy(void *state) {
  text_writer *self = state;
  if (self->file)
    fclose(self->file);
  tug_output_close(&self->output);
  free(self);
}

const tug_frame_writer tug_text_writer = {create, write_frame, finish, destroy};

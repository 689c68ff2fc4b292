#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"

#include <string.h>

static tug_status fill(const tug_input *input, tug_builder *builder, tug_error *error) {
  const tug_format *format;
  TUG_TRY(tug_format_of(input, &format, error));
  if (!format->read_structure)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this %s file holds no structure: give a %s file",
                    format->name, tug_formats_for(TUG_READ_STRUCTURE).text);
  TUG_TRY(format->read_structure(input, builder, error));
  if (builder->structure->atom_count == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this %s file has no atoms", format->name);
  return tug_structure_index(builder->structure, error);
}

tug_status tug_structure_read_input(const tug_input *input, tug_structure **structure,
                                    tug_error *error) {
  tug_builder builder = {0};
  TUG_TRY(tug_structure_create(0, &builder.structure, error));
  tug_status status = fill(input, &builder, error);
  if (status == TUG_OK)
    *structure = builder.structure;
  else
    tug_structure_destroy(builder.structure);
  return status;
}

tug_status tug_structure_read(const char *path, tug_structure **structure, tug_error *error) {
  tug_input input;
  const tug_format *format;
  tug_status status = tug_format_open(path, &input, &format, error);
  if (status == TUG_OK)
    status = tug_structure_read_input(&input, structure, error);
  tug_input_close(&input);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  return status;
}

static tug_status open_frame(const tug_input *input, void **state, tug_trajectory_info *info,
                             tug_error *error) {
  tug_structure *structure;
  TUG_TRY(tug_structure_read_input(input, &structure, error));
  *state = structure;
  info->atom_count = structure->atom_count;
  info->frame_count = 1;
  return TUG_OK;
}

static tug_status read_frame(void *state, const tug_frame_place *place, tug_frame *frame,
                             tug_error *error) {
  (void)place, (void)error;
  const tug_structure *structure = state;
  size_t count = (size_t)structure->atom_count;
  for (size_t i = 0; i < 3 * count; i++)
    frame->xyz[i / 3 + i % 3 * count] = (float)structure->positions[i];
  memcpy(frame->cell, structure->cell, sizeof frame->cell);
  return TUG_OK;
}

static void close_frame(void *state) {
  tug_structure_destroy(state);
}

const tug_frame_reader tug_lone_frame_reader = {open_frame, NULL, read_frame, close_frame};

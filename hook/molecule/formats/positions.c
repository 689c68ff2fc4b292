#include "hook/molecule/formats/positions.h"

#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/lines.h"

static tug_status read_atom(const tug_lines *lines, tug_builder *builder, tug_error *error) {
  const char *cursor = lines->text;
  double position[3];
  tug_field_next(&cursor);
  for (int c = 0; c < 3; c++)
    if (!tug_field_number(tug_field_next(&cursor), &position[c]))
      return TUG_BAD_LINE(lines, error, "expected an atom's name, and then x, y and z");
  return tug_builder_add_atom(builder, &(tug_atom){0}, position, error);
}

/* A count, a title, and one line for each atom. */
static tug_status read_xyz(tug_lines *lines, tug_builder *builder, tug_error *error) {
  TUG_TRY(tug_lines_next(lines, error));
  const char *cursor = lines->text;
  int64_t count;
  if (!cursor || !tug_field_integer(tug_field_next(&cursor), &count) || count < 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "line 1: expected the number of atoms");
  TUG_TRY(tug_lines_next(lines, error));
  while (builder->structure->atom_count < count) {
    TUG_TRY(tug_lines_next(lines, error));
    if (!lines->text)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the file ends after %d of its %lld atoms",
                      builder->structure->atom_count, (long long)count);
    TUG_TRY(read_atom(lines, builder, error));
  }
  return tug_structure_index(builder->structure, error);
}

tug_status tug_positions_read(const char *path, tug_structure **structure, tug_error *error) {
  if (tug_format_named(path) != &tug_xyz_format)
    return tug_structure_read(path, structure, error);
  tug_builder builder = {0};
  tug_lines *lines;
  TUG_TRY(tug_structure_create(0, &builder.structure, error));
  tug_status status = tug_lines_open(path, &lines, error);
  if (status == TUG_OK) {
    status = read_xyz(lines, &builder, error);
    tug_lines_close(lines);
  }
  if (status != TUG_OK) {
    tug_error_prefix(error, "%s", path);
    tug_structure_destroy(builder.structure);
    return status;
  }
  *structure = builder.structure;
  return TUG_OK;
}

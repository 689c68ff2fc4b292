#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"

static tug_status fill(const char *path, tug_builder *builder, tug_error *error) {
  const tug_format *format;
  TUG_TRY(tug_format_of(path, &format, error));
  if (!format->read_structure)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this %s file holds no structure: give a %s file",
                    format->name, tug_formats_for(TUG_READ_STRUCTURE).text);
  TUG_TRY(format->read_structure(path, builder, error));
  if (builder->structure->atom_count == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this %s file has no atoms", format->name);
  return tug_structure_index(builder->structure, error);
}

tug_status tug_structure_read(const char *path, tug_structure **structure, tug_error *error) {
  tug_builder builder = {0};
  TUG_TRY(tug_structure_create(0, &builder.structure, error));
  tug_status status = fill(path, &builder, error);
  if (status != TUG_OK) {
    tug_error_prefix(error, "%s", path);
    tug_structure_destroy(builder.structure);
    return status;
  }
  *structure = builder.structure;
  return TUG_OK;
}

#include "kernels/pbc/validate.h"

#include "kernels/common/space.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

enum { MOST_ATOMS = 1 << 29 }; /* so that twice as many arcs fit 32 bits */

static tug_status check_ids(const char *name, const int32_t *ids, int64_t count, int32_t atom_count,
                            tug_error *error) {
  if (count < 0 || (count && !ids))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has a count of %" PRId64 "%s", name, count,
                    ids ? "" : " but is NULL");
  for (int64_t i = 0; i < count; i++)
    if (ids[i] < 0 || ids[i] >= atom_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s[%" PRId64 "] is %d, outside 0 to %d", name, i,
                      ids[i], atom_count - 1);
  return TUG_OK;
}

static tug_status check_choice(const char *name, unsigned value, unsigned last, tug_error *error) {
  if (value > last)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is %u, which this release does not know", name,
                    value);
  return TUG_OK;
}

static tug_status check_settings(const tug_pbc_options *options, tug_error *error) {
  TUG_TRY(tug_space_require(options->space, error));
  TUG_TRY(check_choice("operation", options->operation, TUG_PBC_CENTER, error));
  TUG_TRY(check_choice("shape", options->shape, TUG_PBC_COMPACT, error));
  TUG_TRY(check_choice("scheme", options->scheme, TUG_PBC_TOROIDAL, error));
  TUG_TRY(check_choice("flags", options->flags, TUG_PBC_FRAGMENTS | TUG_PBC_TO_ORIGIN, error));
  if (options->threads < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "threads is %d, less than 0", options->threads);
  if (options->atom_count < 1 || options->atom_count > MOST_ATOMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "atom_count is %d, outside 1 to %d",
                    options->atom_count, MOST_ATOMS);
  if (options->flags & TUG_PBC_FRAGMENTS && options->compounds)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give either compounds or TUG_PBC_FRAGMENTS");
  if (options->selection && !options->selection_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "selection is empty; NULL means all atoms");
  if ((options->center_selection || options->operation == TUG_PBC_CENTER) && !options->center_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "center_selection is empty");
  if (!isfinite(options->center[0] + options->center[1] + options->center[2]))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "center is not finite");
  return TUG_OK;
}

tug_status tug_pbc_options_adopt(const tug_pbc_options *given, tug_pbc_options *options,
                                 tug_error *error) {
  TUG_TRY(tug_struct_adopt(options, sizeof *options, TUG_SIZE_THROUGH(tug_pbc_options, center),
                           given, "tug_pbc_options", error));
  TUG_TRY(check_settings(options, error));
  int32_t count = options->atom_count;
  TUG_TRY(check_ids("selection", options->selection, options->selection_count, count, error));
  TUG_TRY(check_ids("center_selection", options->center_selection, options->center_count, count,
                    error));
  TUG_TRY(check_ids("compounds", options->compounds, options->compounds ? count : 0, count, error));
  TUG_TRY(check_ids("bonds", options->bonds, 2 * options->bond_count, count, error));
  for (int32_t id = 0; options->masses && id < count; id++)
    if (!(options->masses[id] >= 0 && isfinite(options->masses[id])))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "atom %d has a mass of %g", id, options->masses[id]);
  return TUG_OK;
}

static tug_status adopt_array(const char *name, bool real, int axes, tug_array *array,
                              tug_error *error) {
  static const int32_t sizes[] = {
      [TUG_F64] = 8, [TUG_F32] = 4, [TUG_I64] = 8, [TUG_I32] = 4, [TUG_I16] = 2, [TUG_I8] = 1};
  if (array->type < (real ? TUG_F64 : TUG_I64) || array->type > (real ? TUG_F32 : TUG_I8))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s.type must be %s", name,
                    real ? "TUG_F32 or TUG_F64" : "an integer type");
  int32_t size = sizes[array->type];
  array->stride = array->stride ? array->stride : size;
  array->scale = array->scale != 0 ? array->scale : 1;
  if (array->stride < 0 || array->stride % size)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s.stride is %d: it must be a positive multiple of %d bytes", name,
                    array->stride, size);
  for (int c = 0; c < axes; c++)
    if (!array->axis[c] || (uintptr_t)array->axis[c] % (uintptr_t)size)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s.axis[%d] is NULL or misaligned", name, c);
  bool may_negate = !real && axes == 3;
  if (array->scale != 1 && !(may_negate && array->scale == -1))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s.scale is %g: it must be 1%s", name, array->scale,
                    may_negate ? " or -1" : "");
  return TUG_OK;
}

tug_status tug_pbc_frame_adopt(const tug_pbc_frame *given, tug_pbc_frame *frame, tug_error *error) {
  TUG_TRY(tug_struct_adopt(frame, sizeof *frame, TUG_SIZE_THROUGH(tug_pbc_frame, center), given,
                           "tug_pbc_frame", error));
  TUG_TRY(adopt_array("positions", true, 3, &frame->positions, error));
  if (frame->images.axis[0])
    TUG_TRY(adopt_array("images", false, 3, &frame->images, error));
  return frame->ids.axis[0] ? adopt_array("ids", false, 1, &frame->ids, error) : TUG_OK;
}

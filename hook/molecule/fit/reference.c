#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/fit/fit.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/model/wrapping.h"
#include "hook/molecule/select/select.h"

#include <stdlib.h>
#include <string.h>

typedef struct reference {
  const char *path;
  tug_trajectory *file;
  tug_frame frame;
  tug_structure *structure; /* NULL if the file has no names */
  int32_t *selected;
} reference;

/* Force fields spell a few names differently, so a difference is no error. */
static void compare_names(const tug_fit *fit, const reference *r, const int32_t *ids,
                          const tug_structure *system) {
  if (!fit->ids || !r->structure || !(system->has & TUG_HAS_NAMES) ||
      tug_trajectory_format(r->file) == &tug_xyz_format)
    return;
  int32_t differing = 0;
  const char *theirs = "", *ours = "";
  for (int32_t j = fit->count - 1; j >= 0; j--) {
    const char *a = r->structure->atoms[ids ? ids[j] : j].name,
               *b = system->atoms[fit->ids[j]].name;
    if (strcmp(a, b) != 0) {
      differing++;
      theirs = a;
      ours = b;
    }
  }
  if (differing)
    tug_note("warning: %d of the fit's %d atoms have other names in %s, such as %s for %s; atoms "
             "are matched by their order",
             differing, fit->count, r->path, theirs, ours);
}

/* Brings the fit's molecules together, as `wrap` does with those of its centre. */
static tug_status make_whole(const tug_fit *fit, reference *r, tug_structure *system,
                             tug_error *error) {
  size_t count = (size_t)system->atom_count;
  float *xyz = r->frame.xyz;
  double *points = malloc(count * sizeof(double[3]));
  if (!points)
    return TUG_NO_MEMORY(error);
  tug_planar_to_points(xyz, count, points);
  const tug_wrapping wrapping = {.compound = TUG_BY_FRAGMENT,
                                 .shape = TUG_PBC_COMPACT,
                                 .center_selection = fit->ids,
                                 .center_count = fit->count};
  tug_pbc *plan;
  tug_status status =
      tug_wrapping_plan(&wrapping, system, points, r->frame.cell, TUG_HOST, &plan, error);
  free(points);
  if (status == TUG_OK)
    status = tug_wrapping_apply(plan, xyz, system->atom_count, r->frame.cell, NULL, error);
  tug_pbc_destroy(plan);
  if (status == TUG_OK)
    tug_note("%s splits the fit's atoms over its boundary, and is made whole", r->path);
  return status;
}

static tug_status open_reference(reference *r, tug_error *error) {
  tug_trajectory_info info;
  TUG_TRY(tug_trajectory_open(r->path, &r->file, &info, error));
  r->frame.atom_count = info.atom_count;
  r->frame.xyz = calloc((size_t)info.atom_count, sizeof(float[3]));
  if (!r->frame.xyz)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_trajectory_read(r->file, 0, r->frame.xyz, r->frame.cell, error));
  return tug_trajectory_format(r->file)->read_structure
             ? tug_structure_read(r->path, &r->structure, error)
             : TUG_OK;
}

static tug_status take(tug_fit *fit, reference *r, const char *select, tug_structure *system,
                       tug_error *error) {
  TUG_TRY(open_reference(r, error));
  int32_t count = r->frame.atom_count;
  bool has_all = count == system->atom_count;
  if (!has_all && count != fit->count && r->structure && select &&
      tug_select(select, r->structure, NULL, NULL, &r->selected, &count, NULL) != TUG_OK)
    count = 0;
  if (!has_all && count != fit->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s has %d atoms, but must have the system's %d, or the fit's %d, or as many "
                    "that the fit's selection gives",
                    r->path, r->frame.atom_count, system->atom_count, fit->count);
  const int32_t *ids = has_all ? fit->ids : r->selected;
  compare_names(fit, r, ids, system);
  if (tug_fit_is_split(fit, &r->frame, ids))
    TUG_TRY(has_all ? make_whole(fit, r, system, error)
                    : TUG_FAIL(error, TUG_ERROR_INPUT,
                               "%s splits a molecule over its boundary: make it whole, or give a "
                               "file of all atoms",
                               r->path));
  tug_fit_adopt(fit, &r->frame, ids);
  return TUG_OK;
}

tug_status tug_fit_read_reference(tug_fit *fit, const char *path, const char *select,
                                  tug_structure *system, tug_error *error) {
  reference r = {.path = path};
  tug_status status = take(fit, &r, select, system, error);
  tug_trajectory_close(r.file);
  tug_structure_destroy(r.structure);
  free(r.frame.xyz);
  free(r.selected);
  return status;
}

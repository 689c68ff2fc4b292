#include "hook/sidecar/variables/reference_file.h"

#include "hook/base/error.h"
#include "hook/base/integers.h"
#include "hook/base/log.h"
#include "hook/molecule/formats/formats.h"
#include "kernels/common/images.h"

#include <stdlib.h>

/* From one alpha carbon to the next, with a margin. */
static const double NEIGHBOURS_ANGSTROM = 4.2;

typedef struct reading {
  const char *path, *label;
  const tug_structure *system;
  tug_structure *file;
  const tug_group *atoms;
  tug_cell cell;
} reading;

static bool has_all_atoms(const reading *r) {
  return r->file->atom_count == r->system->atom_count;
}

static ptrdiff_t place_in_file(const reading *r, int32_t j) {
  return has_all_atoms(r) ? r->atoms->ids[j] : j;
}

/* Force fields spell a few names differently, so a difference is no error. */
static void compare_names(const reading *r) {
  int32_t differing = 0, first = 0;
  if (!(r->file->has & r->system->has & TUG_HAS_NAMES))
    return;
  for (int32_t j = r->atoms->count - 1; j >= 0; j--)
    if (strcmp(r->file->atoms[place_in_file(r, j)].name, r->system->atoms[r->atoms->ids[j]].name) !=
        0) {
      differing++;
      first = j;
    }
  if (differing)
    tug_note("warning: %s: %d of the %d atoms have other names in %s, such as %s for %s at index "
             "%d; atoms are matched by their order",
             r->label, differing, r->atoms->count, r->path,
             r->file->atoms[place_in_file(r, first)].name,
             r->system->atoms[r->atoms->ids[first]].name, r->atoms->ids[first]);
}

/* Whether two of the file's atoms are within `reach` only across its boundary. */
static bool are_split(const reading *r, ptrdiff_t a, ptrdiff_t b, double reach) {
  double d[3], n[3];
  for (int c = 0; c < 3; c++)
    d[c] = r->file->positions[3 * a + c] - r->file->positions[3 * b + c];
  bool far = tug_dot(d, d) > NEIGHBOURS_ANGSTROM * NEIGHBOURS_ANGSTROM;
  for (int k = 0; k < 3; k++)
    n[k] = -tug_round(tug_dot(r->cell.reciprocal[k], d));
  tug_images_add(&r->cell, n, d);
  return far && tug_images_any(n) && tug_dot(d, d) < reach * reach;
}

/* `groups` is NULL, or has the bonds between the atoms of a file that has all. */
static bool is_split(const reading *r, const tug_groups *groups) {
  const int32_t *ids = r->atoms->ids, *fragment = r->system->fragment;
  bool split = false, bonded = r->system->has & TUG_HAS_BONDS;
  for (int32_t j = 1; j < r->atoms->count; j++)
    if (!bonded || fragment[ids[j]] == fragment[ids[j - 1]])
      split |= are_split(r, place_in_file(r, j), place_in_file(r, j - 1), NEIGHBOURS_ANGSTROM);
  for (int32_t i = 0; groups && i < groups->atom_count; i++)
    if (groups->atoms[i].parent >= 0)
      split |=
          are_split(r, groups->atoms[i].id, groups->atoms[groups->atoms[i].parent].id, HUGE_VAL);
  return split;
}

static tug_status join(const reading *r, const tug_groups *groups, tug_error *error) {
  double(*positions)[3] = malloc(sizeof *positions * (size_t)groups->atom_count);
  int32_t(*images)[3] = malloc(sizeof *images * (size_t)r->atoms->count);
  tug_status status = positions && images ? TUG_OK : TUG_NO_MEMORY(error);
  for (int32_t i = 0; status == TUG_OK && i < groups->atom_count; i++)
    memcpy(positions[i], &r->file->positions[3 * (size_t)groups->atoms[i].id], sizeof *positions);
  if (status == TUG_OK)
    status = tug_groups_join_atoms(groups, (const double *)positions, &r->cell, &(tug_join){0},
                                   images, error);
  for (int32_t j = 0; status == TUG_OK && j < r->atoms->count; j++)
    tug_images_add(&r->cell, (double[3]){images[j][0], images[j][1], images[j][2]},
                   &r->file->positions[3 * place_in_file(r, j)]);
  tug_note("%s: %s splits the atoms over its boundary, and is made whole", r->label, r->path);
  free(positions);
  free(images);
  return status;
}

/* A file that splits nothing is left alone: its chains may lie as a crystal has them. */
static tug_status make_whole(reading *r, tug_error *error) {
  if (!tug_cell_make(r->file->cell, &r->cell))
    return TUG_OK;
  if (!has_all_atoms(r))
    return is_split(r, NULL) ? TUG_FAIL(error, TUG_ERROR_INPUT,
                                        "%s splits a molecule over its boundary; make it whole, "
                                        "or give a file of all atoms",
                                        r->path)
                             : TUG_OK;
  tug_groups groups = {0};
  size_t bytes = sizeof(int32_t) * (size_t)r->atoms->count;
  int32_t *ids = malloc(bytes);
  if (!ids)
    return TUG_NO_MEMORY(error);
  memcpy(ids, r->atoms->ids, bytes);
  tug_status status = tug_groups_add(&groups, ids, r->atoms->count, NULL, error);
  if (status == TUG_OK)
    status = tug_groups_complete(&groups, r->system, false, error);
  if (status == TUG_OK && is_split(r, &groups))
    status = join(r, &groups, error);
  tug_groups_destroy(&groups);
  return status;
}

static tug_status take(reading *r, tug_moment_sums *moments, tug_error *error) {
  if (!r->file->positions)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no coordinates; give a PDB", r->path);
  if (!has_all_atoms(r) && r->file->atom_count != r->atoms->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s has %d atoms, but must have the system's %d or the %d that are selected",
                    r->path, r->file->atom_count, r->system->atom_count, r->atoms->count);
  compare_names(r);
  TUG_TRY(make_whole(r, error));
  for (tug_weighted_atoms *set = moments->sets; set < moments->sets + moments->count; set++) {
    set->references = malloc(sizeof(double[3]) * (size_t)set->count);
    if (!set->references)
      return TUG_NO_MEMORY(error);
    for (ptrdiff_t i = 0; i < set->count; i++) {
      int32_t j = tug_ids_find(r->atoms->ids, r->atoms->count, set->ids[i]);
      memcpy(&set->references[3 * i], &r->file->positions[3 * place_in_file(r, j)],
             sizeof(double[3]));
    }
  }
  return TUG_OK;
}

tug_status tug_reference_file_read(const char *path, const tug_structure *system, const char *label,
                                   tug_moment_sums *moments, tug_error *error) {
  reading r = {path, label, system, .atoms = moments->whole.items};
  TUG_TRY(tug_structure_read(path, &r.file, error));
  tug_status status = take(&r, moments, error);
  tug_structure_destroy(r.file);
  return status;
}

#include "hook/sidecar/biases/smd_reference.h"
#include "hook/molecule/formats/formats.h"

static tug_status take_marked(const char *path, const tug_structure *file, const tug_run *run,
                              tug_group *group, tug_smd_reference *reference, tug_error *error) {
  if (!file->positions)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no coordinates; it must be a PDB", path);
  if (file->atom_count != run->structure->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but the system has %d", path,
                    file->atom_count, run->structure->atom_count);
  int32_t *ids = malloc(sizeof(int32_t) * (size_t)file->atom_count), count = 0;
  if (!ids)
    return TUG_NO_MEMORY(error);
  for (int32_t id = 0; id < file->atom_count; id++)
    if (file->atoms[id].occupancy != 0)
      ids[count++] = id;
  if (!count) {
    free(ids);
    return TUG_FAIL(error, TUG_ERROR_INPUT, "no atom in %s has a nonzero occupancy", path);
  }
  TUG_TRY(tug_group_create(ids, count, run, group, error));
  reference->positions = malloc(3 * sizeof(double) * (size_t)count);
  if (!reference->positions)
    return TUG_NO_MEMORY(error);
  for (int32_t j = 0; j < count; j++)
    tug_planar_put(reference->positions, count, j, &file->positions[3 * (size_t)group->ids[j]]);
  memcpy(reference->cell, file->cell, sizeof reference->cell);
  return TUG_OK;
}

tug_status tug_smd_reference_read(const char *path, const tug_run *run, tug_group *group,
                                  tug_smd_reference *reference, tug_error *error) {
  tug_structure *file = NULL;
  TUG_TRY(tug_structure_read(path, &file, error));
  tug_status status = take_marked(path, file, run, group, reference, error);
  tug_structure_destroy(file);
  return status;
}

void tug_smd_reference_center(const tug_smd_reference *reference, const tug_group *group,
                              const tug_cell *run_cell, double center[3]) {
  tug_cell cell;
  if (!tug_cell_make(reference->cell, &cell) || tug_dot(cell.vector[0], cell.vector[0]) == 0)
    cell = *run_cell;
  double images[3];
  tug_group_weigh(group, reference->positions, &cell, center, images);
  for (int c = 0; c < 3; c++)
    for (int k = 0; k < 3; k++)
      center[c] += images[k] * cell.vector[k][c];
}

#include "hook/molecule/formats/coordinates.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/formats/formats.h"

#include <stdlib.h>
#include <string.h>

static tug_status adopt_positions(tug_structure *structure, tug_trajectory *trajectory,
                                  int64_t frame, double cell[9], tug_error *error) {
  size_t count = (size_t)structure->atom_count;
  float *xyz = malloc(count * sizeof(float[3]));
  if (!structure->positions)
    structure->positions = calloc(count, sizeof(double[3]));
  tug_status status = xyz && structure->positions
                          ? tug_trajectory_read(trajectory, frame, xyz, cell, error)
                          : TUG_NO_MEMORY(error);
  if (status == TUG_OK)
    tug_planar_to_points(xyz, count, structure->positions);
  free(xyz);
  return status;
}

static tug_status adopt_columns(tug_structure *structure, const char *path, tug_error *error) {
  tug_structure *pdb;
  TUG_TRY(tug_structure_read(path, &pdb, error));
  for (int32_t i = 0; i < structure->atom_count && i < pdb->atom_count; i++) {
    tug_atom *atom = &structure->atoms[i];
    atom->beta = pdb->atoms[i].beta;
    atom->occupancy = pdb->atoms[i].occupancy;
    if (!atom->element[0])
      memcpy(atom->element, pdb->atoms[i].element, sizeof atom->element);
  }
  structure->has |= pdb->has & TUG_HAS_BETA;
  structure->bad_beta_line = pdb->bad_beta_line;
  tug_structure_destroy(pdb);
  return tug_structure_index(structure, error);
}

tug_status tug_structure_adopt_frame(tug_structure *structure, const char *name,
                                     tug_trajectory *trajectory, int64_t frame, bool *kept_cell,
                                     tug_error *error) {
  const char *path = tug_trajectory_path(trajectory);
  int32_t count = tug_trajectory_atom_count(trajectory);
  if (count != structure->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but %s has %d", path, count, name,
                    structure->atom_count);
  double cell[9];
  TUG_TRY(adopt_positions(structure, trajectory, frame, cell, error));
  *kept_cell = !tug_has_cell(cell) && tug_has_cell(structure->cell);
  if (*kept_cell)
    tug_note("%s has no cell: using that of %s", path, name);
  else
    memcpy(structure->cell, cell, sizeof cell);
  return tug_trajectory_format(trajectory) == &tug_pdb_format && !(structure->has & TUG_HAS_BETA)
             ? adopt_columns(structure, path, error)
             : TUG_OK;
}

tug_status tug_structure_load_frame(tug_structure *structure, const char *path, int64_t frame,
                                    tug_error *error) {
  tug_trajectory *trajectory;
  TUG_TRY(tug_trajectory_open(path, &trajectory, &(tug_trajectory_info){0}, error));
  tug_status status =
      tug_structure_adopt_frame(structure, "the structure", trajectory, frame, &(bool){0}, error);
  tug_trajectory_close(trajectory);
  return status;
}

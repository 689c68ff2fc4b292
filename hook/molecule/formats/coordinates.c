#include "hook/molecule/formats/coordinates.h"

#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"

#include <stdlib.h>
#include <string.h>

static tug_status adopt_positions(tug_structure *structure, tug_trajectory *trajectory,
                                  int64_t frame, tug_error *error) {
  size_t count = (size_t)structure->atom_count;
  float *xyz = malloc(count * sizeof(float[3]));
  if (!structure->positions)
    structure->positions = calloc(count, sizeof(double[3]));
  tug_status status = xyz && structure->positions
                          ? tug_trajectory_read(trajectory, frame, xyz, structure->cell, error)
                          : TUG_NO_MEMORY(error);
  for (size_t i = 0; i < 3 * count && status == TUG_OK; i++)
    structure->positions[i] = xyz[i / 3 + i % 3 * count];
  free(xyz);
  return status;
}

static tug_status adopt_columns(tug_structure *structure, const char *path, tug_error *error) {
  const tug_format *format;
  TUG_TRY(tug_format_of(path, &format, error));
  if (structure->has & TUG_HAS_BETA || format != &tug_pdb_format)
    return TUG_OK;
  tug_structure *pdb;
  TUG_TRY(tug_structure_read(path, &pdb, error));
  for (int32_t i = 0; i < structure->atom_count && i < pdb->atom_count; i++) {
    tug_atom *atom = &structure->atoms[i];
    atom->beta = pdb->atoms[i].beta;
    atom->occupancy = pdb->atoms[i].occupancy;
    if (!atom->element[0])
      memcpy(atom->element, pdb->atoms[i].element, sizeof atom->element);
  }
  tug_structure_destroy(pdb);
  structure->has |= TUG_HAS_BETA;
  return tug_structure_index(structure, error);
}

tug_status tug_structure_load_frame(tug_structure *structure, const char *path, int64_t frame,
                                    tug_error *error) {
  tug_trajectory *trajectory;
  tug_trajectory_info info;
  TUG_TRY(tug_trajectory_open(path, &trajectory, &info, error));
  tug_status status =
      info.atom_count == structure->atom_count
          ? adopt_positions(structure, trajectory, frame, error)
          : TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but the structure has %d", path,
                     info.atom_count, structure->atom_count);
  tug_trajectory_close(trajectory);
  return status == TUG_OK ? adopt_columns(structure, path, error) : status;
}

#include "hook/molecule/formats/lammps/atoms.h"

#include "hook/molecule/model/array.h"
#include "kernels/common/cell.h"

#include <inttypes.h>

tug_status tug_lammps_atoms_add(tug_lammps_atoms *atoms, int64_t id, const double position[3],
                                tug_error *error) {
  TUG_TRY(
      tug_reserve(&atoms->items, &atoms->capacity, atoms->count + 1, sizeof *atoms->items, error));
  atoms->items[atoms->count] =
      (tug_lammps_atom){id, atoms->count, {position[0], position[1], position[2]}};
  atoms->count++;
  return TUG_OK;
}

static int compare_ids(const void *left, const void *right) {
  const tug_lammps_atom *a = left, *b = right;
  return (a->id > b->id) - (a->id < b->id);
}

tug_status tug_lammps_atoms_sort(tug_lammps_atoms *atoms, tug_error *error) {
  if (atoms->count)
    qsort(atoms->items, atoms->count, sizeof *atoms->items, compare_ids);
  for (size_t i = 1; i < atoms->count; i++)
    if (atoms->items[i].id == atoms->items[i - 1].id)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "two atoms have the ID %" PRId64, atoms->items[i].id);
  return TUG_OK;
}

tug_status tug_lammps_atoms_arrange(const tug_lammps_atoms *atoms, tug_builder *builder,
                                    tug_error *error) {
  tug_structure *structure = builder->structure;
  tug_atom *rows = structure->atoms;
  structure->atoms = NULL;
  structure->atom_count = 0;
  builder->atom_capacity = 0;
  tug_status status = TUG_OK;
  for (size_t i = 0; i < atoms->count && status == TUG_OK; i++)
    status =
        tug_builder_add_atom(builder, &rows[atoms->items[i].row], atoms->items[i].position, error);
  free(rows);
  return status;
}

int32_t tug_lammps_atoms_find(const tug_lammps_atoms *atoms, int64_t id) {
  const tug_lammps_atom *found = atoms->count
                                     ? bsearch(&(tug_lammps_atom){.id = id}, atoms->items,
                                               atoms->count, sizeof *atoms->items, compare_ids)
                                     : NULL;
  return found ? (int32_t)(found - atoms->items) : -1;
}

bool tug_lammps_cell(const double edges[3], const double tilts[3], double cell[9]) {
  const double made[9] = {edges[0], 0, 0, tilts[0], edges[1], 0, tilts[1], tilts[2], edges[2]};
  memcpy(cell, made, sizeof made);
  return edges[0] >= 0 && edges[1] >= 0 && edges[2] >= 0 && tug_cell_make(cell, &(tug_cell){0});
}

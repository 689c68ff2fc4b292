#include "hook/molecule/model/structure.h"

#include "hook/molecule/model/array.h"
#include "hook/molecule/model/builder.h"

tug_status tug_structure_create(int32_t atom_count, tug_structure **structure, tug_error *error) {
  if (atom_count < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a structure cannot have %d atoms", atom_count);
  tug_structure *made = calloc(1, sizeof *made);
  tug_atom *atoms = calloc((size_t)atom_count + 1, sizeof *atoms);
  if (!made || !atoms) {
    free(made);
    free(atoms);
    return TUG_NO_MEMORY(error);
  }
  made->atom_count = atom_count;
  made->atoms = atoms;
  *structure = made;
  return TUG_OK;
}

void tug_index_free(tug_index *index) {
  for (size_t i = 0; i < index->count; i++)
    free(index->groups[i].ids);
  free(index->groups);
}

void tug_structure_destroy(tug_structure *structure) {
  if (!structure)
    return;
  tug_index_free(&structure->index);
  free(structure->atoms);
  free(structure->bonds);
  free(structure->positions);
  free(structure->residue);
  free(structure->fragment);
  free(structure);
}

tug_status tug_builder_add_atom(tug_builder *builder, const tug_atom *atom, const double *position,
                                tug_error *error) {
  tug_structure *structure = builder->structure;
  size_t count = (size_t)structure->atom_count;
  if (count == INT32_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "more than %d atoms", INT32_MAX);
  TUG_TRY(tug_reserve(&structure->atoms, &builder->atom_capacity, count + 1, sizeof *atom, error));
  structure->atoms[count] = *atom;
  if (position) {
    TUG_TRY(tug_reserve(&structure->positions, &builder->position_capacity, count + 1,
                        sizeof(double[3]), error));
    memcpy(structure->positions + 3 * count, position, sizeof(double[3]));
  }
  structure->atom_count++;
  return TUG_OK;
}

tug_status tug_builder_add_bond(tug_builder *builder, int32_t a, int32_t b, tug_error *error) {
  tug_structure *structure = builder->structure;
  size_t count = (size_t)structure->bond_count;
  TUG_TRY(tug_reserve(&structure->bonds, &builder->bond_capacity, count + 1, sizeof(int32_t[2]),
                      error));
  structure->bonds[2 * count] = a < b ? a : b;
  structure->bonds[2 * count + 1] = a < b ? b : a;
  structure->bond_count++;
  return TUG_OK;
}

static int compare_bonds(const void *left, const void *right) {
  const int32_t *a = left, *b = right;
  return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

void tug_structure_sort_bonds(tug_structure *structure) {
  if (structure->bond_count == 0)
    return;
  int32_t *bonds = structure->bonds;
  qsort(bonds, (size_t)structure->bond_count, sizeof(int32_t[2]), compare_bonds);
  int64_t kept = 1;
  for (int64_t i = 1; i < structure->bond_count; i++)
    if (compare_bonds(bonds + 2 * i, bonds + 2 * (kept - 1)) != 0)
      memmove(bonds + 2 * kept++, bonds + 2 * i, sizeof(int32_t[2]));
  structure->bond_count = kept;
}

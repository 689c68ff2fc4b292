/* A structure while a reader fills it. */
#ifndef TUG_MOLECULE_MODEL_BUILDER_H
#define TUG_MOLECULE_MODEL_BUILDER_H

#include "hook/molecule/model/structure.h"

typedef struct tug_builder {
  tug_structure *structure;
  size_t atom_capacity, position_capacity, bond_capacity;
} tug_builder;

/* `position` is NULL for every atom or for none. */
tug_status tug_builder_add_atom(tug_builder *builder, const tug_atom *atom, const double *position,
                                tug_error *error);
tug_status tug_builder_add_bond(tug_builder *builder, int32_t a, int32_t b, tug_error *error);

/* Orders the bonds and drops repeats. */
void tug_structure_sort_bonds(tug_structure *structure);

#endif

#include "hook/molecule/model/wrapping.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "kernels/common/lattice.h"

#include <stdlib.h>
#include <string.h>

const char *const tug_compound_names[] = {"atom", "residue", "fragment", NULL};
const char *const tug_shape_names[] = {"parallelepiped", "brick", "compact", NULL};
const char *const tug_scheme_names[] = {"lattice", "toroidal", NULL};

/* Joining shortens every bond of a spanning tree. A bond that still has a shorter image therefore
 * closes a ring that goes around the cell. */
static void note_stretched_bond(const tug_structure *structure, const double *joined,
                                const tug_lattice *lattice) {
  for (int64_t bond = 0; bond < structure->bond_count; bond++) {
    size_t a = (size_t)structure->bonds[2 * bond], b = (size_t)structure->bonds[2 * bond + 1];
    double d[3], n[3];
    for (int c = 0; c < 3; c++)
      d[c] = joined[3 * b + c] - joined[3 * a + c];
    double length2 = tug_dot(d, d);
    tug_lattice_nearest(lattice, d, n);
    if (tug_dot(d, d) < 0.999 * length2) {
      tug_note("a molecule is bonded to its own image, so it cannot be made whole: bonds such as "
               "that of atoms %zu and %zu stay stretched across the cell",
               a, b);
      return;
    }
  }
}

static tug_status note_endless_molecule(const tug_structure *structure, const double *positions,
                                        const double cell[9], tug_error *error) {
  tug_lattice lattice;
  TUG_TRY(tug_lattice_make(cell, &lattice, error));
  size_t bytes = 3 * sizeof *positions * (size_t)structure->atom_count;
  double *joined = malloc(bytes);
  if (!joined)
    return TUG_NO_MEMORY(error);
  memcpy(joined, positions, bytes);
  tug_pbc_options options = {.size = sizeof options,
                             .operation = TUG_PBC_JOIN,
                             .flags = TUG_PBC_FRAGMENTS,
                             .threads = 1,
                             .atom_count = structure->atom_count,
                             .bonds = structure->bonds,
                             .bond_count = structure->bond_count};
  tug_pbc_frame frame = {
      .size = sizeof frame,
      .positions = {{joined, joined + 1, joined + 2}, TUG_F64, 3 * sizeof *joined, 1}};
  memcpy(frame.cell, cell, sizeof frame.cell);
  tug_pbc *plan;
  tug_status status = tug_pbc_create(&options, &plan, error);
  if (status == TUG_OK)
    status = tug_pbc_apply(plan, &frame, error);
  if (status == TUG_OK)
    note_stretched_bond(structure, joined, &lattice);
  tug_pbc_destroy(plan);
  free(joined);
  return status;
}

static tug_pbc_options options_for(const tug_wrapping *wrapping, const tug_structure *structure,
                                   tug_space space) {
  return (tug_pbc_options){
      .size = sizeof(tug_pbc_options),
      .space = space,
      .operation = wrapping->operation,
      .shape = wrapping->shape,
      .scheme = wrapping->scheme,
      .flags = wrapping->to_origin ? TUG_PBC_TO_ORIGIN : 0,
      .threads = wrapping->threads ? wrapping->threads : 1,
      .atom_count = structure->atom_count,
      .selection = wrapping->selection,
      .selection_count = wrapping->selection_count,
      .compounds = wrapping->compound == TUG_BY_RESIDUE    ? structure->residue
                   : wrapping->compound == TUG_BY_FRAGMENT ? structure->fragment
                                                           : NULL,
      .bonds = structure->bonds,
      .bond_count = structure->bond_count,
      .center_selection = wrapping->center_selection,
      .center_count = wrapping->center_count,
      .center = {wrapping->center[0], wrapping->center[1], wrapping->center[2]},
  };
}

tug_status tug_wrapping_plan(const tug_wrapping *wrapping, tug_structure *structure,
                             const double *positions, const double cell[9], tug_space space,
                             tug_pbc **plan, tug_error *error) {
  *plan = NULL;
  if (!positions) {
    positions = structure->positions;
    cell = structure->cell;
  }
  bool joins_molecules = wrapping->compound == TUG_BY_FRAGMENT || wrapping->center_selection;
  bool weighs = wrapping->center_selection ||
                (wrapping->compound != TUG_BY_ATOM && wrapping->operation != TUG_PBC_JOIN);
  if (!structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  if (weighs)
    TUG_TRY(tug_structure_need_masses(structure, error));
  if (joins_molecules)
    TUG_TRY(tug_structure_need_bonds(structure, positions, cell, error));
  if (joins_molecules && positions)
    TUG_TRY(note_endless_molecule(structure, positions, cell, error));

  tug_pbc_options options = options_for(wrapping, structure, space);
  double *masses = weighs ? malloc((size_t)structure->atom_count * sizeof *masses) : NULL;
  if (weighs && !masses)
    return TUG_NO_MEMORY(error);
  for (int32_t id = 0; weighs && id < structure->atom_count; id++)
    masses[id] = structure->atoms[id].mass;
  options.masses = masses;
  tug_status status = tug_pbc_create(&options, plan, error);
  free(masses);
  return status;
}

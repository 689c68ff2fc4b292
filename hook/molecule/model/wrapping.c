#include "hook/molecule/model/wrapping.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/model/center_links.h"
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

/* Looks at the first frame with its molecules whole. */
static tug_status study_molecules(const tug_wrapping *wrapping, const tug_structure *structure,
                                  const double *positions, const double cell[9],
                                  tug_center_links *links, tug_error *error) {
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
  if (status == TUG_OK && wrapping->center_selection)
    status = tug_center_links_find(structure, wrapping->center_selection, wrapping->center_count,
                                   joined, cell, links, error);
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

static bool joins_molecules(const tug_wrapping *wrapping) {
  return wrapping->compound == TUG_BY_FRAGMENT || wrapping->center_selection;
}

static bool weighs(const tug_wrapping *wrapping) {
  return wrapping->center_selection ||
         (wrapping->compound != TUG_BY_ATOM && wrapping->operation != TUG_PBC_JOIN);
}

tug_status tug_wrapping_prepare(const tug_wrapping *wrapping, tug_structure *structure,
                                const double *positions, const double cell[9], tug_error *error) {
  if (!structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  if (weighs(wrapping))
    TUG_TRY(tug_structure_need_masses(structure, error));
  return joins_molecules(wrapping) ? tug_structure_need_bonds(structure, positions, cell, error)
                                   : TUG_OK;
}

/* What the options point to, besides the structure's own arrays. */
typedef struct arrays {
  double *masses;
  int32_t *bonds, *center;
  tug_center_links links;
} arrays;

/* Linked lipids would move as one with the lipid that they are linked to, and so `recenter` would
 * drift with it. Whole lipids need no links, and their centre is nearly the same. */
static tug_status center_on_molecules(const tug_structure *structure, arrays *own,
                                      tug_pbc_options *options, tug_error *error) {
  bool *chosen = calloc((size_t)structure->fragment_count, sizeof *chosen);
  own->center = malloc((size_t)structure->atom_count * sizeof *own->center);
  if (chosen && own->center) {
    for (int32_t j = 0; j < options->center_count; j++)
      chosen[structure->fragment[options->center_selection[j]]] = true;
    options->center_selection = own->center;
    options->center_count = 0;
    for (int32_t id = 0; id < structure->atom_count; id++)
      if (chosen[structure->fragment[id]])
        own->center[options->center_count++] = id;
    tug_note("the centre selection has only the outer atoms of a bilayer, so its whole molecules "
             "are followed");
  }
  free(chosen);
  return options->center_selection == own->center ? TUG_OK : TUG_NO_MEMORY(error);
}

/* A bond between two compounds is followed only for the centre, so links move no atom themselves.
 */
static tug_status add_links(const tug_structure *structure, arrays *own, tug_pbc_options *options,
                            tug_error *error) {
  if (own->links.of_bilayer && options->operation == TUG_PBC_RECENTER)
    return center_on_molecules(structure, own, options, error);
  size_t bonds = (size_t)structure->bond_count, links = (size_t)own->links.count;
  own->bonds = malloc((bonds + links) * sizeof(int32_t[2]));
  if (!own->bonds)
    return TUG_NO_MEMORY(error);
  if (bonds)
    memcpy(own->bonds, structure->bonds, bonds * sizeof(int32_t[2]));
  memcpy(own->bonds + 2 * bonds, own->links.pairs, links * sizeof(int32_t[2]));
  options->bonds = own->bonds;
  options->bond_count += own->links.count;
  return TUG_OK;
}

static tug_status describe(const tug_wrapping *wrapping, const tug_structure *structure,
                           const double *positions, const double cell[9], arrays *own,
                           tug_pbc_options *options, tug_error *error) {
  if (joins_molecules(wrapping) && positions)
    TUG_TRY(study_molecules(wrapping, structure, positions, cell, &own->links, error));
  if (own->links.count)
    TUG_TRY(add_links(structure, own, options, error));
  if (!weighs(wrapping))
    return TUG_OK;
  options->masses = own->masses = malloc((size_t)structure->atom_count * sizeof *own->masses);
  if (!own->masses)
    return TUG_NO_MEMORY(error);
  for (int32_t id = 0; id < structure->atom_count; id++)
    own->masses[id] = structure->atoms[id].mass;
  return TUG_OK;
}

tug_status tug_wrapping_plans(const tug_wrapping *wrapping, tug_structure *structure,
                              const double *positions, const double cell[9], tug_space space,
                              int count, tug_pbc **plans, tug_error *error) {
  if (!positions) {
    positions = structure->positions;
    cell = structure->cell;
  }
  TUG_TRY(tug_wrapping_prepare(wrapping, structure, positions, cell, error));
  tug_pbc_options options = options_for(wrapping, structure, space);
  arrays own = {0};
  tug_status status = describe(wrapping, structure, positions, cell, &own, &options, error);
  for (int i = 0; i < count && status == TUG_OK; i++)
    status = tug_pbc_create(&options, &plans[i], error);
  free(own.masses);
  free(own.bonds);
  free(own.center);
  free(own.links.pairs);
  return status;
}

tug_status tug_wrapping_plan(const tug_wrapping *wrapping, tug_structure *structure,
                             const double *positions, const double cell[9], tug_space space,
                             tug_pbc **plan, tug_error *error) {
  *plan = NULL;
  return tug_wrapping_plans(wrapping, structure, positions, cell, space, 1, plan, error);
}

tug_status tug_wrapping_apply(tug_pbc *plan, float *xyz, int32_t atom_count, const double cell[9],
                              void *stream, tug_error *error) {
  size_t count = (size_t)atom_count;
  tug_pbc_frame frame = {
      .size = sizeof frame,
      .stream = stream,
      .positions = {.axis = {xyz, xyz + count, xyz + 2 * count}, .type = TUG_F32}};
  memcpy(frame.cell, cell, sizeof frame.cell);
  return tug_pbc_apply(plan, &frame, error);
}

void tug_wrapping_shift(tug_pbc_shape shape, int sign, float *xyz, int32_t atom_count,
                        int32_t shifted, const double cell[9]) {
  /* A brick's edges are a, and what b and c have at right angles to the edges before them. */
  double edges[3][3];
  memcpy(edges, cell, sizeof edges);
  for (int k = 1; k < 3 && shape == TUG_PBC_BRICK; k++)
    for (int j = 0; j < k; j++) {
      double length2 = tug_dot(edges[j], edges[j]);
      double along = length2 > 0 ? tug_dot(edges[k], edges[j]) / length2 : 0;
      for (int c = 0; c < 3; c++)
        edges[k][c] -= along * edges[j][c];
    }
  for (size_t c = 0; c < 3; c++) {
    float step = (float)(sign * (edges[0][c] + edges[1][c] + edges[2][c]) / 2);
    float *plane = xyz + c * (size_t)atom_count;
    for (int32_t id = 0; id < shifted; id++)
      plane[id] += step;
  }
}

/* Marks every atom that has the same number as a marked one. */
static tug_status spread(const int32_t *numbers, int32_t atom_count, bool *marks,
                         tug_error *error) {
  bool *met = calloc((size_t)atom_count, sizeof *met);
  if (!met)
    return TUG_NO_MEMORY(error);
  for (int32_t id = 0; id < atom_count; id++)
    met[numbers[id]] |= marks[id];
  for (int32_t id = 0; id < atom_count; id++)
    marks[id] = met[numbers[id]];
  free(met);
  return TUG_OK;
}

tug_status tug_wrapping_narrow(tug_wrapping *wrapping, const tug_structure *structure, bool *used,
                               int32_t *moved, tug_error *error) {
  int32_t atom_count = structure->atom_count, count = 0;
  if (wrapping->compound != TUG_BY_ATOM)
    TUG_TRY(spread(wrapping->compound == TUG_BY_RESIDUE ? structure->residue : structure->fragment,
                   atom_count, used, error));
  int32_t chosen = wrapping->selection ? wrapping->selection_count : atom_count;
  for (int32_t j = 0; j < chosen && count < atom_count; j++) {
    int32_t id = wrapping->selection ? wrapping->selection[j] : j;
    if (used[id])
      moved[count++] = id;
  }
  if (count > 0 && count < atom_count) {
    wrapping->selection = moved;
    wrapping->selection_count = count;
  }
  if (!wrapping->center_selection)
    return TUG_OK;
  for (int32_t j = 0; j < wrapping->center_count; j++)
    used[wrapping->center_selection[j]] = true;
  /* The centre's molecules are taken whole, and so are the residues that reach out of them. */
  TUG_TRY(spread(structure->fragment, atom_count, used, error));
  if (wrapping->compound != TUG_BY_RESIDUE)
    return TUG_OK;
  TUG_TRY(spread(structure->residue, atom_count, used, error));
  return spread(structure->fragment, atom_count, used, error);
}

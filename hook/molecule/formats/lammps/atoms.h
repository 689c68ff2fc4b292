/* What LAMMPS's data and dump files share: atoms in any order, whose IDs may have gaps. mdtug, as
 * LAMMPS's own DCD, has them in the order of their IDs. */
#ifndef TUG_MOLECULE_FORMATS_LAMMPS_ATOMS_H
#define TUG_MOLECULE_FORMATS_LAMMPS_ATOMS_H

#include "hook/molecule/model/builder.h"

typedef struct tug_lammps_atom {
  int64_t id;
  size_t row; /* its place in the file */
  double position[3];
} tug_lammps_atom;

/* Start it zeroed, and free `items`. */
typedef struct tug_lammps_atoms {
  tug_lammps_atom *items;
  size_t count, capacity;
} tug_lammps_atoms;

tug_status tug_lammps_atoms_add(tug_lammps_atoms *atoms, int64_t id, const double position[3],
                                tug_error *error);

/* Fails if two have one ID. */
tug_status tug_lammps_atoms_sort(tug_lammps_atoms *atoms, tug_error *error);

/* Brings a structure, whose atoms were added row by row, into the order of the sorted atoms, and
 * gives it their positions. */
tug_status tug_lammps_atoms_arrange(const tug_lammps_atoms *atoms, tug_builder *builder,
                                    tug_error *error);

/* An ID's place among sorted atoms, or -1. */
int32_t tug_lammps_atoms_find(const tug_lammps_atoms *atoms, int64_t id);

/* From the edges along x, y and z, and the tilts xy, xz and yz. False if it is flat. */
bool tug_lammps_cell(const double edges[3], const double tilts[3], double cell[9]);

#endif

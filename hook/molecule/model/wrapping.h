/* From a structure and a user's settings to a periodic-boundary plan. */
#ifndef TUG_MOLECULE_MODEL_WRAPPING_H
#define TUG_MOLECULE_MODEL_WRAPPING_H

#include "hook/molecule/model/structure.h"

#include <mdtug/pbc.h>

typedef enum tug_compound { TUG_BY_ATOM, TUG_BY_RESIDUE, TUG_BY_FRAGMENT } tug_compound;

/* The words for tug_compound, tug_pbc_shape and tug_pbc_scheme, for tug_parse_choice. */
extern const char *const tug_compound_names[], *const tug_shape_names[], *const tug_scheme_names[];

/* All zero is: wrap every atom on its own into the parallelepiped around the origin. */
typedef struct tug_wrapping {
  tug_pbc_operation operation;
  tug_compound compound;
  tug_pbc_shape shape;
  tug_pbc_scheme scheme;
  const int32_t *selection, *center_selection; /* NULL for all atoms, and for `center` */
  int32_t selection_count, center_count;
  double center[3];
  bool to_origin;
  int32_t threads; /* 0 means 1: idle OpenMP threads spin, on cores that an engine may need */
} tug_wrapping;

/* The plan is for frames that hold all of the structure's atoms. Masses and bonds are derived if
 * the settings need them, from `positions` (host memory; x y z of each atom in turn) and `cell`, or
 * with NULL from the structure's own. A molecule that is bonded to its own image there is named in
 * a note. */
tug_status tug_wrapping_plan(const tug_wrapping *wrapping, tug_structure *structure,
                             const double *positions, const double cell[9], tug_space space,
                             tug_pbc **plan, tug_error *error);

/* The same for `count` plans, since each serves one thread at a time. `plans` start as NULL, and
 * are to be destroyed even if this fails. */
tug_status tug_wrapping_plans(const tug_wrapping *wrapping, tug_structure *structure,
                              const double *positions, const double cell[9], tug_space space,
                              int count, tug_pbc **plans, tug_error *error);

/* Derives the masses and bonds that a plan will need. */
tug_status tug_wrapping_prepare(const tug_wrapping *wrapping, tug_structure *structure,
                                const double *positions, const double cell[9], tug_error *error);

/* Limits the wrapping to the compounds of the atoms that are `used`, listed in `moved`, which has
 * room for every atom. `used` then also marks all atoms whose positions that wrapping reads. */
tug_status tug_wrapping_narrow(tug_wrapping *wrapping, const tug_structure *structure, bool *used,
                               int32_t *moved, tug_error *error);

/* For planar floats, in the plan's space. */
tug_status tug_wrapping_apply(tug_pbc *plan, float *xyz, int32_t atom_count, const double cell[9],
                              void *stream, tug_error *error);

/* Moves the first `shifted` atoms of a planar frame on the host by `sign` times the middle of the
 * box that has a corner at the origin, as GROMACS's has. */
void tug_wrapping_shift(tug_pbc_shape shape, int sign, float *xyz, int32_t atom_count,
                        int32_t shifted, const double cell[9]);

#endif

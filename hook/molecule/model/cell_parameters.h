/* A cell as files hold it: lengths a, b, c and angles alpha, beta, gamma, with a along x and b in
 * the xy plane. */
#ifndef TUG_MOLECULE_MODEL_CELL_PARAMETERS_H
#define TUG_MOLECULE_MODEL_CELL_PARAMETERS_H

#include <stdbool.h>

/* False if no cell has these. Lengths of 1, 1, 1 are the files' way to say that there is none. */
bool tug_cell_from_cosines(const double lengths[3], const double cosines[3], double cell[9]);
bool tug_cell_from_degrees(const double lengths[3], const double degrees[3], double cell[9]);

/* False if the cell already lies as its parameters imply. If not, `rotation` times a position gives
 * that position beside the implied cell. */
bool tug_cell_to_cosines(const double cell[9], double lengths[3], double cosines[3],
                         double rotation[3][3]);

/* A cell as GROMACS, PDB and DCD imply it, and the rotation that takes a frame there if `turned`.
 */
typedef struct tug_upright {
  double cell[9], rotation[3][3];
  double lengths[3], cosines[3];
  bool turned;
} tug_upright;

tug_upright tug_cell_upright(const double cell[9]);

#endif

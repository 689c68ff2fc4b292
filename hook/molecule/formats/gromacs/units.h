/* GROMACS's files are in nm, ps and kJ/mol. */
#ifndef TUG_MOLECULE_FORMATS_GROMACS_UNITS_H
#define TUG_MOLECULE_FORMATS_GROMACS_UNITS_H

#define TUG_ANGSTROM_PER_NM 10.0
#define TUG_GROMACS_FORCE_UNIT (1 / 41.84) /* kJ/mol/nm, in kcal/mol/A */

#endif

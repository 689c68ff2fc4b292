/* Puts the config's variables into PLUMED's copy of an input, each under its own name. */
#ifndef TUG_CLIENTS_PLUMED_DECLARATIONS_H
#define TUG_CLIENTS_PLUMED_DECLARATIONS_H

#include "hook/sidecar/clients/plumed/input.h"
#include "hook/sidecar/clients/plumed/kernel.h"

/* Also fills the setup's variables and its probe. With no variables it does nothing. */
tug_status tug_plumed_declare(tug_plumed_input *input, const tug_references *variables,
                              tug_plumed_setup *setup, tug_error *error);

/* PLUMED converts no value of an EXTRACV, and its force only from version 2.10 on. It has no
 * command that gives its units, so they are measured, with the probe. */
typedef struct tug_plumed_units {
  double angstrom;     /* in the input's unit of length */
  double force_energy; /* the energy in a force on an EXTRACV, in kcal/mol */
} tug_plumed_units;

tug_status tug_plumed_measure_units(const tug_plumed_setup *setup, tug_plumed_units *units,
                                    tug_error *error);

#endif

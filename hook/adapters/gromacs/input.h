/* What the engine takes for PLUMED's input: the one line
 * `MDTUG NAME=name [WAIT=seconds] [INTEGRATOR=name]`. */
#ifndef TUG_ADAPTERS_GROMACS_INPUT_H
#define TUG_ADAPTERS_GROMACS_INPUT_H

#include <mdtug/base.h>

typedef enum tug_integrator {
  TUG_INTEGRATOR_UNKNOWN,
  TUG_INTEGRATOR_DYNAMICS,
  TUG_INTEGRATOR_BROWNIAN,
  TUG_INTEGRATOR_MINIMISER
} tug_integrator;

typedef struct tug_plumed_input {
  char name[64]; /* empty until the line has been read */
  double wait_s;
  tug_integrator integrator;
} tug_plumed_input;

tug_status tug_plumed_input_parse(const char *text, tug_plumed_input *input, tug_error *error);
tug_status tug_plumed_input_read(const char *path, tug_plumed_input *input, tug_error *error);

#endif

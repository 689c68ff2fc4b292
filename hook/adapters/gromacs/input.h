/* What the engine takes for PLUMED's input: the one line `MDTUG NAME=name [WAIT=seconds]`. */
#ifndef TUG_ADAPTERS_GROMACS_INPUT_H
#define TUG_ADAPTERS_GROMACS_INPUT_H

#include <mdtug/base.h>

typedef struct tug_plumed_input {
  char name[64]; /* empty until the line has been read */
  double wait_s;
} tug_plumed_input;

tug_status tug_plumed_input_parse(const char *text, tug_plumed_input *input, tug_error *error);
tug_status tug_plumed_input_read(const char *path, tug_plumed_input *input, tug_error *error);

#endif

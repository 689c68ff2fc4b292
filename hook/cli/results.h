/* What `plot` and `pmf` share: the temperature, and outputs that appear whole or not at all. */
#ifndef TUG_CLI_RESULTS_H
#define TUG_CLI_RESULTS_H

#include "hook/cli/command.h"

#include <stdio.h>

/* Leaves `kelvin` alone if --temperature was not given. */
tug_status tug_argument_temperature(const tug_arguments *arguments, double *kelvin,
                                    tug_error *error);

/* Fails if writing `path` would destroy an operand, or something that is not a file. */
tug_status tug_result_check(const tug_arguments *arguments, const char *path, tug_error *error);

/* The same, and its name must be that of an SVG file. */
tug_status tug_result_check_picture(const tug_arguments *arguments, const char *path,
                                    tug_error *error);

typedef void tug_result_printer(FILE *file, const void *result);
tug_status tug_result_save(const char *path, tug_result_printer *print, const void *result,
                           tug_error *error);

#endif

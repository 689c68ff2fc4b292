/* An output file that appears whole or not at all. Errors leave out the path. */
#ifndef TUG_MOLECULE_FORMATS_OUTPUT_H
#define TUG_MOLECULE_FORMATS_OUTPUT_H

#include <mdtug/base.h>

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct tug_output {
  int fd;
  char target[PATH_MAX];     /* with links followed */
  char draft[PATH_MAX + 32]; /* the name that it has meanwhile, if any */
} tug_output;

/* tug_output_close takes `output` even if this fails. */
tug_status tug_output_open(tug_output *output, const char *path, tug_error *error);

/* The file for stdio, or NULL with errno set. Close it before committing. */
FILE *tug_output_text(const tug_output *output);
tug_status tug_output_commit(tug_output *output, tug_error *error);

/* Leaves nothing behind unless it was committed. */
void tug_output_close(tug_output *output);

#endif

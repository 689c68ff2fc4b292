/* A PLUMED input file: its text as it was when opened, and the folder where its paths start. */
#ifndef TUG_CLIENTS_PLUMED_INPUT_H
#define TUG_CLIENTS_PLUMED_INPUT_H

#include <mdtug/base.h>

#include <stdio.h>

/* Start it zeroed. */
typedef struct tug_plumed_input {
  char *path;             /* its folder is resolved, but not its name, which may be a shared link */
  char copy_path[32];     /* what PLUMED reads: a copy in memory, with no byte order mark */
  FILE *declared, *probe; /* in memory too, or NULL; declarations.h makes them */
  int copy, folder;
  int home; /* the working folder to go back to, or -1 if that is `folder` */
} tug_plumed_input;

/* Close it even if this fails. */
tug_status tug_plumed_input_open(const char *path, const char *suffix, tug_plumed_input *input,
                                 tug_error *error);
void tug_plumed_input_close(tug_plumed_input *input);

/* PLUMED opens files at any step, so each call into it goes between these two, which make its
 * folder the calling thread's working folder. `leave` passes on the call's status. */
tug_status tug_plumed_input_enter(const tug_plumed_input *input, tug_error *error);
tug_status tug_plumed_input_leave(const tug_plumed_input *input, tug_status status,
                                  tug_error *error);

#endif

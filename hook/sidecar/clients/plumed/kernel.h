/* PLUMED's kernel, loaded at run time, and one instance of it that works in mdtug's units. */
#ifndef TUG_CLIENTS_PLUMED_KERNEL_H
#define TUG_CLIENTS_PLUMED_KERNEL_H

#include "hook/molecule/model/structure.h"
#include "hook/sidecar/config/keys.h"

#include <stdio.h>

/* The path, or if that is NULL, PLUMED_KERNEL, or else NULL. */
const char *tug_plumed_kernel_path(const char *path);

/* Loads the kernel that the above names. A process can hold one, and never unloads it. */
tug_status tug_plumed_load(const char *path, tug_error *error);

/* Looks in the loaded kernel, and then in the libraries that it uses. */
void *tug_plumed_symbol(const char *name);

typedef struct tug_plumed_setup {
  const char *input;
  const tug_structure *structure;
  double dt, kelvin; /* 0 where unknown */
  bool restart;
  FILE *log;
  bool atomless; /* PLUMED is told of no atoms and no cell, which makes a step much cheaper */
  int variable_count;
  char sources[TUG_MAX_LISTED][48]; /* the name of each variable's EXTRACV */
  char probe[32];                   /* an input that shows the units of this one */
} tug_plumed_setup;

/* The arrays hold every atom, by id. PLUMED touches only those that a step needs, so their size
 * costs nothing per step. Positions and cell start as invented ones. It must not move once it is
 * open. */
typedef struct tug_plumed {
  void *instance;
  double (*positions)[3], (*forces)[3], *masses, *charges;
  double cell[9], virial[9]; /* the virial is PLUMED's: minus the sum of x_a f_b */
  double values[TUG_MAX_LISTED], value_forces[TUG_MAX_LISTED]; /* in the input's own units */
  const tug_plumed_setup *setup;
  bool bound; /* PLUMED has been told where the variables and `stop` are */
  int stop;
  /* Failure is sticky: after one, commands are skipped. */
  bool failed;
  tug_error failure;
} tug_plumed;

/* Reads the input, which opens and backs up its files. The setup must outlive it. Close it even if
 * this fails. */
tug_status tug_plumed_open(tug_plumed *plumed, const tug_plumed_setup *setup, tug_error *error);
void tug_plumed_close(tug_plumed *plumed);

void tug_plumed_command(tug_plumed *plumed, const char *key, const void *value);

/* Gives `status` and PLUMED's message if a command has failed. */
tug_status tug_plumed_verdict(const tug_plumed *plumed, tug_status status, tug_error *error);

/* Runs a command that writes, and flushes, so that a kill loses no committed step. PLUMED's own
 * FLUSH would reopen HILLS each time, and its checkpoints would write whole grids; this costs
 * nothing when nothing was printed. */
tug_status tug_plumed_write(tug_plumed *plumed, const char *command, tug_error *error);

/* PLUMED knows only cells that are periodic on all axes or none, so an open axis gets a long one.
 */
void tug_plumed_set_cell(tug_plumed *plumed, const double cell[9]);

/* Begins an evaluation, and gives the atoms that it needs. The ids last until the next one. Until
 * PLUMED has calculated something, it asks for all atoms, to learn their masses. */
int tug_plumed_prepare(tug_plumed *plumed, int64_t step, const int **ids);

/* Adds to the forces, and sets the virial and the forces on the values, without depositing or
 * printing. Returns the bias. */
double tug_plumed_calculate(tug_plumed *plumed);

#endif

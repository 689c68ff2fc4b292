/* The atoms of a variable that is a function of sums over many: of moments, or of pairs. */
#ifndef TUG_VARIABLES_ATOM_SUMS_H
#define TUG_VARIABLES_ATOM_SUMS_H

#include "hook/sidecar/clients/client.h"

/* Start it zeroed. A type fills `moments` or `pairs`. All that it points to is freed with it. */
typedef struct tug_atom_sums {
  tug_moment_sums moments;
  tug_pair_sums pairs;
  void *own; /* whatever else the type works out once */
} tug_atom_sums;

/* Adds a set to the moments, with weights that add up to 1. */
tug_status tug_atom_sums_select(tug_atom_sums *sums, const char *selection, bool by_mass,
                                tug_structure *structure, tug_error *error);

/* Follows the last set: it chooses the atoms by which they are made whole together. */
tug_status tug_atom_sums_complete(tug_atom_sums *sums, const tug_run *run, tug_error *error);
void tug_atom_sums_destroy(tug_atom_sums *sums);

int64_t tug_atom_sums_count(const tug_atom_sums *sums);

/* Adds the atoms and their references to a digest. */
uint64_t tug_atom_sums_digest(const tug_atom_sums *sums, uint64_t digest);

/* Adds `times` the slopes of a value to the slopes that the master will take. */
void tug_atom_sums_push(tug_atom_sums *sums, double times, const tug_moments moment_slopes[2],
                        double pair_slope);

#endif

/* Finding near atoms in linear time, in any cell. `cell` is NULL where nothing is periodic. */
#ifndef TUG_MOLECULE_MODEL_NEIGHBOURS_H
#define TUG_MOLECULE_MODEL_NEIGHBOURS_H

#include <mdtug/base.h>

/* Scratch memory, which serves again for as many atoms or fewer. */
typedef struct tug_neighbours tug_neighbours;

tug_status tug_neighbours_create(int32_t atom_count, tug_neighbours **search, tug_error *error);
void tug_neighbours_destroy(tug_neighbours *search);

/* Also sets `marks` for every atom that is nearer than `cutoff` to one that has it set. */
tug_status tug_neighbours_spread(tug_neighbours *search, const double *positions,
                                 const double cell[9], double cutoff, uint8_t *marks,
                                 tug_error *error);

typedef tug_status tug_pair_visitor(void *context, int32_t a, int32_t b, double squared_distance,
                                    tug_error *error);

/* Visits each pair a < b of atoms that have `marks` set, once for each image within `cutoff`. */
tug_status tug_neighbours_pairs(tug_neighbours *search, const double *positions,
                                const double cell[9], double cutoff, const uint8_t *marks,
                                tug_pair_visitor *visit, void *context, tug_error *error);

#endif

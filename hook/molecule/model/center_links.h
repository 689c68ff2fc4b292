/* How the molecules of a centre selection belong together, where their centres alone would mislead.
 *
 * A periodic-boundary plan puts those molecules into the images in which the selected atoms lie
 * closest together. That takes apart a complex of long chains that touch end to end, and a bilayer
 * that is named by its head groups, which may be nearer across the water. A link is a made-up bond
 * between two molecules, by which the plan keeps them in the images that they belong in. */
#ifndef TUG_MOLECULE_MODEL_CENTER_LINKS_H
#define TUG_MOLECULE_MODEL_CENTER_LINKS_H

#include "hook/molecule/model/structure.h"

typedef struct tug_center_links {
  int32_t (*pairs)[2]; /* the caller frees it */
  int32_t count;
  bool of_bilayer; /* they join every lipid to one of them */
} tug_center_links;

/* `whole` has x, y and z of each atom in turn, with every molecule whole. */
tug_status tug_center_links_find(const tug_structure *structure, const int32_t *ids, int32_t count,
                                 const double *whole, const double cell[9], tug_center_links *links,
                                 tug_error *error);

#endif

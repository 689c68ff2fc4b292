/* A few groups of atoms that act by their centres of mass, and the periodic images that make them
 * whole. Groups in one molecule are made whole together, so the distances between them hold too. */
#ifndef TUG_MOLECULE_MODEL_GROUPS_H
#define TUG_MOLECULE_MODEL_GROUPS_H

#include "hook/molecule/model/structure.h"
#include "kernels/common/cell.h"

enum { TUG_MAX_GROUPS = 4 };

typedef struct tug_group {
  int32_t count;
  int32_t *ids;      /* ascending */
  double *fractions; /* each atom's fraction of the mass */
  double mass;
  int bonded_to; /* the first group whose first atom is in the same molecule; it may be itself */
} tug_group;

/* An atom whose position is needed to make the groups whole. */
typedef struct tug_group_atom {
  int32_t id;
  int32_t parent;   /* the place of an earlier one, a few bonds away, or -1 */
  int32_t molecule; /* numbered from 0 within these atoms */
} tug_group_atom;

/* Start it zeroed, add the groups, and complete it. */
typedef struct tug_groups {
  int count;
  tug_group items[TUG_MAX_GROUPS];
  /* The groups' atoms; those on the bonds between them; and, where a group has several molecules,
   * the far end of each, which tells the inside of a bilayer from the water around it. */
  int32_t atom_count;
  tug_group_atom *atoms;
  int32_t *places[TUG_MAX_GROUPS]; /* of each group's atoms, in `atoms` */
  int32_t (*rings)[2], ring_count; /* bonds between `atoms` that are not from a parent */
  bool bonded;                     /* the bonds are known */
  bool whole;                      /* the positions never split a molecule */
} tug_groups;

/* Takes over `ids`, even if it fails. With no structure, the atoms weigh alike. */
tug_status tug_groups_add(tug_groups *groups, int32_t *ids, int32_t count, tug_structure *structure,
                          tug_error *error);

/* `whole` says that the positions to come never split a molecule. */
tug_status tug_groups_complete(tug_groups *groups, const tug_structure *structure, bool whole,
                               tug_error *error);
void tug_groups_destroy(tug_groups *groups);

typedef struct tug_join {
  /* The mass-weighted mean of the cell vectors that make the group whole: its centre is then
   * that of the given positions plus H images. */
  double images[3];
  /* Bit k is set if the group has no one whole form along cell vector k, and is left as it is:
   * since it fills the cell, or since its pieces could be brought together in more than one way. */
  unsigned fills, ambiguous;
} tug_join;

/* `positions` holds x, y and z of each of groups->atoms in turn. Each molecule's first atom, and
 * each group's first molecule, stay where they are. */
tug_status tug_groups_join(const tug_groups *groups, const double *positions, const tug_cell *cell,
                           tug_join joins[TUG_MAX_GROUPS], tug_error *error);

/* The same, and if `images` is not NULL, the cell vectors to add to each atom of the first group.
 */
tug_status tug_groups_join_atoms(const tug_groups *groups, const double *positions,
                                 const tug_cell *cell, tug_join *joins, int32_t (*images)[3],
                                 tug_error *error);

#endif

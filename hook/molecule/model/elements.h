/* Chemical elements, and telling an atom's from what a file says of it. */
#ifndef TUG_MOLECULE_MODEL_ELEMENTS_H
#define TUG_MOLECULE_MODEL_ELEMENTS_H

#include "hook/molecule/model/structure.h"

typedef struct tug_element {
  char symbol[3];
  double mass;
  double radius; /* covalent, in angstrom */
} tug_element;

/* In any letter case; NULL if there is none. */
const tug_element *tug_element_find(const char *symbol, size_t length);

/* By atomic number; NULL if the table lacks it. */
const tug_element *tug_element_numbered(int number);

/* `element` may be NULL, which changes nothing. */
void tug_element_set(tug_atom *atom, const tug_element *element);

/* NULL for a massless site, and for a name that tells nothing. Needs an indexed structure. */
const tug_element *tug_element_of(const tug_structure *structure, int32_t id);

/* A lone pair, a Drude particle or another site that is no atom. */
bool tug_is_site(const tug_structure *structure, int32_t id);

#endif

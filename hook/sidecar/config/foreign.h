/* Tells the configs that `mdtug import` takes by their text, since they have no fixed suffix. */
#ifndef TUG_CONFIG_FOREIGN_H
#define TUG_CONFIG_FOREIGN_H

typedef enum tug_foreign_kind {
  TUG_FOREIGN_NONE,
  TUG_FOREIGN_COLVARS,
  TUG_FOREIGN_NAMD
} tug_foreign_kind;

tug_foreign_kind tug_foreign_kind_of(const char *text);

#endif

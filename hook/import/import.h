/* A Colvars config, or the SMD keywords of a NAMD config, as a config of mdtug's. */
#ifndef TUG_IMPORT_IMPORT_H
#define TUG_IMPORT_IMPORT_H

#include <mdtug/base.h>

#include <stdio.h>

/* Colvars' names for its systems of units. Ends with NULL. */
extern const char *const tug_import_units[];

/* What Colvars learns from its engine. */
typedef struct tug_import_options {
  int units;          /* a place in tug_import_units, or -1 if it is not known */
  double temperature; /* in K, or 0 if it is not known */
  double timestep_fs; /* likewise */
} tug_import_options;

/* Notes and refusals go to stderr. Nothing is written to `to` unless the whole file is taken. */
tug_status tug_import_file(const char *path, const tug_import_options *options, FILE *to,
                           tug_error *error);

#endif

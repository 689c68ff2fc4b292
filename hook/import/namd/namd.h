/* A NAMD config, which is a Tcl script. */
#ifndef TUG_IMPORT_NAMD_NAMD_H
#define TUG_IMPORT_NAMD_NAMD_H

#include "hook/import/colvars/colvars.h"

/* Makes each command an entry of `root`, with the values of plain variables put in. It follows
 * `source`, and `if` on a plain number. Of the commands in `wanted`, it refuses each whose value,
 * or whether it runs, only Tcl could tell. Other such commands get an empty value. */
void tug_tcl_parse(tug_sources *sources, tug_entry *root, const char *file, const char *text,
                   const char *wanted);

void tug_namd_read(tug_colvars *colvars, tug_entry *root, const char *file, char *text);

#endif

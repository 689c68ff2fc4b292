/* The table that a bias writes and `mdtug plot` reads. */
#ifndef TUG_SIDECAR_TABLE_H
#define TUG_SIDECAR_TABLE_H

#include "hook/sidecar/outlet.h"

/* In angstrom and kcal/mol. NaN where a column has no meaning. */
typedef struct tug_table_row {
  double position, target, force, energy, work;
} tug_table_row;

/* As tug_outlet_open; an empty file gets the header. */
tug_status tug_table_open(tug_outlet *table, const char *path, const tug_run *run, int64_t *mark,
                          tug_error *error);
tug_status tug_table_write(tug_outlet *table, const tug_event *event, const tug_table_row *row,
                           tug_error *error);

/* The same values for `mdtug status`, less those with no meaning. */
void tug_table_describe(const tug_table_row *row, tug_report *report);

#endif

/* The table that a bias writes and `mdtug plot` reads. */
#ifndef TUG_BIASES_TABLE_H
#define TUG_BIASES_TABLE_H

#include "hook/sidecar/clients/resumable_file.h"

/* In angstrom and kcal/mol. NaN where a column has no meaning. */
typedef struct tug_table_row {
  double position, target, force, energy, work;
} tug_table_row;

/* As tug_resumable_open; an empty file gets the header. */
tug_status tug_table_open(tug_resumable_file *table, const char *path, const tug_run *run,
                          int64_t *mark, tug_error *error);
tug_status tug_table_write(tug_resumable_file *table, const tug_event *event,
                           const tug_table_row *row, tug_error *error);

/* The same values for `mdtug status`, less those with no meaning. */
void tug_table_describe(const tug_table_row *row, tug_report *report);

#endif

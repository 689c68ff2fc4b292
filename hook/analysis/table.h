/* Reads the table that a bias writes. docs/plots.md has the format. */
#ifndef TUG_ANALYSIS_TABLE_H
#define TUG_ANALYSIS_TABLE_H

#include <mdtug/base.h>

/* In ps, A and kcal/mol. A bias with no coordinate has NaN for position, target and force. */
typedef struct tug_row {
  double step, time, position, target, force, energy, work;
} tug_row;

typedef struct tug_table {
  tug_row *rows; /* at least one, by rising step; the caller frees them, even after a failure */
  size_t count, capacity;
  int64_t replaced;         /* rows that a restart wrote again */
  int64_t torn, first_torn; /* rows that were cut short and are left out; the line of the first */
  int64_t first_jump;       /* the line of a restart across which the work jumps, or 0 */
} tug_table;

/* Errors leave out the path. */
tug_status tug_table_read(const char *path, tug_table *table, tug_error *error);

#endif

/* What the readers of a table's comments and of its rows share. */
#ifndef TUG_ANALYSIS_TABLE_READER_H
#define TUG_ANALYSIS_TABLE_READER_H

#include "hook/analysis/table.h"
#include "hook/molecule/formats/lines.h"

#include <string.h>
#include <strings.h>

/* A row is read into slots: the members of tug_row, and then the table's `values`. */
enum { STEP, TIME, POSITION, TARGET, FORCE, ENERGY, WORK, COLUMNS };
enum { SLOTS = COLUMNS + 3 * TUG_MOST_VARIABLES, MOST_COLUMNS = 1024 };

typedef struct tug_table_reader {
  tug_lines *lines;
  tug_table *table;
  bool titled;
  int width;              /* of a row; 0 until the columns have been named */
  int slot[MOST_COLUMNS]; /* of each column, or -1 */
  bool has_unit;          /* a header has given one */
  int described;          /* how many comments have described a variable */
  double largest_force;
  bool states_breaks;   /* the writer of the rows being read is one that does */
  size_t unstated_rows; /* the first rows, from a writer that does not */
} tug_table_reader;

static inline bool tug_spells(const char *text, size_t length, const char *word) {
  return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

const char *tug_table_slot_name(int slot);

/* These take the text after the '#', and after PLUMED's "#! FIELDS". */
tug_status tug_table_read_comment(tug_table_reader *self, const char *text, tug_error *error);
tug_status tug_table_read_names(tug_table_reader *self, const char *text, tug_error *error);
tug_status tug_table_read_fields(tug_table_reader *self, const char *text, tug_error *error);

#endif

/* STATE.work: the work at every step at which a bias does any, and the last step that it served.
 * An engine may checkpoint at any step without saying so, and a journal's rows are too sparse to
 * give the work there exactly. docs/restarts.md has the layout. */
#ifndef TUG_BIASES_DRIVER_WORK_FILE_H
#define TUG_BIASES_DRIVER_WORK_FILE_H

#include "hook/base/error.h"

#include <limits.h>
#include <stdbool.h>

typedef struct tug_work_header {
  char magic[8];
  uint32_t version, numbers; /* in a record: the work, and each column's memory */
  uint64_t identity;
  int64_t first_step; /* of the first record */
  int64_t last_step;  /* the last that was served and got no record */
} tug_work_header;

/* Start it zeroed; until it is open, it holds nothing and takes nothing. */
typedef struct tug_work_file {
  char path[PATH_MAX + 8];
  int descriptor;
  bool open, started; /* `started` says that the header is in the file */
  tug_work_header header;
} tug_work_file;

tug_status tug_work_file_open(tug_work_file *file, const char *state_path, uint64_t identity,
                              int columns, tug_error *error);
void tug_work_file_close(tug_work_file *file);

/* With a NULL record, it notes only that the step was served. */
tug_status tug_work_file_write(tug_work_file *file, int64_t step, const double *record,
                               tug_error *error);
tug_status tug_work_file_read(const tug_work_file *file, int64_t step, double *record, bool *found,
                              tug_error *error);

/* INT64_MIN if it holds none. */
int64_t tug_work_file_last_step(const tug_work_file *file);

/* Forgets `step` and all after it. */
tug_status tug_work_file_cut(tug_work_file *file, int64_t step, tug_error *error);

#endif

/* A text file that a client adds to. Nothing is buffered, so a line is on disk before its step is
 * committed, and the next sidecar can cut the file back to the last commit. */
#ifndef TUG_SIDECAR_OUTLET_H
#define TUG_SIDECAR_OUTLET_H

#include "hook/sidecar/client.h"

/* Start it zeroed. */
typedef struct tug_outlet {
  const char *path; /* NULL if it is not open, and then writes do nothing */
  int file;
  int64_t *mark; /* the client's record of the file's length, plus 1; 0 means none yet */
} tug_outlet;

/* A live run continues the file. A replay starts it anew, and keeps an old one as PATH.BAK. A NULL
 * path leaves the outlet closed. */
tug_status tug_outlet_open(tug_outlet *outlet, const char *path, const tug_run *run, int64_t *mark,
                           tug_error *error);
void tug_outlet_use_stdout(tug_outlet *outlet, int64_t *mark);
void tug_outlet_close(tug_outlet *outlet);

static inline bool tug_outlet_is_empty(const tug_outlet *outlet) {
  return outlet->path && *outlet->mark == 1;
}

tug_status tug_outlet_write(tug_outlet *outlet, const char *text, size_t bytes, tug_error *error);

/* For up to 1,000 bytes. */
tug_status tug_outlet_print(tug_outlet *outlet, tug_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Renames a file that holds anything to PATH.BAK. */
tug_status tug_outlet_back_up(const char *path, tug_error *error);

#endif

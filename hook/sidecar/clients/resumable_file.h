/* A text file that a client adds to. Nothing is buffered, so a line is on disk before its step is
 * committed, and the next sidecar can cut the file back to the last commit. */
#ifndef TUG_CLIENTS_RESUMABLE_FILE_H
#define TUG_CLIENTS_RESUMABLE_FILE_H

#include "hook/sidecar/clients/client.h"

/* Start it zeroed. */
typedef struct tug_resumable_file {
  const char *path; /* NULL if it is not open, and then writes do nothing */
  int file;
  int64_t *mark; /* the client's record of the file's length, plus 1; 0 means none yet */
} tug_resumable_file;

/* A live run continues the file. A replay starts it anew, and keeps an old one as PATH.BAK. A NULL
 * path leaves the out closed. */
tug_status tug_resumable_open(tug_resumable_file *out, const char *path, const tug_run *run,
                              int64_t *mark, tug_error *error);
void tug_resumable_use_stdout(tug_resumable_file *out, int64_t *mark);
void tug_resumable_close(tug_resumable_file *out);

static inline bool tug_resumable_is_empty(const tug_resumable_file *out) {
  return out->path && *out->mark == 1;
}

tug_status tug_resumable_write(tug_resumable_file *out, const char *text, size_t bytes,
                               tug_error *error);

/* For up to 1,000 bytes. */
tug_status tug_resumable_print(tug_resumable_file *out, tug_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Renames a file that holds anything to PATH.BAK. */
tug_status tug_resumable_back_up(const char *path, tug_error *error);

#endif

/* A text file that a client adds to, and that is right after any kill or restart.
 *
 * Nothing is buffered, so a line is in the file before its step is committed. The client keeps the
 * file's mark in its state, and a sidecar that takes over cuts the file back to it. When the engine
 * goes back to a checkpoint, the lines of later steps are moved to PATH.abandoned. */
#ifndef TUG_CLIENTS_RESUMABLE_FILE_H
#define TUG_CLIENTS_RESUMABLE_FILE_H

#include "hook/sidecar/clients/client.h"

/* All zeros until the file is first written or cut. */
typedef struct tug_file_mark {
  int64_t end;  /* the length plus 1 */
  int64_t file; /* the inode, so that a file by another name is never cut */
} tug_file_mark;

/* Start it zeroed. */
typedef struct tug_resumable_file {
  const char *path; /* NULL if it is not open, and then writes do nothing */
  int descriptor;
  bool regular; /* as opposed to a pipe or a device, which can only be written */
  bool torn;    /* its last line has no end, which the next write adds */
  int64_t length, inode;
  tug_file_mark *mark;
} tug_resumable_file;

/* A live run continues the file. A replay starts it anew, and keeps an old one as PATH.BAK. It
 * fails if another client has the file open, in any process. A NULL path leaves it closed. */
tug_status tug_resumable_open(tug_resumable_file *file, const char *path, const tug_run *run,
                              tug_file_mark *mark, tug_error *error);
void tug_resumable_use_stdout(tug_resumable_file *file);
void tug_resumable_close(tug_resumable_file *file);

tug_status tug_resumable_write(tug_resumable_file *file, const char *text, size_t bytes,
                               tug_error *error);

/* For up to 1,000 bytes. */
tug_status tug_resumable_print(tug_resumable_file *file, tug_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For a regular file that is not empty. Give its present length to munmap. */
tug_status tug_resumable_map(const tug_resumable_file *file, const char **text, tug_error *error);

bool tug_resumable_starts_with(const tug_resumable_file *file, const char *text, size_t bytes);

/* Drops all that follows the first `length` bytes. */
tug_status tug_resumable_truncate(tug_resumable_file *file, int64_t length, tug_error *error);

/* Moves all that follows the first `length` bytes to the end of PATH.abandoned. */
tug_status tug_resumable_cut(tug_resumable_file *file, int64_t length, tug_error *error);

/* How a file's lines are told apart. Any other that is not blank is somebody else's, and is never
 * moved. A remark goes with the row after it, unless it says at which step it was written: with
 * `step: N`, or with `last: N` for the step after N. */
typedef struct tug_row_syntax {
  const char *row;    /* what comes before the step in a row */
  const char *remark; /* what starts a title or a comment */
} tug_row_syntax;

/* Cuts off the rows from `step` on. `last_step` gets the step of the last row that stays, or
 * INT64_MIN if there is none. */
tug_status tug_resumable_rewind(tug_resumable_file *file, const tug_row_syntax *syntax,
                                int64_t step, int64_t *last_step, tug_error *error);

/* Renames a file that holds anything to PATH.BAK. */
tug_status tug_resumable_back_up(const char *path, tug_error *error);

#endif

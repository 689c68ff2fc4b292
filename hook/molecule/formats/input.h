/* A file that is being read. One that gzip compressed is first unpacked into a temporary file with
 * no name, so that every reader can seek in it. Errors leave out the path. */
#ifndef TUG_MOLECULE_FORMATS_INPUT_H
#define TUG_MOLECULE_FORMATS_INPUT_H

#include <mdtug/base.h>

#include <stdbool.h>

typedef struct tug_input {
  const char *path; /* borrowed; for messages, and for the files that go with it */
  int fd;
  int64_t bytes; /* -1 for a pipe or a device */
} tug_input;

/* tug_input_close takes `input` even if this fails. */
tug_status tug_input_open(tug_input *input, const char *path, tug_error *error);
void tug_input_close(tug_input *input);

/* Reads all of `bytes`, or fails. Several threads may call it at once. */
tug_status tug_input_read(const tug_input *input, void *to, size_t bytes, int64_t offset,
                          tug_error *error);

/* The same, into new memory with `spare` zeros after it. A range that passes the file's end fails
 * before anything is allocated. The caller frees `*data`, even if this fails. */
tug_status tug_input_load(const tug_input *input, int64_t offset, int64_t bytes, size_t spare,
                          uint8_t **data, tug_error *error);

/* Whether both paths lead to one existing file. Either may be NULL. */
bool tug_same_file(const char *a, const char *b);

#endif

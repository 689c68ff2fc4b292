/* A record's place follows from its step, so steps with none are holes that take no space. The work
 * is stored with its bits inverted, which tells a hole from a work of zero. */
#include "hook/sidecar/biases/driver/work_file.h"

#include "hook/sidecar/config/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { VERSION = 1 };
static const char MAGIC[8] = "mdtugwk";

static tug_status cannot(const tug_work_file *file, const char *verb, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot %s %s: %s", verb, file->path, strerror(errno));
}

static size_t record_bytes(const tug_work_file *file) {
  return sizeof(double) * file->header.numbers;
}

static off_t place_of(const tug_work_file *file, int64_t step) {
  return (off_t)(sizeof file->header +
                 record_bytes(file) * (size_t)(step - file->header.first_step));
}

/* Another bias's was left behind when its journal was moved away, and is overwritten. */
tug_status tug_work_file_open(tug_work_file *file, const char *state_path, uint64_t identity,
                              int columns, tug_error *error) {
  snprintf(file->path, sizeof file->path, "%s.work", state_path);
  file->descriptor = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  file->open = file->descriptor >= 0;
  tug_work_header found = {0};
  ssize_t length = file->open ? pread(file->descriptor, &found, sizeof found, 0) : -1;
  if (length < 0)
    return cannot(file, "open", error);
  if (length && (memcmp(found.magic, MAGIC, sizeof MAGIC) != 0 || found.version > VERSION))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not a work file of version %d; move it away",
                    file->path, VERSION);
  file->started = length == sizeof found && found.identity == identity &&
                  found.numbers == (uint32_t)columns + 1 && fabs((double)found.first_step) < 0x1p53;
  file->header = found;
  memcpy(file->header.magic, MAGIC, sizeof MAGIC);
  file->header.version = VERSION;
  file->header.numbers = (uint32_t)columns + 1;
  file->header.identity = identity;
  return TUG_OK;
}

void tug_work_file_close(tug_work_file *file) {
  if (file->open)
    close(file->descriptor);
}

static tug_status put(const tug_work_file *file, const void *data, size_t bytes, off_t place,
                      tug_error *error) {
  errno = ENOSPC; /* which a short write means, and does not set */
  return pwrite(file->descriptor, data, bytes, place) == (ssize_t)bytes
             ? TUG_OK
             : cannot(file, "write to", error);
}

static tug_status put_last_step(tug_work_file *file, int64_t step, tug_error *error) {
  file->header.last_step = step;
  return put(file, &file->header, sizeof file->header, 0, error);
}

tug_status tug_work_file_write(tug_work_file *file, int64_t step, const double *record,
                               tug_error *error) {
  if (!file->open)
    return TUG_OK;
  if (!file->started || step < file->header.first_step) {
    TUG_TRY(tug_work_file_cut(file, INT64_MIN, error));
    file->started = true;
    file->header.first_step = step;
    TUG_TRY(put_last_step(file, step, error));
  }
  if (!record)
    return put_last_step(file, step, error);
  uint64_t words[1 + TUG_MAX_LISTED];
  memcpy(words, record, record_bytes(file));
  words[0] = ~words[0];
  return put(file, words, record_bytes(file), place_of(file, step), error);
}

tug_status tug_work_file_read(const tug_work_file *file, int64_t step, double *record, bool *found,
                              tug_error *error) {
  uint64_t words[1 + TUG_MAX_LISTED] = {0};
  ssize_t length = file->started && step >= file->header.first_step
                       ? pread(file->descriptor, words, record_bytes(file), place_of(file, step))
                       : 0;
  if (length < 0)
    return cannot(file, "read", error);
  *found = (size_t)length == record_bytes(file) && words[0];
  words[0] = ~words[0];
  memcpy(record, words, (size_t)length);
  for (uint32_t i = 0; *found && i < file->header.numbers; i++)
    *found = fabs(record[i]) <= 1e100;
  return TUG_OK;
}

int64_t tug_work_file_last_step(const tug_work_file *file) {
  if (!file->started)
    return INT64_MIN;
  off_t bytes = lseek(file->descriptor, 0, SEEK_END) - (off_t)sizeof file->header;
  int64_t recorded = file->header.first_step + bytes / (off_t)record_bytes(file) - 1;
  return recorded > file->header.last_step ? recorded : file->header.last_step;
}

tug_status tug_work_file_cut(tug_work_file *file, int64_t step, tug_error *error) {
  if (!file->open)
    return TUG_OK;
  int64_t last = tug_work_file_last_step(file);
  file->started &= step > file->header.first_step;
  if (file->started && last < step)
    return TUG_OK;
  /* The header goes first: if only the records went, their steps would seem to have had no work. */
  if (file->started)
    TUG_TRY(put_last_step(file, step - 1, error));
  if (ftruncate(file->descriptor, file->started ? place_of(file, step) : 0) != 0)
    return cannot(file, "shorten", error);
  return TUG_OK;
}

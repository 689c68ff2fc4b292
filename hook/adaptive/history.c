#include "hook/adaptive/history.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION = 1, BATCH = 256 };
static const double LARGEST = 1e100;

_Static_assert(sizeof(tug_history_header) == 376 && offsetof(tug_record, values) == 16,
               "another layout needs another version");

static tug_status cannot(const tug_history *history, const char *verb, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot %s %s: %s", verb, history->path,
                  strerror(errno));
}

static size_t value_count(const tug_history_header *header) {
  return header->method == TUG_ABF ? 3 * header->axis_count : header->axis_count + 2;
}

static size_t record_bytes(const tug_history_header *header) {
  return offsetof(tug_record, values) + sizeof(double) * value_count(header);
}

int64_t tug_history_offset(const tug_history_header *header, int64_t index) {
  return (int64_t)sizeof *header + index * (int64_t)record_bytes(header);
}

tug_history_header tug_history_header_make(tug_adaptive_method method, int axis_count) {
  tug_history_header header = {.method = method, .axis_count = (uint32_t)axis_count};
  snprintf(header.title, sizeof header.title, "%s%d\n", TUG_HISTORY_TITLE, VERSION);
  return header;
}

static bool is_positive(double value) {
  return value > 1 / LARGEST && value < LARGEST;
}

static bool is_sound(const tug_history_header *header) {
  bool abf = header->method == TUG_ABF;
  bool sound =
      (abf || (header->method == TUG_METADYNAMICS && is_positive(header->bias_factor - 1))) &&
      header->axis_count >= 1 && header->axis_count <= TUG_ADAPTIVE_AXES &&
      is_positive(header->temperature);
  for (uint32_t a = 0; sound && a < header->axis_count; a++) {
    const tug_history_axis *axis = &header->axes[a];
    sound = memchr(axis->name, 0, sizeof axis->name) && memchr(axis->unit, 0, sizeof axis->unit) &&
            (axis->period == 0 || is_positive(axis->period)) && is_positive(axis->width) &&
            (!abf || (is_positive(axis->upper - axis->lower) && is_positive(axis->coupling)));
  }
  return sound;
}

static tug_status read_header(tug_history *history, int64_t length, tug_error *error) {
  tug_history_header *header = &history->header;
  ssize_t got = pread(history->descriptor, header, sizeof *header, 0);
  if (got < 0)
    return cannot(history, "read", error);
  header->title[sizeof header->title - 1] = 0;
  if (strncmp(header->title, TUG_HISTORY_TITLE, strlen(TUG_HISTORY_TITLE)) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not the history of an adaptive bias",
                    history->path);
  char *end;
  long version = strtol(header->title + strlen(TUG_HISTORY_TITLE), &end, 10);
  if (version > VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has version %ld, and this mdtug reads %d",
                    history->path, version, VERSION);
  if (*end == '\r')
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s is a binary file whose line ends were changed; copy it again, unchanged",
                    history->path);
  if (got != sizeof *header || version < 1 || !is_sound(header))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has a header that is damaged or cut short",
                    history->path);
  history->count = length > got ? (length - got) / (int64_t)record_bytes(header) : 0;
  return TUG_OK;
}

/* Without O_NONBLOCK, a pipe of that name would keep it waiting. */
static tug_status open_file(tug_history *history, const char *path, int flags, int64_t *length,
                            tug_error *error) {
  struct stat status;
  *history = (tug_history){.descriptor = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0666)};
  history->open = history->descriptor >= 0;
  int failure = history->open && fstat(history->descriptor, &status) == 0 ? 0 : errno;
  snprintf(history->path, sizeof history->path, "%s", path);
  if (failure || !history->open || !S_ISREG(status.st_mode))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot open %s: %s", path,
                    failure ? strerror(failure) : "it is not a regular file");
  *length = status.st_size;
  return TUG_OK;
}

tug_status tug_history_open(tug_history *history, const char *path, tug_error *error) {
  int64_t length;
  TUG_TRY(open_file(history, path, O_RDONLY, &length, error));
  return read_header(history, length, error);
}

static tug_status put(const tug_history *history, const void *data, size_t bytes, int64_t offset,
                      tug_error *error) {
  errno = ENOSPC; /* which a short write means, and does not set */
  return pwrite(history->descriptor, data, bytes, offset) == (ssize_t)bytes
             ? TUG_OK
             : cannot(history, "write to", error);
}

tug_status tug_history_continue(tug_history *history, const char *path,
                                const tug_history_header *header, tug_error *error) {
  int64_t length;
  TUG_TRY(open_file(history, path, O_RDWR | O_CREAT, &length, error));
  if (length)
    TUG_TRY(read_header(history, length, error));
  if (history->count && history->header.identity != header->identity)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s is of a bias with other variables, widths, bounds, temperature or bias "
                    "factor; move it away, with its state file, to start anew",
                    path);
  history->header = *header;
  return put(history, header, sizeof *header, 0, error);
}

void tug_history_close(tug_history *history) {
  if (history->open)
    close(history->descriptor);
  history->open = false;
}

static bool is_sound_record(const tug_history_header *header, const tug_record *record) {
  bool sound = record->imported <= 1 && fabs((double)record->step) <= 0x1p62;
  for (size_t i = 0; i < value_count(header) && i < sizeof record->values / sizeof(double); i++) {
    bool is_height = header->method == TUG_METADYNAMICS && i == header->axis_count;
    sound &= fabs(record->values[i]) < LARGEST && !(is_height && record->values[i] < 0);
  }
  return sound;
}

tug_status tug_history_visit(const tug_history *history, int64_t first, int64_t end,
                             tug_record_visitor *visit, void *context, tug_error *error) {
  const tug_history_header *header = &history->header;
  size_t bytes = record_bytes(header);
  char batch[BATCH * sizeof(tug_record)];
  tug_record record = {0};
  bool stop = false;
  for (int64_t i = first; i < end && !stop; i++) {
    size_t place = (size_t)(i - first) % BATCH;
    size_t wanted = bytes * (size_t)(end - i < BATCH ? end - i : BATCH);
    errno = ENODATA; /* which a short read means, and does not set */
    if (!place &&
        pread(history->descriptor, batch, wanted, tug_history_offset(header, i)) != (ssize_t)wanted)
      return cannot(history, "read", error);
    memcpy(&record, batch + bytes * place, bytes);
    if (!is_sound_record(header, &record))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: record %" PRId64 " is damaged", history->path,
                      i + 1);
    TUG_TRY(visit(&record, context, &stop, error));
  }
  return TUG_OK;
}

static tug_status copy_record(const tug_record *record, void *copy, bool *stop, tug_error *error) {
  (void)error;
  *(tug_record *)copy = *record;
  *stop = true;
  return TUG_OK;
}

tug_status tug_history_read(const tug_history *history, int64_t index, tug_record *record,
                            tug_error *error) {
  return tug_history_visit(history, index, index + 1, copy_record, record, error);
}

tug_status tug_history_write(tug_history *history, int64_t first, const tug_record *records,
                             int64_t count, tug_error *error) {
  size_t bytes = record_bytes(&history->header);
  char batch[BATCH * sizeof(tug_record)];
  for (int64_t done = 0; done < count; done += BATCH) {
    size_t used = 0;
    for (int64_t i = done; i < count && i < done + BATCH; i++, used += bytes)
      memcpy(batch + used, &records[i], bytes);
    TUG_TRY(put(history, batch, used, tug_history_offset(&history->header, first + done), error));
  }
  history->count = first + count > history->count ? first + count : history->count;
  return TUG_OK;
}

tug_status tug_history_truncate(tug_history *history, int64_t count, tug_error *error) {
  if (ftruncate(history->descriptor, tug_history_offset(&history->header, count)) != 0)
    return cannot(history, "shorten", error);
  history->count = count;
  return TUG_OK;
}

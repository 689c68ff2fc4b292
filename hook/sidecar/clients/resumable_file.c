#include "hook/sidecar/clients/resumable_file.h"

#include "hook/base/clock.h"
#include "hook/base/log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A killed sidecar's locks are released one by one, so its successor may find one still held. */
static const double LOCK_WAIT_S = 0.25;

static tug_status cannot(const char *verb, const char *path, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot %s %s: %s", verb, path, strerror(errno));
}

tug_status tug_resumable_back_up(const char *path, tug_error *error) {
  char backup[PATH_MAX + 8];
  struct stat status;
  snprintf(backup, sizeof backup, "%s.BAK", path);
  if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
      rename(path, backup) != 0)
    return cannot("back up", path, error);
  return TUG_OK;
}

/* Some cluster file systems have no locks, so only a lock that another holds is a failure. */
static tug_status open_alone(tug_resumable_file *file, const char *path, tug_error *error) {
  int descriptor = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  struct stat status;
  if (descriptor < 0)
    return cannot("open", path, error);
  *file = (tug_resumable_file){.path = path, .descriptor = descriptor};
  if (fstat(descriptor, &status) != 0)
    return cannot("open", path, error);
  /* /dev/stdout may lead to a regular file, which other clients and the shell write too. */
  file->regular = S_ISREG(status.st_mode) &&
                  (strncmp(path, "/dev/std", 8) != 0 && strncmp(path, "/dev/fd/", 8) != 0);
  for (double since = tug_now();
       file->regular && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       tug_sleep(0.01))
    if (tug_now() - since > LOCK_WAIT_S)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "another client or sidecar is writing %s; give this one a file of its own",
                      path);
  file->inode = (int64_t)status.st_ino;
  file->length = file->regular ? lseek(descriptor, 0, SEEK_END) : 0;
  return TUG_OK;
}

static void update_mark(tug_resumable_file *file) {
  if (file->regular)
    *file->mark = (tug_file_mark){file->length + 1, file->inode};
}

static tug_status shorten(tug_resumable_file *file, int64_t length, tug_error *error) {
  if (length < file->length && ftruncate(file->descriptor, length) != 0)
    return cannot("shorten", file->path, error);
  char last = '\n';
  file->length = length;
  file->torn = length > 0 && pread(file->descriptor, &last, 1, length - 1) == 1 && last != '\n';
  return TUG_OK;
}

tug_status tug_resumable_open(tug_resumable_file *file, const char *path, const tug_run *run,
                              tug_file_mark *mark, tug_error *error) {
  if (!path)
    return TUG_OK;
  TUG_TRY(open_alone(file, path, error));
  if (run->replay_interval && file->length) {
    tug_resumable_close(file);
    TUG_TRY(tug_resumable_back_up(path, error));
    TUG_TRY(open_alone(file, path, error));
  }
  file->mark = mark;
  bool ours = mark->end > 0 && mark->file == file->inode;
  bool uncommitted = run->resuming && ours && mark->end - 1 < file->length;
  TUG_TRY(shorten(file, uncommitted ? mark->end - 1 : file->length, error));
  /* A first step that is never committed is undone by its successor's rewind, not by the mark. */
  if (mark->end)
    update_mark(file);
  return TUG_OK;
}

void tug_resumable_use_stdout(tug_resumable_file *file) {
  *file = (tug_resumable_file){.path = "stdout", .descriptor = STDOUT_FILENO};
}

void tug_resumable_close(tug_resumable_file *file) {
  if (file->path && file->descriptor != STDOUT_FILENO)
    close(file->descriptor);
  file->path = NULL;
}

static bool write_all(int descriptor, const char *text, size_t bytes) {
  while (bytes) {
    ssize_t written = write(descriptor, text, bytes);
    if (written < 0 && errno != EINTR)
      return false;
    text += written < 0 ? 0 : written;
    bytes -= written < 0 ? 0 : (size_t)written;
  }
  return true;
}

tug_status tug_resumable_write(tug_resumable_file *file, const char *text, size_t bytes,
                               tug_error *error) {
  if (!file->path)
    return TUG_OK;
  if (!write_all(file->descriptor, "\n", file->torn) || !write_all(file->descriptor, text, bytes))
    return cannot("write to", file->path, error);
  file->length += file->torn + (int64_t)bytes;
  file->torn = false;
  update_mark(file);
  return TUG_OK;
}

tug_status tug_resumable_print(tug_resumable_file *file, tug_error *error, const char *format,
                               ...) {
  if (!file->path)
    return TUG_OK;
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  return tug_resumable_write(file, line, strlen(line), error);
}

tug_status tug_resumable_map(const tug_resumable_file *file, const char **text, tug_error *error) {
  *text = mmap(NULL, (size_t)file->length, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
  return *text == MAP_FAILED ? cannot("read", file->path, error) : TUG_OK;
}

bool tug_resumable_starts_with(const tug_resumable_file *file, const char *text, size_t bytes) {
  char *start = malloc(bytes);
  bool same = start && file->regular &&
              pread(file->descriptor, start, bytes, 0) == (ssize_t)bytes &&
              memcmp(start, text, bytes) == 0;
  free(start);
  return same;
}

/* The copy is complete before the file is shortened, so a kill in between loses nothing. */
static tug_status copy_aside(const tug_resumable_file *file, int64_t from, tug_error *error) {
  char path[PATH_MAX + 16];
  const char *text;
  snprintf(path, sizeof path, "%s.abandoned", file->path);
  TUG_TRY(tug_resumable_map(file, &text, error));
  int aside = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  bool copied = aside >= 0 && write_all(aside, text + from, (size_t)(file->length - from)) &&
                write_all(aside, "\n", file->torn);
  copied &= aside >= 0 && close(aside) == 0;
  tug_status status = copied ? TUG_OK : cannot("write to", path, error);
  munmap((void *)text, (size_t)file->length);
  return status;
}

tug_status tug_resumable_truncate(tug_resumable_file *file, int64_t length, tug_error *error) {
  if (!file->path || !file->regular)
    return TUG_OK;
  if (length < file->length)
    TUG_TRY(shorten(file, length, error));
  update_mark(file);
  return TUG_OK;
}

tug_status tug_resumable_cut(tug_resumable_file *file, int64_t length, tug_error *error) {
  if (file->path && file->regular && length < file->length)
    TUG_TRY(copy_aside(file, length, error));
  return tug_resumable_truncate(file, length, error);
}

static bool starts_with(const char *line, size_t length, const char *start) {
  return length >= strlen(start) && memcmp(line, start, strlen(start)) == 0;
}

static bool parse_step(const char *line, size_t length, const char *start, const char *followers,
                       int64_t *step) {
  char head[48], *end;
  snprintf(head, sizeof head, "%.*s", length < sizeof head ? (int)length : (int)sizeof head, line);
  if (!starts_with(line, length, start))
    return false;
  *step = strtoll(head + strlen(start), &end, 10);
  return end != head + strlen(start) && *end && strchr(followers, *end);
}

static bool is_blank(const char *line, size_t length) {
  while (length && isspace((unsigned char)line[length - 1]))
    length--;
  return !length;
}

static bool names_step_before(const char *line, size_t length, const char *key, int64_t step) {
  const char *at = memmem(line, length, key, strlen(key));
  int64_t named;
  return at && parse_step(at, length - (size_t)(at - line), key, ",}", &named) && named < step;
}

/* Reads backwards, so that the cost is that of the rows that go. A last line with no end was being
 * written as its writer died, and goes too. */
static int64_t find_end_of_kept_rows(const char *text, int64_t end, const tug_row_syntax *syntax,
                                     int64_t step, int64_t *last_step) {
  bool torn = text[end - 1] != '\n';
  int64_t end_of_kept_remarks = 0;
  while (end > 0) {
    const char *newline = memrchr(text, '\n', (size_t)end - 1);
    const char *line = newline ? newline + 1 : text;
    size_t length = (size_t)(text + end - line);
    int64_t found = 0;
    if (!torn && starts_with(line, length, syntax->remark)) {
      if (!end_of_kept_remarks && (names_step_before(line, length, "step: ", step) ||
                                   names_step_before(line, length, "last: ", step - 1)))
        end_of_kept_remarks = end;
    } else if (!torn && !is_blank(line, length)) {
      if (!parse_step(line, length, syntax->row, " \t", &found))
        break;
      if (found < step) {
        *last_step = found;
        break;
      }
      end_of_kept_remarks = 0;
    }
    torn = false;
    end = line - text;
  }
  return end_of_kept_remarks ? end_of_kept_remarks : end;
}

tug_status tug_resumable_rewind(tug_resumable_file *file, const tug_row_syntax *syntax,
                                int64_t step, int64_t *last_step, tug_error *error) {
  *last_step = INT64_MIN;
  if (!file->path || !file->length || !file->regular)
    return tug_resumable_cut(file, 0, error);
  const char *text;
  TUG_TRY(tug_resumable_map(file, &text, error));
  int64_t end = find_end_of_kept_rows(text, file->length, syntax, step, last_step);
  munmap((void *)text, (size_t)file->length);
  if (end < file->length)
    tug_note("what %s held from step %" PRId64 " on is moved to %s.abandoned", file->path, step,
             file->path);
  return tug_resumable_cut(file, end, error);
}

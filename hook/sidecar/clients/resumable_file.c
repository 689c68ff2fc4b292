#include "hook/sidecar/clients/resumable_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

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

tug_status tug_resumable_open(tug_resumable_file *out, const char *path, const tug_run *run,
                              int64_t *mark, tug_error *error) {
  if (!path)
    return TUG_OK;
  if (run->stride)
    TUG_TRY(tug_resumable_back_up(path, error));
  int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0)
    return cannot("open", path, error);
  *out = (tug_resumable_file){path, file, mark};
  off_t length = lseek(file, 0, SEEK_END);
  if (run->resuming && *mark > 0 && *mark - 1 < length && ftruncate(file, *mark - 1) == 0)
    length = *mark - 1;
  *mark = length > 0 ? length + 1 : 1;
  char last = '\n';
  if (length > 0 && pread(file, &last, 1, length - 1) == 1 && last != '\n')
    return tug_resumable_write(out, "\n", 1, error);
  return TUG_OK;
}

void tug_resumable_use_stdout(tug_resumable_file *out, int64_t *mark) {
  *out = (tug_resumable_file){"stdout", STDOUT_FILENO, mark};
  *mark = 0;
}

void tug_resumable_close(tug_resumable_file *out) {
  if (out->path && out->file != STDOUT_FILENO)
    close(out->file);
  out->path = NULL;
}

tug_status tug_resumable_write(tug_resumable_file *out, const char *text, size_t bytes,
                               tug_error *error) {
  while (out->path && bytes) {
    ssize_t written = write(out->file, text, bytes);
    if (written < 0 && errno != EINTR)
      return cannot("write to", out->path, error);
    written = written < 0 ? 0 : written;
    text += written;
    bytes -= (size_t)written;
    *out->mark += *out->mark ? written : 0;
  }
  return TUG_OK;
}

tug_status tug_resumable_print(tug_resumable_file *out, tug_error *error, const char *format, ...) {
  if (!out->path)
    return TUG_OK;
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  return tug_resumable_write(out, line, strlen(line), error);
}

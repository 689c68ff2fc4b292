#include "hook/sidecar/clients/abandoned.h"

#include "hook/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void make_name(const char *source, int number, char name[PATH_MAX]) {
  const char *base = strrchr(source, '/'), *ending = strrchr(base ? base : source, '.');
  ending = ending ? ending : source + strlen(source);
  snprintf(name, PATH_MAX, "%.*s.abandoned-%d%s", (int)(ending - source), source, number, ending);
}

static tug_status blame(const char *name, tug_status status, tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", name);
  return status;
}

tug_status tug_abandoned_open(tug_abandoned *file, const char *source, tug_error *error) {
  char name[PATH_MAX];
  struct stat taken;
  int number = 0;
  file->source = source;
  do
    make_name(source, ++number, name);
  while (lstat(name, &taken) == 0);
  return blame(name, tug_output_open(&file->output, name, error), error);
}

tug_status tug_abandoned_write(tug_abandoned *file, const char *text, size_t bytes,
                               tug_error *error) {
  FILE *to = tug_output_text(&file->output);
  bool written = to && fwrite(text, 1, bytes, to) == bytes;
  if ((to && fclose(to) != 0) || !written)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write %s: %s", file->output.target,
                    strerror(errno));
  return TUG_OK;
}

static bool has_same_bytes(int draft, off_t length, const char *name) {
  char ours[1 << 14], theirs[sizeof ours];
  int other = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  bool same = other >= 0;
  for (off_t at = 0; same && at < length; at += sizeof ours) {
    ssize_t bytes = pread(draft, ours, sizeof ours, at);
    same = bytes > 0 && pread(other, theirs, sizeof theirs, at) == bytes &&
           memcmp(ours, theirs, (size_t)bytes) == 0;
  }
  if (other >= 0)
    close(other);
  return same;
}

tug_status tug_abandoned_commit(tug_abandoned *file, tug_error *error) {
  tug_output *output = &file->output;
  off_t length = lseek(output->fd, 0, SEEK_END);
  char name[PATH_MAX];
  struct stat earlier;
  for (int number = 1; make_name(file->source, number, name), lstat(name, &earlier) == 0; number++)
    if (earlier.st_size == length && has_same_bytes(output->fd, length, name)) {
      memcpy(output->target, name, sizeof name);
      return TUG_OK;
    }
  /* The source is cut next, so the copy must outlast a failure of the node. */
  if (fdatasync(output->fd) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write %s: %s", name, strerror(errno));
  return blame(name, tug_output_commit(output, error), error);
}

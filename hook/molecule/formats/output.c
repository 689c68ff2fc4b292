#include "hook/molecule/formats/output.h"

#include "hook/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static void name_draft(tug_output *output) {
  unsigned tag = 0;
  if (getrandom(&tag, sizeof tag, 0) < 0)
    tag = (unsigned)getpid();
  snprintf(output->draft, sizeof output->draft, "%s.%08x.part", output->target, tag);
}

tug_status tug_output_open(tug_output *output, const char *path, tug_error *error) {
  output->fd = -1;
  output->draft[0] = 0;
  if (!realpath(path, output->target) && snprintf(output->target, PATH_MAX, "%s", path) >= PATH_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the path is too long");
  struct stat old;
  bool replacing = stat(output->target, &old) == 0;
  if (replacing ? access(output->target, W_OK) != 0 : errno != ENOENT || !*path)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot write: %s", strerror(errno));

  /* A file with no name vanishes even if the process is killed. NFS and Lustre cannot make one, so
   * there the draft gets a temporary name. */
  char folder[PATH_MAX];
  memcpy(folder, output->target, sizeof folder);
  output->fd = open(dirname(folder), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (output->fd < 0) {
    name_draft(output);
    output->fd = open(output->draft, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
  }
  if (output->fd < 0) {
    output->draft[0] = 0;
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot create: %s", strerror(errno));
  }
  if (replacing)
    fchmod(output->fd, old.st_mode & 0777);
  return TUG_OK;
}

FILE *tug_output_text(const tug_output *output) {
  int copy = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
  FILE *file = copy < 0 ? NULL : fdopen(copy, "w");
  if (!file && copy >= 0)
    close(copy);
  return file;
}

tug_status tug_output_commit(tug_output *output, tug_error *error) {
  if (!output->draft[0]) {
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", output->fd);
    name_draft(output);
    if (linkat(AT_FDCWD, handle, AT_FDCWD, output->draft, AT_SYMLINK_FOLLOW) != 0) {
      output->draft[0] = 0;
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot create: %s", strerror(errno));
    }
  }
  /* A network file system may report a full disk only now. */
  int closed = close(output->fd);
  output->fd = -1;
  if (closed != 0 || rename(output->draft, output->target) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  output->draft[0] = 0;
  return TUG_OK;
}

void tug_output_close(tug_output *output) {
  if (output->fd >= 0)
    close(output->fd);
  if (output->draft[0])
    unlink(output->draft);
}

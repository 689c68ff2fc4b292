#include "hook/sidecar/clients/plumed/input.h"

#include "hook/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 256 << 20 };

static tug_status cannot_read(const char *path, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static tug_status copy_text(int file, const char *suffix, tug_plumed_input *input,
                            tug_error *error) {
  struct stat about;
  char mark[3] = "";
  if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > MOST_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not a file of at most %d MB", input->path,
                    MOST_BYTES >> 20);
  off_t at = pread(file, mark, 3, 0) == 3 && memcmp(mark, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  input->copy = memfd_create("plumed.dat", MFD_CLOEXEC);
  /* PLUMED's own way to keep the files of replicas apart, which it otherwise takes from MPI. */
  if (suffix && *suffix && dprintf(input->copy, "_SET_SUFFIX %s\n", suffix) < 0)
    return cannot_read(input->path, error);
  while (at < about.st_size)
    if (sendfile(input->copy, file, &at, (size_t)(about.st_size - at)) <= 0)
      return cannot_read(input->path, error);
  snprintf(input->copy_path, sizeof input->copy_path, "/proc/self/fd/%d", input->copy);
  return TUG_OK;
}

tug_status tug_plumed_input_open(const char *path, const char *suffix, tug_plumed_input *input,
                                 tug_error *error) {
  char front[PATH_MAX], folder[PATH_MAX], home[PATH_MAX];
  snprintf(front, sizeof front, "%s", path);
  if (!realpath(dirname(front), folder))
    return cannot_read(path, error);
  *input = (tug_plumed_input){.copy = -1, .folder = -1, .home = -1};
  if (asprintf(&input->path, "%s%s", folder, strrchr(path, '/')) < 0) {
    input->path = NULL;
    return TUG_NO_MEMORY(error);
  }
  bool at_home = getcwd(home, sizeof home) && strcmp(home, folder) == 0;
  input->home = at_home ? -1 : open(".", O_PATH | O_CLOEXEC);
  if (!at_home && input->home < 0)
    return cannot_read("the working folder", error);
  input->folder = open(folder, O_PATH | O_CLOEXEC);
  int file = input->folder < 0 ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return cannot_read(path, error);
  tug_status status = copy_text(file, suffix, input, error);
  close(file);
  return status;
}

void tug_plumed_input_close(tug_plumed_input *input) {
  const int files[] = {input->copy, input->folder, input->home};
  for (int i = 0; input->path && i < 3; i++)
    if (files[i] >= 0)
      close(files[i]);
  if (input->declared)
    fclose(input->declared);
  if (input->probe)
    fclose(input->probe);
  free(input->path);
  *input = (tug_plumed_input){0};
}

static tug_status move_to(int folder, tug_error *error) {
  if (fchdir(folder) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot change folder: %s", strerror(errno));
  return TUG_OK;
}

tug_status tug_plumed_input_enter(const tug_plumed_input *input, tug_error *error) {
  if (input->home < 0)
    return TUG_OK;
  /* Threads share a working folder, also those started since the last call, unless this parts them.
   * Containers may forbid it; mdtug's own threads use absolute paths, and do not mind. */
  unshare(CLONE_FS);
  return move_to(input->folder, error);
}

tug_status tug_plumed_input_leave(const tug_plumed_input *input, tug_status status,
                                  tug_error *error) {
  tug_status moved = input->home < 0 ? TUG_OK : move_to(input->home, status ? NULL : error);
  return status != TUG_OK ? status : moved;
}

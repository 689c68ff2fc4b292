#include "hook/cli/rewrite/subset_files.h"

#include "hook/base/error.h"
#include "hook/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char SIGNATURE[] = "mdtug subset 1";

static bool may_replace(const tug_rewriting *request, const char *path) {
  char head[256] = "";
  int old = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (old < 0)
    return errno == ENOENT;
  bool ours = read(old, head, sizeof head - 1) > 0 && strstr(head, SIGNATURE);
  close(old);
  return ours && !tug_same_file(path, request->structure) &&
         !tug_same_file(path, request->reference) && !tug_trajectory_is_open(path);
}

static bool name_files(tug_subset_files *files, const tug_rewriting *request, const char *infix) {
  const char *path = request->output, *dot = strrchr(basename(path), '.');
  int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
  for (int i = 0; i < 2; i++)
    snprintf(files->paths[i], PATH_MAX, "%.*s%s.%s", stem, path, infix, i ? "pdb" : "psf");
  return may_replace(request, files->paths[0]) && may_replace(request, files->paths[1]);
}

tug_status tug_subset_files_open(tug_subset_files *files, const tug_rewriting *request,
                                 tug_subset subset, tug_error *error) {
  if (!name_files(files, request, "") && !name_files(files, request, ".subset"))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the structure of the written atoms would replace %s or %s: give the output "
                    "another name",
                    files->paths[0], files->paths[1]);
  subset.remark = SIGNATURE;
  for (int i = 0; i < 2; i++)
    TUG_TRY(tug_writer_create(i ? &tug_pdb_format : &tug_psf_format, files->paths[i], &subset, NULL,
                              &files->writers[i], error));
  return TUG_OK;
}

tug_status tug_subset_files_write(tug_subset_files *files, const tug_frame *first,
                                  tug_error *error) {
  for (int i = 0; i < 2 && files->writers[i]; i++)
    TUG_TRY(tug_writer_write(files->writers[i], first, TUG_NO_MODEL, error));
  return TUG_OK;
}

tug_status tug_subset_files_finish(tug_subset_files *files, tug_error *error) {
  for (int i = 0; i < 2 && files->writers[i]; i++)
    TUG_TRY(tug_writer_finish(files->writers[i], error));
  if (files->writers[0])
    tug_note("the structure of the written atoms is in %s and %s", files->paths[0],
             files->paths[1]);
  return TUG_OK;
}

void tug_subset_files_close(tug_subset_files *files) {
  for (int i = 0; i < 2; i++)
    tug_writer_destroy(files->writers[i]);
}

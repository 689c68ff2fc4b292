#include "hook/molecule/formats/chemfiles.h"

#include "hook/base/error.h"
#include "kernels/common/cell.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tug_chemfiles api;
static tug_error obstacle; /* why it could not be loaded, if so */

/* chemfiles also sends each error to its warning callback, which would print it a second time. */
static void ignore_warning(const char *message) {
  (void)message;
}

static void *open_library(void) {
  const char *chosen = getenv("TUG_CHEMFILES"), *conda = getenv("CONDA_PREFIX");
  if (chosen && *chosen)
    return dlopen(chosen, RTLD_NOW);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/lib/libchemfiles.so.0.10", conda ? conda : "/usr/local");
  void *library = dlopen(path, RTLD_NOW);
  return library ? library : dlopen("libchemfiles.so.0.10", RTLD_NOW);
}

static void load(void) {
  static const struct {
    const char *name;
    size_t offset;
  } symbols[] = {
#define SYMBOL(result, name, parameters) {"chfl_" #name, offsetof(tug_chemfiles, name)},
      TUG_CHEMFILES_FUNCTIONS(SYMBOL)};
  void *library = open_library(), *address = library;
  for (size_t i = 0; address && i < sizeof symbols / sizeof *symbols; i++) {
    address = dlsym(library, symbols[i].name);
    memcpy((char *)&api + symbols[i].offset, &address, sizeof address);
  }
  if (address)
    api.set_warning_callback(ignore_warning);
  else
    tug_error_format(&obstacle, "%s", dlerror());
}

tug_status tug_chemfile_open(tug_chemfile *file, const char *path, const char *format,
                             tug_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  if (obstacle.message[0])
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                    "%s files need chemfiles 0.10.4: run 'conda install -c conda-forge "
                    "chemfiles-lib', or set TUG_CHEMFILES to the path of libchemfiles.so (%.200s)",
                    format, obstacle.message);
  file->api = &api;
  file->frame = api.frame();
  file->trajectory = api.trajectory_with_format(path, 'r', format);
  if (!file->frame || !file->trajectory)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "chemfiles: %s", api.last_error());
  return TUG_OK;
}

tug_status tug_chemfile_read(tug_chemfile *file, int64_t frame, double cell[9], tug_error *error) {
  if (api.trajectory_read_step(file->trajectory, (uint64_t)frame, file->frame) != 0 ||
      api.frame_positions(file->frame, &file->positions, &file->atom_count) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "chemfiles: %s", api.last_error());
  double columns[3][3];
  void *handle = api.cell_from_frame(file->frame);
  bool known = handle && api.cell_matrix(handle, columns) == 0;
  api.free(handle);
  for (int i = 0; i < 9 && known; i++)
    cell[i] = columns[i % 3][i / 3];
  tug_cell checked;
  if (!known || !tug_cell_make(cell, &checked))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the cell is flat or not finite");
  return TUG_OK;
}

void tug_chemfile_close(tug_chemfile *file) {
  if (file->frame)
    api.free(file->frame);
  if (file->trajectory)
    api.trajectory_close(file->trajectory);
}

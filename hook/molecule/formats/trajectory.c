#include "hook/molecule/formats/trajectory.h"

#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct tug_trajectory {
  char *path;
  const tug_frame_reader *reader;
  void *state;
  int64_t frame_count;
  struct stat identity;
  tug_trajectory *next;
};

/* Every open trajectory, so that no writer takes an input for its output. */
static tug_trajectory *open_list;
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;

bool tug_trajectory_is_open(const char *path) {
  struct stat file;
  if (stat(path, &file) != 0)
    return false;
  pthread_mutex_lock(&open_lock);
  const tug_trajectory *at = open_list;
  while (at && (at->identity.st_dev != file.st_dev || at->identity.st_ino != file.st_ino))
    at = at->next;
  pthread_mutex_unlock(&open_lock);
  return at != NULL;
}

static tug_status start(tug_trajectory *trajectory, const char *path, tug_trajectory_info *info,
                        tug_error *error) {
  const tug_format *format;
  TUG_TRY(tug_format_of(path, &format, error));
  if (!format->reader)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a %s file holds no frames: give a %s file",
                    format->name, tug_formats_for(TUG_READ_FRAMES).text);
  trajectory->path = strdup(path);
  if (!trajectory->path)
    return TUG_NO_MEMORY(error);
  trajectory->reader = format->reader;
  *info = (tug_trajectory_info){.stride = 1};
  TUG_TRY(format->reader->open(path, &trajectory->state, info, error));
  trajectory->frame_count = info->frame_count;
  stat(path, &trajectory->identity);
  return TUG_OK;
}

tug_status tug_trajectory_open(const char *path, tug_trajectory **trajectory,
                               tug_trajectory_info *info, tug_error *error) {
  tug_trajectory *made = calloc(1, sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  tug_status status = start(made, path, info, error);
  if (status != TUG_OK) {
    tug_error_prefix(error, "%s", path);
    tug_trajectory_close(made);
    return status;
  }
  pthread_mutex_lock(&open_lock);
  made->next = open_list;
  open_list = made;
  pthread_mutex_unlock(&open_lock);
  *trajectory = made;
  return TUG_OK;
}

void tug_trajectory_close(tug_trajectory *trajectory) {
  if (!trajectory)
    return;
  pthread_mutex_lock(&open_lock);
  for (tug_trajectory **link = &open_list; *link; link = &(*link)->next)
    if (*link == trajectory) {
      *link = trajectory->next;
      break;
    }
  pthread_mutex_unlock(&open_lock);
  if (trajectory->state)
    trajectory->reader->close(trajectory->state);
  free(trajectory->path);
  free(trajectory);
}

tug_status tug_trajectory_read(tug_trajectory *trajectory, int64_t frame, float *xyz,
                               double cell[9], tug_error *error) {
  tug_status status = frame >= 0 && frame < trajectory->frame_count
                          ? trajectory->reader->read(trajectory->state, frame, xyz, cell, error)
                          : TUG_FAIL(error, TUG_ERROR_INPUT, "the file has %" PRId64 " frames",
                                     trajectory->frame_count);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s: frame %" PRId64, trajectory->path, frame);
  return status;
}

#include "hook/molecule/formats/trajectory.h"

#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct tug_trajectory {
  char *path;
  tug_input input;
  const tug_format *format;
  const tug_frame_reader *reader;
  void *state;
  tug_trajectory_info info;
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

static tug_status start(tug_trajectory *trajectory, const char *path, tug_error *error) {
  const tug_format *format;
  trajectory->input.fd = -1;
  trajectory->path = strdup(path);
  if (!trajectory->path)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_format_open(trajectory->path, &trajectory->input, &format, error));
  if (!format->reader)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a %s file holds no frames: give a %s file",
                    format->name, tug_formats_for(TUG_READ_FRAMES).text);
  posix_fadvise(trajectory->input.fd, 0, 0, POSIX_FADV_SEQUENTIAL);
  trajectory->format = format;
  trajectory->reader = format->reader;
  trajectory->info.stride = 1;
  stat(path, &trajectory->identity);
  return format->reader->open(&trajectory->input, &trajectory->state, &trajectory->info, error);
}

tug_status tug_trajectory_open(const char *path, tug_trajectory **trajectory,
                               tug_trajectory_info *info, tug_error *error) {
  tug_trajectory *made = calloc(1, sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  tug_status status = start(made, path, error);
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
  *info = made->info;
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
  tug_input_close(&trajectory->input);
  free(trajectory->path);
  free(trajectory);
}

const char *tug_trajectory_path(const tug_trajectory *trajectory) {
  return trajectory->path;
}

int32_t tug_trajectory_atom_count(const tug_trajectory *trajectory) {
  return trajectory->info.atom_count;
}

const tug_format *tug_trajectory_format(const tug_trajectory *trajectory) {
  return trajectory->format;
}

static tug_status blame(const tug_trajectory *trajectory, int64_t number, tug_status status,
                        tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s: frame %" PRId64, trajectory->path, number);
  return status;
}

tug_status tug_trajectory_locate(tug_trajectory *trajectory, int64_t number, tug_frame_place *place,
                                 tug_error *error) {
  const tug_trajectory_info *info = &trajectory->info;
  if (number < 0 || number >= info->frame_count)
    return blame(
        trajectory, number,
        TUG_FAIL(error, TUG_ERROR_INPUT, "the file has %" PRId64 " frames", info->frame_count),
        error);
  /* Unsigned, since a damaged header may give any stride. */
  int64_t step = (int64_t)((uint64_t)info->first_step + (uint64_t)number * (uint64_t)info->stride);
  *place = (tug_frame_place){.number = number, .step = step, .time = (double)step * info->dt};
  if (trajectory->reader->locate)
    TUG_TRY(blame(trajectory, number, trajectory->reader->locate(trajectory->state, place, error),
                  error));
  if (!(fabs((double)place->step) < 0x1p61) || !(fabs(place->time) < 1e30))
    return blame(trajectory, number,
                 TUG_FAIL(error, TUG_ERROR_INPUT, "its step or its time is damaged"), error);
  return TUG_OK;
}

tug_status tug_trajectory_load(tug_trajectory *trajectory, const tug_frame_place *place,
                               tug_frame *frame, tug_error *error) {
  frame->atom_count = trajectory->info.atom_count;
  frame->step = place->step;
  frame->time = place->time;
  if (!trajectory->info.has_velocities)
    frame->velocities = NULL;
  if (!trajectory->info.has_forces)
    frame->forces = NULL;
  return blame(trajectory, place->number,
               trajectory->reader->read(trajectory->state, place, frame, error), error);
}

tug_status tug_trajectory_read(tug_trajectory *trajectory, int64_t number, float *xyz,
                               double cell[9], tug_error *error) {
  tug_frame_place place;
  tug_frame frame = {.xyz = xyz};
  TUG_TRY(tug_trajectory_locate(trajectory, number, &place, error));
  TUG_TRY(tug_trajectory_load(trajectory, &place, &frame, error));
  memcpy(cell, frame.cell, sizeof frame.cell);
  return TUG_OK;
}

void tug_trajectory_set_spacing(tug_trajectory_info *info, const tug_frame_place *first,
                                const tug_frame_place *second, const tug_frame_place *last) {
  double steps = (double)last->step - (double)first->step;
  double gap = (double)second->step - (double)first->step;
  info->first_step = first->step;
  info->stride = gap > 0 && gap < 0x1p61 ? second->step - first->step : 1;
  /* Times are often floats, so the longest span gives the most digits. */
  double dt = info->frame_count == 1 ? first->time / (double)first->step
              : steps > 0            ? (last->time - first->time) / steps
                                     : (second->time - first->time) / (double)info->stride;
  info->dt = dt > 0 && isfinite(dt) ? dt : 0;
}

#include "hook/molecule/formats/charmm/dcd_gaps.h"

#include "hook/molecule/formats/output.h"
#include "hook/molecule/model/array.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static const char TITLE[] = "# mdtug DCD gaps 1: the frame after each gap, from 0, and its step\n";

void tug_dcd_gaps_start(tug_dcd_gaps *gaps, const char *path) {
  *gaps = (tug_dcd_gaps){0};
  snprintf(gaps->path, sizeof gaps->path, "%s.gaps", path);
}

void tug_dcd_gaps_free(tug_dcd_gaps *gaps) {
  free(gaps->after);
}

tug_dcd_series tug_dcd_gaps_series(const tug_dcd_gaps *gaps, const tug_trajectory_info *dcd,
                                   int64_t frame) {
  size_t low = 0;
  for (size_t high = gaps->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (gaps->after[middle].frame <= frame)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? gaps->after[low - 1] : (tug_dcd_series){0, dcd->first_step};
}

int64_t tug_dcd_gaps_step(const tug_dcd_gaps *gaps, const tug_trajectory_info *dcd, int64_t frame) {
  tug_dcd_series series = tug_dcd_gaps_series(gaps, dcd, frame);
  return series.step + (frame - series.frame) * dcd->stride;
}

tug_status tug_dcd_gaps_add(tug_dcd_gaps *gaps, tug_dcd_series series, tug_error *error) {
  TUG_TRY(tug_reserve(&gaps->after, &gaps->capacity, gaps->count + 1, sizeof series, error));
  gaps->after[gaps->count++] = series;
  return TUG_OK;
}

static tug_status print(const tug_dcd_gaps *gaps, tug_output *output, tug_error *error) {
  TUG_TRY(tug_output_open(output, gaps->path, error));
  bool written = dprintf(output->fd, "%s", TITLE) > 0;
  for (size_t i = 0; written && i < gaps->count; i++)
    written = dprintf(output->fd, "%" PRId64 " %" PRId64 "\n", gaps->after[i].frame,
                      gaps->after[i].step) > 0;
  return written ? tug_output_commit(output, error)
                 : TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
}

tug_status tug_dcd_gaps_save(const tug_dcd_gaps *gaps, tug_error *error) {
  if (!gaps->count)
    return unlink(gaps->path) == 0 || errno == ENOENT || errno == ENAMETOOLONG
               ? TUG_OK
               : TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot remove %s: %s", gaps->path,
                          strerror(errno));
  tug_output output;
  tug_status status = print(gaps, &output, error);
  tug_output_close(&output);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", gaps->path);
  return status;
}

static tug_status parse(tug_dcd_gaps *gaps, const tug_trajectory_info *dcd, FILE *text,
                        bool *surplus, tug_error *error) {
  char line[sizeof TITLE];
  bool sound = fgets(line, sizeof line, text) && strcmp(line, TITLE) == 0;
  while (sound && fgets(line, sizeof line, text)) {
    char *end;
    tug_dcd_series series = {strtoll(line, &end, 10), 0};
    tug_dcd_series before = tug_dcd_gaps_series(gaps, dcd, INT64_MAX);
    series.step = strtoll(end, &end, 10);
    *surplus = *end == '\n' && series.frame >= dcd->frame_count;
    if (*surplus)
      return TUG_OK;
    sound = *end == '\n' && series.frame > before.frame && series.step > before.step &&
            series.step < INT64_MAX / 2;
    TUG_TRY(tug_dcd_gaps_add(gaps, series, error));
  }
  return sound ? TUG_OK
               : TUG_FAIL(error, TUG_ERROR_INPUT,
                          "%s is damaged, or is from a later mdtug; move it away, with its DCD",
                          gaps->path);
}

tug_status tug_dcd_gaps_read(tug_dcd_gaps *gaps, const tug_trajectory_info *dcd, bool *surplus,
                             tug_error *error) {
  *surplus = false;
  FILE *text = fopen(gaps->path, "re");
  if (!text)
    return errno == ENOENT || errno == ENAMETOOLONG
               ? TUG_OK
               : TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s", gaps->path,
                          strerror(errno));
  tug_status status = parse(gaps, dcd, text, surplus, error);
  fclose(text);
  return status;
}

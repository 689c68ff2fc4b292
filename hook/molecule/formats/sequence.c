#include "hook/molecule/formats/sequence.h"

#include "hook/base/error.h"
#include "hook/base/integers.h"
#include "hook/base/log.h"
#include "hook/molecule/formats/coordinates.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

typedef struct segment {
  const char *path;
  int given; /* its place among the paths */
  tug_trajectory *file;
  tug_trajectory_info info;
  double start; /* the first frame's time, or else its step */
  int64_t kept; /* the frames before the next segment's start */
} segment;

typedef struct cursor {
  int file;
  int64_t number;   /* in that file */
  int64_t joined;   /* frames passed in all */
  int64_t in_range; /* those of them that were in the ranges */
} cursor;

struct tug_sequence {
  tug_frame_choice choice;
  segment *segments;
  bool has_steps, has_times; /* in every file */
  bool counts_frames;        /* some file has neither */
  cursor at;
  tug_sequence_place first;
  double spare_cell[9];
};

static tug_status locate(const tug_sequence *self, const segment *s, int64_t number,
                         tug_frame_place *place, tug_error *error) {
  TUG_TRY(tug_trajectory_locate(s->file, number, place, error));
  if (self->choice.dt)
    place->time = (double)place->step * self->choice.dt;
  return TUG_OK;
}

static double moment_of(const tug_sequence *self, const tug_frame_place *place) {
  return self->has_times ? place->time : (double)place->step;
}

/* Two times are the same if they differ by a float's rounding, and by less than half a frame. */
static double tolerance(const tug_sequence *self, const segment *s, double time) {
  double spacing = (double)s->info.stride * (self->choice.dt ? self->choice.dt : s->info.dt);
  return self->has_times && isfinite(time) ? fmin(3e-7 * fabs(time), spacing ? spacing / 2 : 1) : 0;
}

static int compare_starts(const void *left, const void *right) {
  const segment *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

static int compare_given(const void *left, const void *right) {
  return ((const segment *)left)->given - ((const segment *)right)->given;
}

static tug_status drop_overlap(const tug_sequence *self, segment *s, tug_error *error) {
  double limit = s[1].start - tolerance(self, s, s[1].start);
  tug_frame_place place;
  for (s->kept = 0; s->kept < s->info.frame_count; s->kept++) {
    TUG_TRY(locate(self, s, s->kept, &place, error));
    if (moment_of(self, &place) >= limit)
      break;
  }
  if (s->kept < s->info.frame_count)
    tug_note("%s starts at %s%.12g%s, so the last %" PRId64 " of the frames of %s are left out",
             s[1].path, self->has_times ? "" : "step ", s[1].start, self->has_times ? " ps" : "",
             s->info.frame_count - s->kept, s->path);
  return TUG_OK;
}

static tug_status join_segments(tug_sequence *self, tug_error *error) {
  size_t count = (size_t)self->choice.path_count;
  segment *all = self->segments;
  for (segment *s = all; s < all + count; s++) {
    tug_frame_place place;
    TUG_TRY(locate(self, s, 0, &place, error));
    s->start = moment_of(self, &place);
  }
  qsort(all, count, sizeof *all, compare_starts);
  bool timed = (self->has_times || self->has_steps) && !self->counts_frames, moved = false;
  for (const segment *s = all + 1; timed && s < all + count; s++) {
    moved |= s->given < s[-1].given;
    timed = s->start - s[-1].start > tolerance(self, s, s->start);
    if (!timed)
      tug_note("warning: %s and %s start at the same %s, so the files are not taken for segments "
               "of one run: they follow each other as given, and no frame is left out",
               s[-1].path, s->path, self->has_times ? "time" : "step");
  }
  if (!timed)
    qsort(all, count, sizeof *all, compare_given);
  else if (moved)
    tug_note("the files are taken in the order of their first frames, from %s on", all->path);
  for (segment *s = all; timed && s + 1 < all + count; s++)
    TUG_TRY(drop_overlap(self, s, error));
  return TUG_OK;
}

static tug_status open_segments(tug_sequence *self, tug_trajectory_info *all, tug_error *error) {
  /* The usual limit of 1,024 open files is fewer than some runs have segments. */
  struct rlimit files;
  if (self->choice.path_count > 256 && getrlimit(RLIMIT_NOFILE, &files) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  *all = (tug_trajectory_info){.has_steps = true, .has_times = true, .concurrent = true};
  for (int i = 0; i < self->choice.path_count; i++) {
    segment *s = &self->segments[i];
    *s = (segment){.path = self->choice.paths[i], .given = i};
    TUG_TRY(tug_trajectory_open(s->path, &s->file, &s->info, error));
    if (i && s->info.atom_count != all->atom_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but %s has %d", s->path,
                      s->info.atom_count, self->segments->path, all->atom_count);
    s->kept = s->info.frame_count;
    all->atom_count = s->info.atom_count;
    all->has_steps &= s->info.has_steps;
    all->has_times &= s->info.has_times || self->choice.dt;
    self->counts_frames |= !s->info.has_steps && !s->info.has_times;
    all->concurrent &= s->info.concurrent;
    all->has_velocities |= s->info.has_velocities;
    all->has_forces |= s->info.has_forces;
    all->decimals = s->info.decimals > all->decimals ? s->info.decimals : all->decimals;
  }
  self->has_steps = all->has_steps;
  self->has_times = all->has_times;
  return join_segments(self, error);
}

/* `*found` is false after the last frame in range. */
static tug_status advance(tug_sequence *self, tug_sequence_place *place, bool *found,
                          tug_error *error) {
  const tug_frame_choice *choice = &self->choice;
  cursor *at = &self->at;
  for (*found = false; !*found && (choice->last < 0 || at->joined <= choice->last);) {
    while (at->file < choice->path_count && at->number == self->segments[at->file].kept)
      *at = (cursor){at->file + 1, 0, at->joined, at->in_range};
    if (at->file == choice->path_count)
      break;
    const segment *s = &self->segments[at->file];
    int64_t number = at->number++, joined = at->joined++;
    if (joined < choice->first)
      continue;
    tug_frame_place *own = &place->in_file;
    TUG_TRY(locate(self, s, number, own, error));
    if (!s->info.has_steps && !s->info.has_times) { /* each file would count from 0 again */
      own->step = joined;
      own->time = (double)joined * choice->dt;
    }
    *found = own->time >= choice->begin - tolerance(self, s, choice->begin) &&
             own->time <= choice->end + tolerance(self, s, choice->end);
    place->file = at->file;
  }
  place->chosen = *found && at->in_range++ % choice->every == 0;
  return TUG_OK;
}

static tug_status refuse_choice(tug_sequence *self, int64_t total, tug_error *error) {
  const tug_frame_choice *choice = &self->choice;
  const char *name = choice->path_count > 1 ? "the joined trajectory" : choice->paths[0];
  if (choice->first >= total)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "--first is %" PRId64 ", but %s has frames 0 to %" PRId64, choice->first, name,
                    total - 1);
  const segment *last = &self->segments[choice->path_count - 1];
  tug_frame_place end;
  TUG_TRY(locate(self, last, last->kept - 1, &end, error));
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "no frame is in the range: %s goes from %.12g to %.12g ps", name,
                  self->segments->start, end.time);
}

/* Goes through the frames' headers once, so that a fault shows before any frame is decoded. */
static tug_status survey(tug_sequence *self, tug_sequence_info *info, tug_error *error) {
  const tug_frame_choice *choice = &self->choice;
  tug_trajectory_info *chosen = &info->chosen;
  if (!self->has_times && (isfinite(choice->begin) || isfinite(choice->end)))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the frames have no times: choose them by --first and --last, or give --dt");
  tug_sequence_place place = {0};
  tug_frame_place second = {0}, last = {0};
  info->ascends = true;
  for (bool found = true; found;) {
    TUG_TRY(advance(self, &place, &found, error));
    if (!place.chosen)
      continue;
    int64_t gap = chosen->frame_count ? place.in_file.step - last.step : 0;
    info->ascends &= !chosen->frame_count || gap > 0;
    info->common_stride = tug_gcd(info->common_stride, llabs(gap));
    info->frames_in_range = self->at.in_range;
    info->first_number = chosen->frame_count < 1 ? self->at.joined - 1 : info->first_number;
    self->first = chosen->frame_count < 1 ? place : self->first;
    second = chosen->frame_count++ < 2 ? place.in_file : second;
    last = place.in_file;
  }
  int64_t total = 0;
  for (int i = 0; i < choice->path_count; i++)
    total += self->segments[i].kept;
  if (!chosen->frame_count)
    return refuse_choice(self, total, error);
  if (choice->last >= total)
    tug_note("--last is %" PRId64 ", but %s ends at frame %" PRId64, choice->last,
             self->segments[choice->path_count - 1].path, total - 1);
  tug_trajectory_set_spacing(chosen, &self->first.in_file, &second, &last);
  /* A file's own time step has all its digits, and serves a lone frame too. */
  const tug_trajectory_info *own = &self->segments[self->first.file].info;
  if (choice->dt || chosen->frame_count == 1 || fabs(own->dt - chosen->dt) < 1e-3 * own->dt)
    chosen->dt = choice->dt ? choice->dt : own->dt;
  if (chosen->frame_count == 1)
    chosen->stride = own->stride;
  info->common_stride = info->common_stride ? info->common_stride : chosen->stride;
  self->at = (cursor){0};
  return TUG_OK;
}

tug_status tug_sequence_open(const tug_frame_choice *choice, tug_sequence **sequence,
                             tug_sequence_info *info, tug_error *error) {
  tug_sequence *self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  self->choice = *choice;
  self->segments = calloc((size_t)choice->path_count, sizeof *self->segments);
  *info = (tug_sequence_info){0};
  tug_status status =
      self->segments ? open_segments(self, &info->chosen, error) : TUG_NO_MEMORY(error);
  if (status == TUG_OK)
    status = survey(self, info, error);
  if (status == TUG_OK)
    *sequence = self;
  else
    tug_sequence_close(self);
  return status;
}

void tug_sequence_close(tug_sequence *self) {
  if (!self)
    return;
  for (int i = 0; self->segments && i < self->choice.path_count; i++)
    tug_trajectory_close(self->segments[i].file);
  free(self->segments);
  free(self);
}

tug_status tug_sequence_meet(tug_sequence *self, tug_structure *structure, const char *name,
                             tug_error *error) {
  bool kept_cell;
  TUG_TRY(tug_structure_adopt_frame(structure, name, self->segments[self->first.file].file,
                                    self->first.in_file.number, &kept_cell, error));
  if (kept_cell)
    memcpy(self->spare_cell, structure->cell, sizeof self->spare_cell);
  return TUG_OK;
}

tug_status tug_sequence_next(tug_sequence *self, bool between, tug_sequence_place *place,
                             tug_error *error) {
  bool found;
  do
    TUG_TRY(advance(self, place, &found, error));
  while (found && !between && !place->chosen);
  return found ? TUG_OK : TUG_FAIL(error, TUG_ERROR_INPUT, "a file changed while it was read");
}

tug_status tug_sequence_load(const tug_sequence *self, const tug_sequence_place *place,
                             tug_frame *frame, tug_error *error) {
  TUG_TRY(tug_trajectory_load(self->segments[place->file].file, &place->in_file, frame, error));
  if (!tug_has_cell(frame->cell))
    memcpy(frame->cell, self->spare_cell, sizeof frame->cell);
  return TUG_OK;
}

const struct tug_format *tug_sequence_format(const tug_sequence *self,
                                             const tug_sequence_place *place) {
  return tug_trajectory_format(self->segments[place->file].file);
}

const char *tug_sequence_path(const tug_sequence *self, const tug_sequence_place *place) {
  return self->segments[place->file].path;
}

tug_status tug_sequence_blame(const tug_sequence *self, const tug_sequence_place *place,
                              tug_status status, tug_error *error) {
  if (status != TUG_OK)
    tug_error_prefix(error, "%s: frame %" PRId64, tug_sequence_path(self, place),
                     place->in_file.number);
  return status;
}

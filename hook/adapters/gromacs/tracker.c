#include "tracker.h"

#include "failure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 64 }; /* atoms that are passed over together if none of them has moved far */

typedef struct tug_tracked_atom {
  char position[3 * sizeof(double)];
  int32_t images[3];
  bool seen;
} tracked_atom;

static int32_t id_at(const int *ids, int first_id, int32_t slot) {
  return !ids ? slot : ids[slot] < first_id ? -1 : ids[slot] - first_id;
}

static bool is_same_order(const tug_tracker *self, const int *ids, int first_id, int32_t count) {
  if (!self->ids || count != self->count)
    return false;
  if (ids && !first_id)
    return memcmp(ids, self->ids, sizeof(int32_t) * (size_t)count) == 0;
  int32_t differences = 0;
  for (int32_t slot = 0; slot < count; slot++)
    differences |= id_at(ids, first_id, slot) ^ self->ids[slot];
  return !differences;
}

static tug_status check_order(tug_tracker *self, const int *ids, int first_id, int32_t count,
                              tug_error *error) {
  int32_t held = 0;
  for (int32_t id = 0; id < self->atom_count; id++)
    self->by_id[id].seen = false;
  for (int32_t slot = 0; slot < count; slot++) {
    int32_t id = id_at(ids, first_id, slot);
    if (id < 0)
      continue;
    if (id >= self->atom_count || self->by_id[id].seen)
      return REFUSE(error, "the engine's atom index %d is repeated or not below %d", id,
                    self->atom_count);
    self->by_id[id].seen = true;
    held++;
  }
  if (held < self->atom_count)
    return REFUSE(error,
                  "domain decomposition over several ranks cannot be served: this rank holds %d of "
                  "%d atoms; use one rank with threads",
                  held, self->atom_count);
  return TUG_OK;
}

/* What the arrays held is in `by_id`. */
static tug_status grow(tug_tracker *self, int32_t count, tug_error *error) {
  size_t capacity = (size_t)count + (size_t)(count - self->atom_count);
  char *block = calloc(capacity, 3 * self->real_bytes + 4 * sizeof(int32_t));
  if (!block)
    return NO_MEMORY(error);
  free(self->positions);
  self->positions = block;
  self->images = (int32_t *)(block + 3 * self->real_bytes * capacity);
  self->ids = self->images + 3 * capacity;
  self->capacity = (int32_t)capacity;
  return TUG_OK;
}

tug_status tug_tracker_order(tug_tracker *self, const int *ids, int first_id, int32_t count,
                             bool *changed, tug_error *error) {
  *changed = !is_same_order(self, ids, first_id, count);
  if (!*changed)
    return TUG_OK;
  if (!self->by_id)
    self->by_id = calloc((size_t)self->atom_count, sizeof(tracked_atom));
  if (!self->by_id)
    return NO_MEMORY(error);
  TRY(check_order(self, ids, first_id, count, error));
  size_t bytes = 3 * self->real_bytes;
  for (size_t slot = 0; slot < (size_t)self->count; slot++) {
    if (self->ids[slot] < 0)
      continue;
    tracked_atom *atom = &self->by_id[self->ids[slot]];
    memcpy(atom->position, (char *)self->positions + bytes * slot, bytes);
    memcpy(atom->images, &self->images[3 * slot], sizeof atom->images);
  }
  if (count > self->capacity)
    TRY(grow(self, count, error));
  self->count = count;
  for (size_t slot = 0; slot < (size_t)count; slot++) {
    self->ids[slot] = id_at(ids, first_id, (int32_t)slot);
    if (self->ids[slot] < 0)
      continue;
    const tracked_atom *atom = &self->by_id[self->ids[slot]];
    memcpy((char *)self->positions + bytes * slot, atom->position, bytes);
    memcpy(&self->images[3 * slot], atom->images, sizeof atom->images);
  }
  return TUG_OK;
}

/* An atom that moves less than this along each axis has crossed no boundary, since 0.2 sqrt(3) of
 * the cell's least width is less than half of it. */
static double safe_move(const tug_cell *cell) {
  double most = 0;
  for (int k = 0; k < 3; k++)
    most = fmax(most, tug_dot(cell->reciprocal[k], cell->reciprocal[k]));
  return most > 0 ? 0.2 / sqrt(most) : HUGE_VAL;
}

static bool stays_near(const tug_tracker *self, const void *positions, size_t from, size_t to,
                       double near) {
  int far = 0;
  if (self->real_bytes == sizeof(float)) {
    const float *now = positions, *then = self->positions;
    for (size_t i = 3 * from; i < 3 * to; i++)
      far |= fabsf(now[i] - then[i]) > (float)near;
  } else {
    const double *now = positions, *then = self->positions;
    for (size_t i = 3 * from; i < 3 * to; i++)
      far |= fabs(now[i] - then[i]) > near;
  }
  return !far;
}

static void count_crossings(tug_tracker *self, const void *positions, size_t slot,
                            const tug_cell_change *change) {
  double now[3], then[3];
  for (size_t c = 0; c < 3; c++) {
    now[c] = tug_real_at(positions, self->real_bytes, 3 * slot + c);
    then[c] = tug_real_at(self->positions, self->real_bytes, 3 * slot + c);
  }
  tug_images_track(change, then, now, &self->images[3 * slot]);
}

void tug_tracker_advance(tug_tracker *self, const void *positions, const double vectors[9]) {
  tug_cell cell;
  if (!tug_cell_make(vectors, &cell))
    cell = (tug_cell){0}; /* no crossing can be counted in a cell that is flat or not finite */
  tug_cell_change change = tug_cell_compare(&self->cell, &cell);
  self->cell = cell;
  double near = safe_move(&cell);
  size_t bytes = 3 * self->real_bytes, count = (size_t)self->count;
  for (size_t from = 0; from < count; from += BLOCK) {
    size_t to = from + BLOCK < count ? from + BLOCK : count;
    if (self->started && (change.flipped || !stays_near(self, positions, from, to, near)))
      for (size_t slot = from; slot < to; slot++)
        count_crossings(self, positions, slot, &change);
    memcpy((char *)self->positions + bytes * from, (const char *)positions + bytes * from,
           bytes * (to - from));
  }
  self->started = true;
}

void tug_tracker_free(tug_tracker *self) {
  free(self->positions);
  free(self->by_id);
}

/* The coordinate of `distance`, `force` and `wall`: D = R - R_from, over groups made whole. */
#include "hook/base/log.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/biases/restraint.h"
#include "kernels/common/lattice.h"

#include <inttypes.h>

tug_status tug_centers_validate(const tug_restraint_settings *settings, tug_error *error) {
  if (!settings->from && !settings->direction)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give 'from', 'direction' or both");
  if (!settings->from && settings->nearest)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'image: nearest' needs a group to be near: 'from'");
  return tug_restraint_validate(settings, error);
}

tug_status tug_centers_create(tug_client *client, const tug_run *run, tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  tug_restraint *self = client->self;
  tug_group *first = &self->groups[0], *from = &self->groups[1];
  int32_t *ids = self->ids, count = 0;
  self->ids = NULL;
  TUG_TRY(tug_group_create(ids, self->count, run, first, error));
  if (s->from) {
    TUG_TRY(tug_select_strictly(s->from, run->structure, &ids, &count, error));
    TUG_TRY(tug_group_create(ids, count, run, from, error));
  }
  size_t first_bytes = sizeof(int32_t) * (size_t)first->count;
  size_t from_bytes = sizeof(int32_t) * (size_t)count;
  if (s->from && count == first->count && memcmp(first->ids, from->ids, from_bytes) == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'select' and 'from' are the same atoms");
  self->count += count;
  self->ids = malloc(first_bytes + from_bytes);
  self->host_vectors = calloc(2 * (size_t)self->count, 3 * sizeof(double));
  if (!self->ids || !self->host_vectors)
    return TUG_NO_MEMORY(error);
  memcpy(self->ids, first->ids, first_bytes);
  if (s->from)
    memcpy(self->ids + first->count, from->ids, from_bytes);
  client->lists[TUG_READ] = client->lists[TUG_PUSH] = (tug_list){self->ids, self->count, 0};
  client->wants |= TUG_WANT_MASSES;
  client->group_sizes[0] = first->count;
  client->group_sizes[1] = count;
  client->identity = tug_digest(client->identity, from->ids, from_bytes);
  for (int g = 0; g < 2 && self->groups[g].count; g++)
    tug_note("%s: %s%d atoms of %g amu", client->label, g ? "from " : "", self->groups[g].count,
             self->groups[g].total_mass);
  return TUG_OK;
}

/* Finds D and the images that make the groups whole, from the positions in host_vectors. */
static void weigh(tug_client *client, const tug_cell *cell, double d[3]) {
  tug_restraint *self = client->self;
  double *own = self->host_vectors + 3 * (size_t)self->count;
  for (int32_t g = 0, first = 0; g < 2 && self->groups[g].count; first += self->groups[g++].count) {
    const tug_group *group = &self->groups[g];
    double x[3], images[3];
    for (int32_t j = 0; j < group->count; j++) {
      tug_planar_get(self->host_vectors, self->count, first + j, x);
      tug_planar_put(own, group->count, j, x);
    }
    tug_group_weigh(group, own, cell, x, images);
    if (tug_images_any(images))
      tug_note("%s: '%s' is split over the boundary, and is made whole", client->label,
               g ? "from" : "select");
    for (int c = 0; c < 3; c++) {
      d[c] += g ? -x[c] : x[c];
      self->kept->images[c] += g ? -images[c] : images[c];
    }
  }
  tug_images_add(cell, self->kept->images, d);
}

tug_status tug_centers_anchor(tug_client *client, const tug_event *event,
                              const tug_backend *backend, tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  tug_restraint *self = client->self;
  tug_lattice lattice;
  TUG_TRY(tug_lattice_make(event->cell, &lattice, error));
  TUG_TRY(tug_restraint_fetch(client, backend, self->host_vectors, error));
  double d[3] = {0}, unused[3];
  weigh(client, &lattice.cell, d);
  tug_well well = {0};
  memcpy(well.direction, self->direction, sizeof well.direction);
  double unwrapped = tug_well_read(&well, d, unused).position;
  tug_lattice_nearest(&lattice, d, unused);
  double nearest = tug_well_read(&well, d, unused).position;
  if (s->from && !s->nearest && fabs(nearest) < fabs(unwrapped) - 1e-6)
    tug_note("warning: %s: the groups are %.1f A apart, but %.1f A with 'image: nearest'",
             client->label, fabs(unwrapped), fabs(nearest));
  tug_terms *terms = &self->kept->terms;
  if (isnan(terms->values[TUG_TERM_TARGET]))
    terms->values[TUG_TERM_TARGET] = s->nearest ? nearest : unwrapped;
  if (self->kind->terms >> TUG_TERM_TARGET & 1)
    tug_note("%s: the target is %.10g at step %" PRId64, client->label,
             terms->values[TUG_TERM_TARGET], terms->origin);
  return TUG_OK;
}

tug_status tug_centers_launch(tug_client *client, const tug_event *event, const tug_well *well,
                              tug_reading *result, const tug_backend *backend, tug_error *error) {
  const tug_restraint_settings *s = client->settings;
  const tug_restraint *self = client->self;
  int32_t count = client->buffers.counts[TUG_READ];
  tug_centers_job job = {.well = *well,
                         .count = count,
                         .first_count = count < self->count ? 1 : self->groups[0].count,
                         .positions = client->buffers.positions,
                         .masses = client->buffers.masses,
                         .total_masses = {self->groups[0].total_mass, self->groups[1].total_mass},
                         .forces = client->buffers.forces,
                         .result = result};
  tug_cell_shift(event->cell, self->kept->images, job.offset);
  if (s->nearest)
    TUG_TRY(tug_lattice_make(event->cell, &job.lattice, error));
  return backend->kernels->centers(&job, backend->queue, error);
}

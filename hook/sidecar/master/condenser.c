#include "hook/sidecar/master/condenser.h"

#include <inttypes.h>

/* Fewer atoms than this are as quick to copy. */
enum { LEAST_ATOMS = 128 };

static int32_t groups_of(const tug_client *client) {
  return !client->group_sizes[0] ? 0 : client->group_sizes[1] ? 2 : 1;
}

int32_t tug_condenser_count(const tug_client_list *clients, const tug_roster *roster) {
  int32_t count = 0;
  for (int i = 0; i < clients->steering_count; i++) {
    /* A client with a stride might rest at the step that shows the atoms. */
    if (!groups_of(clients->steering[i]) || clients->steering[i]->stride > 1)
      return 0;
    count += groups_of(clients->steering[i]);
  }
  return roster->count >= LEAST_ATOMS && count <= TUG_MAX_CENTERS ? count : 0;
}

uint64_t tug_condenser_digest(const tug_client_list *clients) {
  uint64_t digest = TUG_DIGEST_START;
  for (int i = 0; i < clients->steering_count; i++)
    digest = tug_digest(digest, &clients->steering[i]->identity, sizeof(uint64_t));
  return digest;
}

void tug_condenser_start(tug_condenser *self, tug_client_list *clients, const tug_roster *roster,
                         const tug_link_view *view, int32_t domain_count) {
  *self = (tug_condenser){clients, view, domain_count, roster->count, .shown = false};
  int32_t first[TUG_MAX_CENTERS], count = 0;
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_client *client = clients->steering[i];
    first[i] = count;
    count += groups_of(client);
    self->atom_masses[i] = client->buffers.masses;
    for (int32_t j = 0; j < client->lists[TUG_READ].count; j++)
      self->masses[first[i] + (j >= client->group_sizes[0])] += client->buffers.masses[j];
  }
  memset(view->weights, 0, sizeof(double) * (size_t)count * (size_t)roster->capacity);
  for (const tug_route *push = roster->pushes; push < roster->pushes + roster->push_count; push++) {
    const tug_client *client = clients->steering[push->client];
    ptrdiff_t g = first[push->client] + (push->place >= client->group_sizes[0]);
    view->weights[g * roster->capacity + push->entry] +=
        client->buffers.masses[push->place] / self->masses[g];
  }
}

void tug_condenser_show(tug_condenser *self, bool centers) {
  if (self->shown == centers)
    return;
  self->shown = centers;
  for (int i = 0, g = 0; i < self->clients->steering_count;
       g += groups_of(self->clients->steering[i++])) {
    tug_client *client = self->clients->steering[i];
    tug_buffers *buffers = &client->buffers;
    buffers->masses = centers ? &self->masses[g] : self->atom_masses[i];
    buffers->counts[TUG_READ] = buffers->counts[TUG_PUSH] =
        centers ? groups_of(client) : client->lists[TUG_READ].count;
  }
}

tug_status tug_condenser_copy(tug_condenser *self, int64_t step, tug_error *error) {
  for (int i = 0, g = 0; i < self->clients->steering_count; i++) {
    const tug_buffers *to = &self->clients->steering[i]->buffers;
    for (int32_t j = 0; j < to->counts[TUG_READ]; j++, g++) {
      double *sums = memset(self->sums[g], 0, sizeof self->sums[g]);
      for (int32_t d = 0; d < self->domain_count; d++)
        for (int s = 0; s < TUG_CENTER_SUMS; s++)
          sums[s] += tug_link_center_sums(self->view, d)[g * TUG_CENTER_SUMS + s];
      tug_planar_put(to->positions, to->counts[TUG_READ], j, &sums[TUG_CENTER_POSITION]);
    }
  }
  if (self->sums[0][TUG_CENTER_ATOMS] == self->atom_count)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                  "at step %" PRId64 ", the engine's domains hold %.0f of the %d listed atoms",
                  step, self->sums[0][TUG_CENTER_ATOMS], self->atom_count);
}

void tug_condenser_add(const tug_condenser *self, double sums[TUG_MASTER_SUMS]) {
  memset(sums, 0, sizeof(double) * TUG_MASTER_SUMS);
  for (ptrdiff_t i = 0, g = 0; i < self->clients->steering_count; i++) {
    const tug_buffers *from = &self->clients->steering[i]->buffers;
    for (int32_t j = 0; j < from->counts[TUG_PUSH]; j++, g++) {
      double force[3];
      tug_planar_get(from->forces, from->counts[TUG_PUSH], j, force);
      memcpy(&self->view->bias[3 * g], force, sizeof force);
      for (int a = 0; a < 3; a++) {
        sums[TUG_SUM_FORCE + a] += force[a] * self->sums[g][TUG_CENTER_FREE_WEIGHT];
        for (int b = 0; b < 3; b++)
          sums[TUG_SUM_VIRIAL + 3 * a + b] +=
              force[a] * self->sums[g][TUG_CENTER_FREE_POSITION + b];
      }
    }
  }
}

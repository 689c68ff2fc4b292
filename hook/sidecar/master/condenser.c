#include "hook/sidecar/master/condenser.h"

#include <inttypes.h>

/* Fewer atoms than this are as quick to copy. */
enum { LEAST_ATOMS = 128 };

int32_t tug_condenser_count(const tug_client_list *clients, const tug_roster *roster) {
  for (int i = 0; i < clients->steering_count; i++)
    if (tug_client_has_lists(clients->steering[i]))
      return 0;
  int32_t count = roster->centers.count;
  return roster->count >= LEAST_ATOMS && count <= TUG_MAX_CENTERS ? count : 0;
}

uint64_t tug_condenser_digest(const tug_client_list *clients) {
  uint64_t digest = TUG_DIGEST_START;
  for (int i = 0; i < clients->steering_count; i++)
    digest = tug_digest(digest, &clients->steering[i]->state.identity, sizeof(uint64_t));
  return digest;
}

void tug_condenser_start(tug_condenser *self, const tug_roster *roster, const tug_link_view *view,
                         int32_t domain_count) {
  *self = (tug_condenser){roster, view, .domain_count = domain_count};
  const tug_center_table *table = &roster->centers;
  memset(view->weights, 0, sizeof(double) * (size_t)table->count * (size_t)roster->capacity);
  for (const tug_member *m = table->by_center; m < table->by_center + table->member_count; m++)
    view->weights[(ptrdiff_t)m->center * roster->capacity + m->entry] = m->fraction;
}

tug_status tug_condenser_read(tug_condenser *self, int64_t step, double *positions,
                              tug_error *error) {
  for (ptrdiff_t g = 0; g < self->roster->centers.count; g++) {
    double *sums = memset(self->sums[g], 0, sizeof self->sums[g]);
    for (int32_t d = 0; d < self->domain_count; d++)
      for (int s = 0; s < TUG_CENTER_SUMS; s++)
        sums[s] += tug_link_center_sums(self->view, d)[g * TUG_CENTER_SUMS + s];
    memcpy(&positions[3 * g], &sums[TUG_CENTER_POSITION], sizeof(double[3]));
  }
  if (self->sums[0][TUG_CENTER_ATOMS] == self->roster->count)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                  "at step %" PRId64 ", the engine's domains hold %.0f of the %d listed atoms",
                  step, self->sums[0][TUG_CENTER_ATOMS], self->roster->count);
}

void tug_condenser_reply(const tug_condenser *self, const double *forces,
                         double sums[TUG_MASTER_SUMS]) {
  int32_t count = self->roster->centers.count;
  memcpy(self->view->bias, forces, sizeof(double[3]) * (size_t)count);
  memset(sums, 0, sizeof(double) * TUG_MASTER_SUMS);
  for (int32_t g = 0; g < count; g++)
    for (int a = 0; a < 3; a++) {
      sums[TUG_SUM_FORCE + a] += forces[3 * g + a] * self->sums[g][TUG_CENTER_FREE_WEIGHT];
      for (int b = 0; b < 3; b++)
        sums[TUG_SUM_VIRIAL + 3 * a + b] +=
            forces[3 * g + a] * self->sums[g][TUG_CENTER_FREE_POSITION + b];
    }
}

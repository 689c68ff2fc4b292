#include "hook/core/summing.h"

#include "kernels/common/images.h"

#include <stdlib.h>

_Static_assert(sizeof(tug_sum) == TUG_LINK_SUM_BYTES &&
                   sizeof(tug_sum_member) == TUG_LINK_MEMBER_BYTES &&
                   sizeof(tug_partial) == TUG_LINK_PARTIAL_BYTES,
               "these structs are part of the protocol");

static tug_sum_counts counts_of(const tug_plan_sums *sums) {
  return (tug_sum_counts){sums->count, sums->member_count, sums->partial_count, sums->factor_count};
}

bool tug_summing_plan_is_valid(const tug_plan *plan, const tug_description *engine) {
  const tug_plan_sums *sums = &plan->sums;
  tug_sum_counts counts = counts_of(sums);
  return !sums->count ||
         (tug_sum_counts_are_valid(&counts) && plan->placement == TUG_MAILBOX && plan->capacity &&
          !plan->relists && sums->listed_count >= 0 && sums->listed_count <= plan->capacity &&
          sums->domain_count == engine->domain_count);
}

tug_status tug_summing_build(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  const tug_plan *plan = &attachment->plan;
  tug_attached_domain *domain = &attachment->domains[d];
  tug_sum_counts counts = counts_of(&plan->sums);
  if (!counts.sums)
    return TUG_OK;
  TUG_TRY(tug_summer_create(hook->memory->space, &counts, plan->capacity, &domain->summer, error));
  return hook->memory->allocate(sizeof(int32_t) * (size_t)plan->sums.listed_count, false,
                                (void **)&domain->listed, error);
}

tug_status tug_summing_free(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  (void)error;
  const tug_attachment *attachment = argument;
  tug_summer_destroy(attachment->domains[d].summer);
  hook->memory->release(attachment->domains[d].listed, false);
  return TUG_OK;
}

/* The list holds images in the basis of the cell, so the sidecar must see each flip of that. It
 * also has the words for a cell that is none. */
bool tug_summing_is_possible(const tug_attachment *attachment, const double cell[9]) {
  if (!attachment->plan.sums.count || atomic_load(attachment->view.wants_atoms))
    return false;
  bool same = attachment->event.flags & TUG_EVENT_SUMMED;
  for (int i = 0; i < 9; i++)
    same &= cell[i] == attachment->event.cell[i];
  tug_cell before, after;
  return same || (tug_cell_make(attachment->event.cell, &before) && tug_cell_make(cell, &after) &&
                  !tug_cell_compare(&before, &after).flipped);
}

/* The entries are checked in a copy, which the sidecar cannot change meanwhile. */
static tug_status load_listed(tug_hook *hook, int32_t d, int32_t *copy, tug_error *error) {
  const tug_attachment *attachment = hook->attachment;
  size_t count = (size_t)attachment->plan.sums.listed_count;
  memcpy(copy, attachment->view.listed, sizeof *copy * count);
  for (size_t i = 0; i < count; i++)
    if (copy[i] < 0 || copy[i] >= attachment->plan.capacity)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "a listed entry is outside the roster");
  return hook->memory->copy(attachment->domains[d].listed, copy, sizeof *copy * count,
                            hook->domains[d].stream, error);
}

tug_status tug_summing_load(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  tug_attached_domain *domain = &attachment->domains[d];
  domain->placed = false;
  TUG_TRY(tug_summer_load(domain->summer, attachment->view.sums, attachment->view.members,
                          hook->domains[d].stream, error));
  if (!attachment->plan.sums.listed_count)
    return TUG_OK;
  int32_t *copy = calloc((size_t)attachment->plan.sums.listed_count, sizeof *copy);
  tug_status status = copy ? load_listed(hook, d, copy, error) : TUG_NO_MEMORY(error);
  free(copy);
  return status;
}

tug_status tug_summing_offer(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  const tug_engine_domain *domain = &hook->domains[d];
  tug_attached_domain *attached = &attachment->domains[d];
  const tug_plan_sums *sums = &attachment->plan.sums;
  if (!attached->placed)
    TUG_TRY(tug_summer_place(attached->summer, attached->lookup.slots, domain->stream, error));
  attached->placed = true;
  tug_sums_job job = {
      .partials = (tug_partial *)attachment->view.partials + (ptrdiff_t)d * sums->partial_count,
      .begun = sums->listed_count ? NULL : (uint32_t *)&attachment->view.header->ready[d].count,
      .sequence = (uint32_t)attachment->event.sequence,
      .pushes = true,
      .step = (double)attachment->event.step,
      .atoms = domain->atoms};
  return tug_summer_sum(attached->summer, &job, attachment->event.cell, domain->stream, error);
}

tug_status tug_summing_collect(tug_hook *hook, int32_t d, const tug_scatter_job *terms,
                               tug_error *error) {
  const tug_engine_domain *domain = &hook->domains[d];
  if (terms->decided && terms->decided != terms->apply)
    return TUG_OK;
  tug_forces_job job = {.forces = terms->forces,
                        .fixed = domain->atoms.arrays[TUG_FIXED],
                        .verdict = terms->decided ? NULL : terms->verdict,
                        .apply = terms->apply,
                        .factors = hook->attachment->view.factors};
  return tug_summer_push(hook->attachment->domains[d].summer, &job, domain->stream, error);
}

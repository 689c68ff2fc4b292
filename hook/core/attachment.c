/* The memory of one attachment: building it, exporting it, and freeing it. */
#include "hook/core/hook_state.h"

#include <stdlib.h>
#include <string.h>

static tug_status build_domain(tug_hook *hook, int32_t index, void *attachment, tug_error *error) {
  const tug_plan *plan = &((tug_attachment *)attachment)->plan;
  tug_attached_domain *domain = &((tug_attachment *)attachment)->domains[index];
  const tug_memory *memory = hook->memory;
  size_t roster_bytes = sizeof(int32_t) * (size_t)plan->capacity;
  tug_lookup *lookup = &domain->lookup;
  *lookup = (tug_lookup){.atom_count = hook->options.atom_count, .capacity = plan->capacity};
  TUG_TRY(hook->kernels->load(error));
  if (!plan->capacity)
    return TUG_OK;
  TUG_TRY(memory->allocate(sizeof(int32_t) * (size_t)lookup->atom_count, false,
                           (void **)&lookup->slot_of, error));
  TUG_TRY(memory->allocate(roster_bytes, false, (void **)&lookup->ids, error));
  TUG_TRY(memory->allocate(sizeof(unsigned), false, (void **)&domain->tickets, error));
  size_t centers = (size_t)plan->center_count;
  if (centers) {
    TUG_TRY(memory->allocate(sizeof(double) * centers * (size_t)plan->capacity, false,
                             (void **)&domain->weights, error));
    TUG_TRY(memory->allocate(TUG_CONDENSE_SCRATCH_BYTES * centers, false, &domain->center_scratch,
                             error));
  }
  if (plan->placement != TUG_IN_PLACE)
    return memory->allocate(roster_bytes, false, (void **)&lookup->slots, error);
  TUG_TRY(
      tug_block_create(&hook->folder, memory->space, roster_bytes, false, &domain->slots, error));
  lookup->slots = domain->slots.base;
  return TUG_OK;
}

static tug_status build_block(tug_hook *hook, tug_space space, size_t bytes, tug_block *block,
                              tug_error *error) {
  hook->memory->enter(hook->domains[0].gpu.context);
  tug_status status =
      tug_block_create(&hook->folder, space, bytes, hook->gpu && space == TUG_HOST, block, error);
  hook->memory->leave();
  return status;
}

static tug_status build(tug_hook *hook, tug_attachment *attachment, tug_error *error) {
  const tug_plan *plan = &attachment->plan;
  int32_t atom_count = hook->options.atom_count;
  tug_link_sizes sizes = tug_link_lay_out(plan, atom_count, NULL, NULL, &attachment->view);
  tug_space exchange_space = plan->placement == TUG_IN_PLACE ? hook->memory->space : TUG_HOST;
  TUG_TRY(build_block(hook, TUG_HOST, sizes.link, &attachment->link, error));
  TUG_TRY(build_block(hook, exchange_space, sizes.exchange, &attachment->exchange, error));
  TUG_TRY(build_block(hook, plan->snapshot_space, sizes.snapshots, &attachment->snapshots, error));
  TUG_TRY(tug_block_create(&hook->folder, TUG_HOST, plan->state_bytes, false,
                           &attachment->next_state, error));
  tug_link_lay_out(plan, atom_count, attachment->link.base, attachment->exchange.base,
                   &attachment->view);
  TUG_TRY(tug_domain_each(hook, build_domain, attachment, error));
  attachment->layout.link = attachment->link.handle;
  attachment->layout.exchange = attachment->exchange.handle;
  attachment->layout.snapshots = attachment->snapshots.handle;
  return tug_attachment_export(hook, attachment, error);
}

tug_status tug_attachment_build(tug_hook *hook, const tug_plan *plan, tug_attachment **built,
                                tug_error *error) {
  tug_attachment *attachment = calloc(1, sizeof *attachment);
  if (!attachment)
    return TUG_NO_MEMORY(error);
  attachment->plan = *plan;
  tug_status status = build(hook, attachment, error);
  if (status == TUG_OK)
    *built = attachment;
  else
    tug_attachment_free(hook, attachment);
  return status;
}

/* Interleaved axes share one copy; planar ones, which may be separate allocations, get one each. */
static tug_status stage_array(tug_hook *hook, const tug_array *array, int width, size_t span,
                              tug_attached_domain *domain, tug_handle *handles, tug_error *error) {
  uintptr_t first = (uintptr_t)array->axis[0], reach = 0;
  bool interleaved = true;
  for (int c = 1; c < width; c++) {
    uintptr_t offset = (uintptr_t)array->axis[c] - first;
    interleaved &= offset < (uintptr_t)array->stride;
    reach = offset > reach ? offset : reach;
  }
  tug_stage *stage = NULL;
  for (int c = 0; c < width; c++) {
    if (!stage || !interleaved) {
      stage = &domain->stages[domain->stage_count++];
      stage->source = array->axis[c];
      TUG_TRY(tug_block_create(&hook->folder, hook->memory->space, span + (interleaved ? reach : 0),
                               false, &stage->block, error));
    }
    handles[c] = stage->block.handle;
    handles[c].offset += (uintptr_t)array->axis[c] - (uintptr_t)stage->source;
    handles[c].length = span;
  }
  return TUG_OK;
}

static void free_stages(tug_hook *hook, tug_attached_domain *domain) {
  while (domain->stage_count)
    tug_block_destroy(&hook->folder, &domain->stages[--domain->stage_count].block);
}

static tug_status export_domain(tug_hook *hook, int32_t index, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  const tug_engine_domain *domain = &hook->domains[index];
  tug_attached_domain *attached = &attachment->domains[index];
  tug_domain_layout *layout = &attachment->layout.domains[index];
  free_stages(hook, attached);
  *layout = (tug_domain_layout){.slots = attached->slots.handle};
  for (int role = 0; role < TUG_ROLE_COUNT && domain->capacity; role++) {
    const tug_array *array = &domain->atoms.arrays[role];
    if (!array->axis[0] ||
        (role == TUG_VELOCITIES && !(attachment->plan.fields & TUG_FIELD_VELOCITIES)))
      continue;
    tug_array_layout *to = &layout->arrays[role];
    *to = (tug_array_layout){.type = array->type, .stride = array->stride, .scale = array->scale};
    size_t span = tug_array_span(array, domain->capacity);
    int width = tug_role_width(role);
    if (!domain->exportable[role]) {
      TUG_TRY(stage_array(hook, array, width, span, attached, to->axis, error));
      attachment->layout.staged++;
      continue;
    }
    for (int c = 0; c < width; c++) {
      if (hook->gpu)
        TUG_TRY(hook->gpu->export_range(array->axis[c], span, &to->axis[c], error));
      else if (!tug_hook_owns(hook, array->axis[c], span, &to->axis[c]))
        return TUG_FAIL(error, TUG_ERROR_INPUT, "an array of domain %d was freed", index);
    }
  }
  return TUG_OK;
}

/* The service thread leaves the layout alone until `exported` is set. */
tug_status tug_attachment_export(tug_hook *hook, tug_attachment *attachment, tug_error *error) {
  bool in_place = attachment->plan.placement == TUG_IN_PLACE && attachment->plan.capacity;
  attachment->layout.staged = 0;
  if (in_place)
    TUG_TRY(tug_domain_each(hook, export_domain, attachment, error));
  pthread_mutex_lock(&hook->mutex);
  attachment->exported = true;
  pthread_mutex_unlock(&hook->mutex);
  return TUG_OK;
}

void tug_attachment_free(tug_hook *hook, tug_attachment *attachment) {
  const tug_memory *memory = hook->memory;
  for (int32_t d = 0; d < hook->options.domain_count; d++) {
    tug_attached_domain *domain = &attachment->domains[d];
    memory->enter(hook->domains[d].gpu.context);
    memory->finish(hook->domains[d].stream, NULL);
    free_stages(hook, domain);
    if (!domain->slots.base)
      memory->release(domain->lookup.slots, false);
    tug_block_destroy(&hook->folder, &domain->slots);
    memory->release(domain->lookup.slot_of, false);
    memory->release(domain->lookup.ids, false);
    memory->release(domain->tickets, false);
    memory->release(domain->weights, false);
    memory->release(domain->center_scratch, false);
    memory->leave();
  }
  memory->enter(hook->domains[0].gpu.context);
  tug_block_destroy(&hook->folder, &attachment->link);
  tug_block_destroy(&hook->folder, &attachment->exchange);
  tug_block_destroy(&hook->folder, &attachment->snapshots);
  tug_block_destroy(&hook->folder, &attachment->next_state);
  memory->leave();
  free(attachment);
}

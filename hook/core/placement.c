#include "hook/core/placement.h"

#include "hook/core/allocation.h"
#include "hook/core/domain.h"
#include "hook/core/summing.h"

#include <string.h>

static size_t slot_bytes(const tug_attachment *attachment) {
  return sizeof(int32_t) * (size_t)attachment->plan.capacity;
}

static tug_status create_mailbox(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  tug_attached_domain *domain = &attachment->domains[d];
  const tug_memory *memory = hook->memory;
  TUG_TRY(memory->allocate(slot_bytes(attachment), false, (void **)&domain->lookup.slots, error));
  return memory->allocate(sizeof(unsigned), false, (void **)&domain->tickets, error);
}

static tug_status export_nothing(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  (void)hook, (void)d, (void)argument, (void)error;
  return TUG_OK;
}

static tug_status offer_mailbox(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  const tug_attachment *attachment = argument;
  const tug_engine_domain *domain = &hook->domains[d];
  const tug_attached_domain *attached = &attachment->domains[d];
  const tug_link_view *view = &attachment->view;
  tug_gather_job job = {.atoms = domain->atoms,
                        .lookup = tug_attachment_lookup(attachment, d),
                        .positions = view->positions,
                        .velocities = view->velocities,
                        .images = view->images,
                        .fixed = view->fixed,
                        .stamps = view->stamps,
                        .ready = (uint32_t *)&view->header->ready[d].count,
                        .tickets = attached->tickets,
                        .sequence = (uint32_t)attachment->event.sequence};
  memcpy(job.cell, attachment->event.cell, sizeof job.cell);
  if (attachment->event.flags & TUG_EVENT_SUMMED)
    TUG_TRY(tug_summing_offer(hook, d, argument, error));
  return tug_lookup_count(&job.lookup) ? hook->kernels->gather(&job, domain->stream, error)
                                       : TUG_OK;
}

static void destroy_mailbox(tug_hook *hook, tug_attached_domain *domain) {
  hook->memory->release(domain->lookup.slots, false);
  hook->memory->release(domain->tickets, false);
}

/* The sidecar finds the roster's atoms in the engine's arrays by their slots, so those are shared.
 */
static tug_status create_in_place(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  tug_attached_domain *domain = &attachment->domains[d];
  TUG_TRY(tug_block_create(&hook->folder, hook->memory->space, slot_bytes(attachment), false,
                           &domain->slots, error));
  domain->lookup.slots = domain->slots.base;
  return TUG_OK;
}

/* Interleaved axes share one copy; planar ones, which may be separate allocations, get one each. */
static tug_status export_copy(tug_hook *hook, const tug_array *array, int width, size_t span,
                              tug_attached_domain *domain, tug_handle *handles, tug_error *error) {
  uintptr_t first = (uintptr_t)array->axis[0], reach = 0;
  bool interleaved = true;
  for (int c = 1; c < width; c++) {
    uintptr_t offset = (uintptr_t)array->axis[c] - first;
    if (offset >= (uintptr_t)array->stride)
      interleaved = false;
    if (offset > reach)
      reach = offset;
  }
  tug_array_copy *copy = NULL;
  for (int c = 0; c < width; c++) {
    if (!copy || !interleaved) {
      copy = &domain->copies[domain->copy_count++];
      copy->source = array->axis[c];
      TUG_TRY(tug_block_create(&hook->folder, hook->memory->space, span + (interleaved ? reach : 0),
                               false, &copy->block, error));
    }
    handles[c] = copy->block.handle;
    handles[c].offset += (uintptr_t)array->axis[c] - (uintptr_t)copy->source;
    handles[c].length = span;
  }
  return TUG_OK;
}

static void destroy_copies(tug_hook *hook, tug_attached_domain *domain) {
  while (domain->copy_count)
    tug_block_destroy(&hook->folder, &domain->copies[--domain->copy_count].block);
}

static tug_status export_in_place(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  const tug_engine_domain *domain = &hook->domains[d];
  tug_attached_domain *attached = &attachment->domains[d];
  tug_domain_layout *layout = &attachment->layout.domains[d];
  destroy_copies(hook, attached);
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
      TUG_TRY(export_copy(hook, array, width, span, attached, to->axis, error));
      attachment->layout.staged++;
      continue;
    }
    for (int c = 0; c < width; c++) {
      if (hook->gpu)
        TUG_TRY(hook->gpu->export_range(array->axis[c], span, &to->axis[c], error));
      else if (!tug_allocation_find(hook, array->axis[c], span, &to->axis[c]))
        return TUG_FAIL(error, TUG_ERROR_INPUT, "an array of domain %d was freed", d);
    }
  }
  return TUG_OK;
}

static tug_status offer_in_place(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  const tug_attachment *attachment = argument;
  const tug_attached_domain *attached = &attachment->domains[d];
  void *stream = hook->domains[d].stream;
  for (int i = 0; i < attached->copy_count; i++) {
    const tug_array_copy *copy = &attached->copies[i];
    TUG_TRY(hook->memory->copy(copy->block.base, copy->source, copy->block.handle.length, stream,
                               error));
  }
  return hook->memory->signal(stream, &attachment->view.header->ready[d].count,
                              (uint32_t)attachment->event.sequence, error);
}

static void destroy_in_place(tug_hook *hook, tug_attached_domain *domain) {
  destroy_copies(hook, domain);
  tug_block_destroy(&hook->folder, &domain->slots);
}

const tug_placement_type *tug_placement_type_of(uint32_t placement) {
  static const tug_placement_type types[] = {[TUG_IN_PLACE] = {.lends_arrays = true,
                                                               .create = create_in_place,
                                                               .export_arrays = export_in_place,
                                                               .offer = offer_in_place,
                                                               .destroy = destroy_in_place},
                                             [TUG_MAILBOX] = {.create = create_mailbox,
                                                              .export_arrays = export_nothing,
                                                              .offer = offer_mailbox,
                                                              .destroy = destroy_mailbox}};
  bool known = placement < sizeof types / sizeof *types && types[placement].create;
  return known ? &types[placement] : NULL;
}

#include "hook/core/attachment.h"

#include "hook/core/placement.h"
#include "hook/core/snapshot.h"
#include "hook/core/summing.h"

#include <stdlib.h>

static tug_status build_domain(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  tug_lookup *lookup = &attachment->domains[d].lookup;
  *lookup =
      (tug_lookup){.atom_count = hook->options.atom_count, .capacity = attachment->plan.capacity};
  TUG_TRY(hook->kernels->load(error));
  if (!lookup->capacity)
    return TUG_OK;
  TUG_TRY(hook->memory->allocate(sizeof(int32_t) * (size_t)lookup->atom_count, false,
                                 (void **)&lookup->slot_of, error));
  TUG_TRY(hook->memory->allocate(sizeof(int32_t) * (size_t)lookup->capacity, false,
                                 (void **)&lookup->ids, error));
  return attachment->placement->create(hook, d, attachment, error);
}

/* A GPU engine's kernels use the blocks, so those on the host are pinned for it. */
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
  tug_space exchange_space = attachment->placement->lends_arrays ? hook->memory->space : TUG_HOST;
  TUG_TRY(build_block(hook, TUG_HOST, sizes.link, &attachment->link_block, error));
  TUG_TRY(build_block(hook, exchange_space, sizes.exchange, &attachment->exchange_block, error));
  TUG_TRY(
      build_block(hook, plan->snapshot_space, sizes.snapshots, &attachment->snapshot_block, error));
  TUG_TRY(tug_block_create(&hook->folder, TUG_HOST, plan->state_bytes, false,
                           &attachment->next_client_state, error));
  tug_link_lay_out(plan, atom_count, attachment->link_block.base, attachment->exchange_block.base,
                   &attachment->view);
  TUG_TRY(tug_hook_each_domain(hook, build_domain, attachment, error));
  TUG_TRY(tug_hook_each_domain(hook, tug_summing_build, attachment, error));
  TUG_TRY(tug_hook_each_domain(hook, tug_snapshot_build, attachment, error));
  attachment->layout.link = attachment->link_block.handle;
  attachment->layout.exchange = attachment->exchange_block.handle;
  attachment->layout.snapshots = attachment->snapshot_block.handle;
  return tug_attachment_export(hook, attachment, error);
}

tug_status tug_attachment_build(tug_hook *hook, const tug_plan *plan, tug_attachment **built,
                                tug_error *error) {
  tug_attachment *attachment = calloc(1, sizeof *attachment);
  if (!attachment)
    return TUG_NO_MEMORY(error);
  attachment->plan = *plan;
  attachment->placement = tug_placement_type_of(plan->placement);
  attachment->awaited = hook->wait_s > 0;
  attachment->state = TUG_LINK_OFFERED;
  attachment->relinks = plan->relinks;
  attachment->loan = TUG_ARRAYS_WITHDRAWN;
  attachment->next_step_flags = TUG_EVENT_FIRST;
  tug_status status = build(hook, attachment, error);
  if (status == TUG_OK)
    *built = attachment;
  else
    tug_attachment_free(hook, attachment);
  return status;
}

static tug_status load_domain(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  const tug_attachment *attachment = argument;
  const tug_attached_domain *domain = &attachment->domains[d];
  size_t capacity = (size_t)attachment->plan.capacity;
  return hook->memory->copy(domain->lookup.ids, attachment->view.roster, sizeof(int32_t) * capacity,
                            hook->domains[d].stream, error);
}

tug_status tug_attachment_load_roster(tug_hook *hook, tug_error *error) {
  if (!hook->attachment->plan.capacity)
    return TUG_OK;
  return tug_hook_each_domain(hook, load_domain, hook->attachment, error);
}

tug_status tug_attachment_export(tug_hook *hook, tug_attachment *attachment, tug_error *error) {
  attachment->layout.staged = 0;
  if (attachment->plan.capacity)
    TUG_TRY(tug_hook_each_domain(hook, attachment->placement->export_arrays, attachment, error));
  pthread_mutex_lock(&hook->mutex);
  attachment->loan = TUG_ARRAYS_EXPORTED;
  pthread_mutex_unlock(&hook->mutex);
  return TUG_OK;
}

bool tug_attachment_lends_arrays(const tug_attachment *attachment) {
  return attachment->placement->lends_arrays && attachment->plan.capacity;
}

static bool is_on_gpu(const tug_block *block) {
  return block->handle.kind == TUG_CUDA_IPC;
}

/* The domains' shared blocks are on the GPU only if the exchange block is. */
bool tug_attachment_shares_gpu_memory(const tug_attachment *attachment) {
  return is_on_gpu(&attachment->exchange_block) || is_on_gpu(&attachment->snapshot_block);
}

static void leak_if_on_gpu(tug_block *block) {
  if (is_on_gpu(block))
    *block = (tug_block){0};
}

void tug_attachment_leak_gpu_memory(tug_attachment *attachment) {
  leak_if_on_gpu(&attachment->exchange_block);
  leak_if_on_gpu(&attachment->snapshot_block);
  for (int d = 0; d < TUG_MAX_DOMAINS; d++) {
    tug_attached_domain *domain = &attachment->domains[d];
    leak_if_on_gpu(&domain->slots);
    for (int i = 0; i < domain->copy_count; i++)
      leak_if_on_gpu(&domain->copies[i].block);
  }
}

static tug_status free_domain(tug_hook *hook, int32_t d, void *argument, tug_error *error) {
  (void)error;
  tug_attachment *attachment = argument;
  tug_attached_domain *domain = &attachment->domains[d];
  hook->memory->finish(hook->domains[d].stream, NULL);
  attachment->placement->destroy(hook, domain);
  hook->memory->release(domain->lookup.slot_of, false);
  hook->memory->release(domain->lookup.ids, false);
  return TUG_OK;
}

void tug_attachment_free(tug_hook *hook, tug_attachment *attachment) {
  tug_hook_each_domain(hook, free_domain, attachment, NULL);
  tug_hook_each_domain(hook, tug_summing_free, attachment, NULL);
  tug_hook_each_domain(hook, tug_snapshot_free, attachment, NULL);
  hook->memory->enter(hook->domains[0].gpu.context);
  tug_block_destroy(&hook->folder, &attachment->link_block);
  tug_block_destroy(&hook->folder, &attachment->exchange_block);
  tug_block_destroy(&hook->folder, &attachment->snapshot_block);
  tug_block_destroy(&hook->folder, &attachment->next_client_state);
  hook->memory->leave();
  free(attachment);
}

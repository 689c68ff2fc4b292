#include "hook/core/snapshot.h"

#include "kernels/frames/backend.h"

#include <string.h>

_Static_assert(+TUG_MAX_SPANS == TUG_SNAPSHOT_SPANS, "the kernel takes each span of a plan");

tug_status tug_snapshot_build(tug_hook *hook, int32_t index, void *argument, tug_error *error) {
  tug_attachment *attachment = argument;
  if (!attachment->plan.stream_count)
    return TUG_OK;
  TUG_TRY(tug_frame_kernels_of(hook->memory->space)->load(error));
  return hook->memory->allocate(sizeof(unsigned), false,
                                (void **)&attachment->domains[index].snapshot_tickets, error);
}

tug_status tug_snapshot_free(tug_hook *hook, int32_t index, void *argument, tug_error *error) {
  (void)error;
  const tug_attachment *attachment = argument;
  hook->memory->release(attachment->domains[index].snapshot_tickets, false);
  return TUG_OK;
}

tug_status tug_snapshot_take(tug_hook *hook, int32_t index, void *argument, tug_error *error) {
  uint32_t r = *(const uint32_t *)argument;
  const tug_engine_domain *domain = &hook->domains[index];
  tug_attachment *attachment = hook->attachment;
  uint32_t count = attachment->frames[r];
  int32_t atom_count = hook->options.atom_count;
  tug_frame_view frame =
      tug_frames_view(&attachment->plan, atom_count, attachment->snapshot_block.base, r, count);
  tug_span spans[TUG_MAX_SPANS];
  tug_snapshot_job job = {.atoms = domain->atoms,
                          .ids = domain->ids,
                          .slot_count = domain->count,
                          .atom_count = atom_count,
                          .span_count = tug_frames_spans(&attachment->plan, atom_count, r, spans),
                          .positions = frame.positions,
                          .velocities = frame.velocities,
                          .forces = frame.forces,
                          .ready =
                              (uint32_t *)&attachment->view.header->frames[r].ready[index].count,
                          .tickets = attachment->domains[index].snapshot_tickets,
                          .sequence = count + 1,
                          .on_host = attachment->plan.snapshot_space == TUG_HOST};
  for (int32_t i = 0; i < job.span_count; i++) {
    job.first[i] = spans[i].first;
    job.end[i] = spans[i].first + spans[i].count;
  }
  memcpy(job.force_arrays, domain->forces, sizeof job.force_arrays);
  memcpy(job.cell, attachment->event.cell, sizeof job.cell);
  return tug_frame_kernels_of(hook->memory->space)->snapshot(&job, domain->stream, error);
}

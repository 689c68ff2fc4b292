#include "hook/core/frames.h"

#include "hook/core/link_state.h"
#include "hook/core/snapshot.h"
#include "hook/core/waits.h"

/* A frame that is to hold these is taken at collect, when the engine has them. */
enum { LATE_FIELDS = TUG_FIELD_TOTALS | TUG_FIELD_ENERGIES };

static tug_frame_slot *next_slot(tug_attachment *attachment, uint32_t r) {
  return &attachment->view.header->frames[r].slots[attachment->frames[r] % TUG_FRAME_RING];
}

static bool find_room(tug_hook *hook, uint32_t r, uint32_t slots, bool lossless) {
  tug_attachment *attachment = hook->attachment;
  tug_link_header *header = attachment->view.header;
  tug_frame_ring *ring = &header->frames[r];
  uint32_t seen = tug_bell_read(&header->for_engine);
  if (attachment->frames[r] - atomic_load(&ring->taken) < slots)
    return true;
  atomic_fetch_add(lossless ? &ring->holds : &ring->drops, 1);
  for (tug_hold hold = {0}; lossless && tug_wait_in_hold(hook, &hold, seen);) {
    seen = tug_bell_read(&header->for_engine);
    if (attachment->frames[r] - atomic_load(&ring->taken) < slots)
      return true;
  }
  return false;
}

static tug_status take(tug_hook *hook, uint32_t r, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  next_slot(attachment, r)->event = attachment->event;
  TUG_TRY(tug_hook_each_domain(hook, tug_snapshot_take, &r, error));
  /* A sidecar takes the frames that were posted before its link closed, and perhaps no later one.
   */
  pthread_mutex_lock(&hook->mutex);
  if (tug_link_is_open(attachment))
    atomic_store(&attachment->view.header->frames[r].posted, ++attachment->frames[r]);
  pthread_mutex_unlock(&hook->mutex);
  tug_bell_ring(&attachment->view.header->for_streams);
  return TUG_OK;
}

void tug_frames_choose(tug_hook *hook) {
  tug_attachment *attachment = hook->attachment;
  attachment->chosen = 0;
  if (!(attachment->event.flags & TUG_EVENT_NEW_STEP))
    return;
  attachment->awaiting_forces = 0;
  for (uint32_t r = 0; r < attachment->plan.stream_count; r++) {
    uint32_t due = 0;
    bool lossless = false, has_lossless_pace = false;
    for (int p = 0; p < TUG_PACES; p++) {
      int64_t pace = atomic_load(&attachment->view.header->frames[r].paces[p]);
      has_lossless_pace |= pace > 0;
      /* The remainder of the least integer by -1 would trap. */
      if (pace == -1 || (pace && attachment->event.step % pace == 0)) {
        due |= 1U << p;
        lossless |= pace > 0;
      }
    }
    /* Files must hear at once where the run started or went back to, so that they can drop the
     * frames of an abandoned future even if the run ends before the next is due. */
    lossless |= has_lossless_pace && attachment->restarted;
    /* Frames that may be dropped leave a slot free, so that they make no other frame wait. */
    uint32_t slots = has_lossless_pace && !lossless ? TUG_FRAME_RING - 1 : TUG_FRAME_RING;
    if (!(due || lossless) || !find_room(hook, r, slots, lossless))
      continue;
    next_slot(attachment, r)->due = due;
    attachment->chosen |= 1U << r;
  }
}

tug_status tug_frames_post(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  for (uint32_t r = 0; attachment->chosen >> r; r++) {
    if (!(attachment->chosen & 1U << r))
      continue;
    if (attachment->plan.frame_fields[r] & LATE_FIELDS)
      attachment->awaiting_forces |= 1U << r;
    else
      TUG_TRY(take(hook, r, error));
  }
  return TUG_OK;
}

static tug_energies ask_energies(const tug_hook *hook) {
  tug_energies e = {0};
  if (hook->options.energies)
    hook->options.energies(hook->options.energies_user, &e);
  double *terms[] = {&e.total, &e.potential, &e.van_der_waals, &e.electrostatic,
                     &e.bond,  &e.angle,     &e.dihedral,      &e.improper};
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
    *terms[i] *= hook->options.energy_unit;
  return e;
}

tug_status tug_frames_collect(tug_hook *hook, tug_error *error) {
  tug_attachment *attachment = hook->attachment;
  for (uint32_t r = 0; attachment->awaiting_forces; r++) {
    if (!(attachment->awaiting_forces & 1U << r))
      continue;
    attachment->awaiting_forces &= ~(1U << r);
    if (attachment->plan.frame_fields[r] & TUG_FIELD_ENERGIES)
      next_slot(attachment, r)->energies = ask_energies(hook);
    TUG_TRY(take(hook, r, error));
  }
  return TUG_OK;
}

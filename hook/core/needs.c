/* Tells an engine which atoms an evaluation will read, so that it need fetch no others. */
#include "hook/core/link_state.h"
#include "hook/core/step.h"

#include <stdlib.h>
#include <string.h>

static uint32_t needs_of(uint32_t fields) {
  return TUG_NEED_POSITIONS | (fields & TUG_FIELD_VELOCITIES ? TUG_NEED_VELOCITIES : 0) |
         (fields & TUG_FIELD_TOTALS ? TUG_NEED_FORCES : 0);
}

/* The roster comes from the sidecar, so the list ends where its ids stop being valid. */
static void list_atoms(tug_hook *hook, const int32_t *roster, int32_t capacity) {
  int32_t count = 0;
  bool changed = false;
  for (int32_t last = -1;
       count < capacity && roster[count] > last && roster[count] < hook->options.atom_count;
       count++) {
    last = roster[count];
    changed |= hook->listed[count] != last;
    hook->listed[count] = last;
  }
  if (changed || count != hook->needs.count)
    hook->needs.generation++;
  hook->needs.count = count;
}

/* On a GPU the roster is in device memory, so only its length is given. */
static void count_atoms(tug_needs *needs, int32_t capacity) {
  if (capacity != needs->count)
    needs->generation++;
  needs->count = capacity;
}

static void find_needs(tug_hook *hook) {
  tug_needs *needs = &hook->needs;
  needs->ids = hook->gpu ? NULL : hook->listed;
  needs->fields = needs->all_fields = 0;
  needs->ranges = hook->ranges;
  needs->range_count = 0;
  if (!tug_link_is_in_use(hook->attachment)) {
    list_atoms(hook, NULL, 0);
    return;
  }
  const tug_attachment *attachment = hook->attachment;
  const tug_plan *plan = &attachment->plan;
  if (hook->gpu)
    count_atoms(needs, plan->capacity);
  else
    list_atoms(hook, attachment->domains[0].lookup.ids, plan->capacity);
  needs->fields = needs->count ? needs_of(plan->fields) : 0;
  uint32_t rings =
      attachment->chosen | (tug_hook_has_forces(hook) ? attachment->awaiting_forces : 0);
  for (uint32_t s = 0; s < plan->stream_count; s++)
    if (rings & 1U << s)
      needs->all_fields |= needs_of(plan->frame_fields[s]);
  /* Total forces are saved for the roster that the reply brings, which may name any atom. */
  if (plan->relists && (plan->fields & TUG_FIELD_TOTALS) && tug_hook_has_forces(hook))
    needs->all_fields |= TUG_NEED_FORCES;
  else if (rings)
    needs->range_count = tug_frames_ranges(plan, hook->options.atom_count, rings, hook->ranges);
}

tug_status tug_hook_prepare(tug_hook *hook, const tug_step *step, tug_needs *needs,
                            tug_error *error) {
  size_t size = 0;
  TUG_TRY(tug_struct_adopt(&size, sizeof size, TUG_SIZE_THROUGH(tug_needs, all_fields), needs,
                           "tug_needs", error));
  if (hook->prepared)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s came twice with no post between", __func__);
  if (!hook->listed)
    hook->listed = calloc((size_t)hook->options.atom_count, sizeof(int32_t));
  if (!hook->listed)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_step_open(hook, __func__, step, error));
  hook->prepared = true;
  find_needs(hook);
  hook->needs.size = size;
  memcpy(needs, &hook->needs, size < sizeof *needs ? size : sizeof *needs);
  return TUG_OK;
}

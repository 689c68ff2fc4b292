#include "hook/sidecar/session/frame_plan.h"

#include "hook/base/log.h"
#include "ipc/frames.h"

#include <string.h>

/* In ns: what a core takes to copy, wrap and write an atom; the engine's step; and the GPU's switch
 * to the sidecar and back, which MPS saves. docs/performance.md has the measurements. */
static const double WRAP_NS = 12, STEP_NS = 1e5, STEP_NS_PER_ATOM = 4, SWITCH_NS = 3.3e5;

/* The copy costs the run nothing until the core falls behind. */
static tug_frame_path choose_for_gpu(const tug_description *engine,
                                     const tug_client_list *clients) {
  double behind_ns = -STEP_NS - STEP_NS_PER_ATOM * engine->atom_count, switches_ns = 0;
  for (int s = 0; s < clients->observer_count; s++) {
    const tug_observing *wish = &clients->observers[s]->observing;
    double every = (double)wish->pacing.paces[0].every;
    if (!wish->wraps || every == 0)
      continue;
    behind_ns += WRAP_NS * (wish->ids ? wish->count : engine->atom_count) / every;
    switches_ns += engine->flags & TUG_ENGINE_MPS ? 0 : SWITCH_NS / every;
  }
  return behind_ns > switches_ns ? TUG_FRAMES_IN_PLACE : TUG_FRAMES_COPY;
}

static tug_status choose_path(const tug_config *config, const tug_description *engine,
                              const tug_client_list *clients, tug_frame_path *path,
                              tug_error *error) {
  *path = (tug_frame_path)config->frames;
  if (engine->space == TUG_HOST) {
    *path = *path == TUG_FRAMES_COPY ? TUG_FRAMES_COPY : TUG_FRAMES_MAILBOX;
    return TUG_OK;
  }
  const char *obstacle = engine->flags & TUG_ENGINE_SEVERAL_GPUS ? "the domains are on several GPUs"
                         : !TUG_CUDA                             ? "this build of mdtug has no CUDA"
                                                                 : NULL;
  if (obstacle && (*path == TUG_FRAMES_IN_PLACE || *path == TUG_FRAMES_COPY))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "frames cannot be read over CUDA IPC, since %s; use 'frames: mailbox'",
                    obstacle);
  if (*path != TUG_FRAMES_AUTO)
    return TUG_OK;
  bool inherits_host = (engine->flags & TUG_ENGINE_WAITING) && engine->plan.stream_count &&
                       engine->plan.snapshot_space == TUG_HOST;
  /* A watch alone takes no GPU memory, which could be lacking, and needs no CUDA context. */
  bool only_watched = tug_is_guest(clients->observers[0]);
  *path = obstacle || inherits_host || only_watched || config->placement == TUG_MAILBOX
              ? TUG_FRAMES_MAILBOX
          : config->placement == TUG_IN_PLACE ? TUG_FRAMES_IN_PLACE
                                              : choose_for_gpu(engine, clients);
  return TUG_OK;
}

static int32_t gap_before(const tug_span *span) {
  return span->first - span[-1].first - span[-1].count;
}

/* Covers ascending ids with as few other atoms as a plan's spans allow, by keeping the widest gaps.
 */
static void cover(const int32_t *ids, int32_t count, tug_span covering[TUG_MAX_SPANS]) {
  tug_span spans[TUG_MAX_SPANS + 1];
  int used = 0;
  for (int32_t j = 0; j < count; j++) {
    if (j && ids[j] == ids[j - 1] + 1)
      spans[used - 1].count++;
    else
      spans[used++] = (tug_span){ids[j], 1};
    if (used <= TUG_MAX_SPANS)
      continue;
    int closed = 1;
    for (int i = 2; i < used; i++)
      if (gap_before(&spans[i]) < gap_before(&spans[closed]))
        closed = i;
    spans[closed - 1].count += gap_before(&spans[closed]) + spans[closed].count;
    used--;
    memmove(&spans[closed], &spans[closed + 1], sizeof *spans * (size_t)(used - closed));
  }
  memcpy(covering, spans, sizeof *spans * (size_t)used);
}

static bool holds(const tug_span *spans, int span_count, const tug_observing *wish,
                  int32_t atom_count) {
  if (!wish->ids)
    return spans[0].count == atom_count;
  for (int32_t j = 0, i = 0; j < wish->count; j++) {
    while (i < span_count && wish->ids[j] >= spans[i].first + spans[i].count)
      i++;
    if (i == span_count || wish->ids[j] < spans[i].first)
      return false;
  }
  return true;
}

/* A lost sidecar's link can be taken over only with its plan, so that is kept where it serves. */
static void choose_atoms(const tug_description *engine, const tug_observing *wish, uint32_t s,
                         tug_plan *plan) {
  tug_span lost[TUG_MAX_SPANS];
  if ((engine->flags & TUG_ENGINE_WAITING) && engine->plan.stream_count == plan->stream_count &&
      holds(lost, tug_frames_spans(&engine->plan, engine->atom_count, s, lost), wish,
            engine->atom_count))
    memcpy(plan->frame_spans[s], engine->plan.frame_spans[s], sizeof lost);
  else if (wish->ids && wish->count < engine->atom_count)
    cover(wish->ids, wish->count, plan->frame_spans[s]);
}

tug_status tug_frame_plan_make(const tug_config *config, const tug_description *engine,
                               const tug_client_list *clients, tug_plan *plan, tug_frame_path *path,
                               tug_error *error) {
  *path = TUG_FRAMES_MAILBOX;
  if (plan->stream_count)
    TUG_TRY(choose_path(config, engine, clients, path, error));
  plan->snapshot_space = *path == TUG_FRAMES_MAILBOX ? TUG_HOST : engine->space;
  for (uint32_t s = 0; s < plan->stream_count; s++) {
    const tug_observing *wish = &clients->observers[s]->observing;
    plan->frame_fields[s] = wish->fields & engine->fields;
    if (engine->flags & TUG_ENGINE_SPANS)
      choose_atoms(engine, wish, s, plan);
  }
  return TUG_OK;
}

void tug_frame_plan_note(const tug_plan *plan, tug_frame_path path,
                         const tug_client_list *clients) {
  if (plan->stream_count)
    tug_note("frames are read %s",
             plan->snapshot_space == TUG_HOST ? "from shared memory, on the CPU"
             : path == TUG_FRAMES_COPY ? "over CUDA IPC by the copy engine, and wrapped on the CPU"
                                       : "over CUDA IPC, and wrapped in place on the GPU");
  for (uint32_t s = 0; s < plan->stream_count; s++) {
    int32_t count = 0;
    for (int i = 0; i < TUG_MAX_SPANS; i++)
      count += plan->frame_spans[s][i].count;
    if (count)
      tug_note("%s: the engine sends %d atoms a frame", clients->observers[s]->label, count);
  }
}

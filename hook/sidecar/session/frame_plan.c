#include "hook/sidecar/session/frame_plan.h"

#include "hook/base/log.h"

tug_status tug_frame_plan_make(const tug_config *config, const tug_description *engine,
                               const tug_client_list *clients, tug_plan *plan, tug_frame_path *path,
                               tug_error *error) {
  (void)error;
  for (int s = 0; s < clients->observer_count; s++)
    plan->frame_fields[s] = clients->observers[s]->observing.fields & engine->fields;
  bool on_host = (engine->flags & TUG_ENGINE_SEVERAL_GPUS) || !TUG_CUDA ||
                 config->placement == TUG_MAILBOX || !plan->stream_count;
  plan->snapshot_space = on_host ? TUG_HOST : engine->space;
  *path = plan->snapshot_space == TUG_HOST ? TUG_FRAMES_MAILBOX : TUG_FRAMES_IN_PLACE;
  return TUG_OK;
}

void tug_frame_plan_note(const tug_plan *plan, tug_frame_path path,
                         const tug_client_list *clients) {
  (void)clients;
  if (plan->stream_count)
    tug_note("frames are read %s", path == TUG_FRAMES_MAILBOX
                                       ? "from shared memory, on the CPU"
                                       : "over CUDA IPC, and wrapped in place on the GPU");
}

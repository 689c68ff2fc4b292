/* The restraint of spring.h, on the host. */
#include "spring.h"

static tug_status compute(void *given, const tug_plugin_frame *frame, tug_error *error) {
  (void)error;
  const spring *self = given;
  moments sums = {0};
  double force[3];
  for (int32_t j = 0; j < frame->count; j++)
    spring_weigh(frame, j, sums.of[j >= self->split]);
  *frame->energy = spring_pull(self, &sums, force);
  for (int32_t j = 0; j < frame->count; j++)
    spring_spread(self, frame, &sums, force, j);
  return TUG_OK;
}

const tug_plugin *tug_plugin_entry(void) {
  static const tug_plugin plugin = {.size = sizeof plugin,
                                    .version = TUG_PLUGIN_VERSION,
                                    .name = "restraint",
                                    .create = spring_create,
                                    .compute = compute,
                                    .destroy = free};
  return &plugin;
}

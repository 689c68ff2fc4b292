/* A bias on two of the config's variables, which sees no atom: U = k/2 (q2 - q1)^2. */
#include <mdtug/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct tie {
  double k, period;
} tie;

static tug_status create(tug_plugin_setup *setup, tug_error *error) {
  if (setup->size <= offsetof(tug_plugin_setup, variable_count) || setup->variable_count != 2 ||
      setup->count) {
    snprintf(error->message, sizeof error->message, "it takes two 'variables', and no atoms");
    return TUG_ERROR_INPUT;
  }
  tie *self = setup->self = malloc(sizeof *self);
  if (!self)
    return TUG_ERROR_RUNTIME;
  setup->reads = TUG_PLUGIN_VARIABLES;
  self->period = setup->variable_periods[0];
  return setup->number(setup, "k", &self->k, error);
}

static tug_status compute(void *given, const tug_plugin_frame *frame, tug_error *error) {
  (void)error;
  const tie *self = given;
  double gap = frame->values[1] - frame->values[0];
  if (self->period)
    gap = remainder(gap, self->period);
  *frame->energy = self->k / 2 * gap * gap;
  frame->derivatives[0] = -self->k * gap;
  frame->derivatives[1] = self->k * gap;
  return TUG_OK;
}

const tug_plugin *tug_plugin_entry(void) {
  static const tug_plugin plugin = {.size = sizeof plugin,
                                    .version = TUG_PLUGIN_VERSION,
                                    .name = "tie",
                                    .create = create,
                                    .compute = compute,
                                    .destroy = free};
  return &plugin;
}

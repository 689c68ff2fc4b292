/* A plugin that pushes each atom along x with the number of steps it has seen, and misbehaves on
 * request: `fault` is how, and `at` the step. */
#include <mdtug/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef LATER
#define LATER 0
#endif

typedef struct probe {
  int64_t steps;
  const char *fault;
  double at;
} probe;

static tug_status create(tug_plugin_setup *setup, tug_error *error) {
  probe *self = setup->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_ERROR_RUNTIME;
  setup->state = &self->steps;
  setup->state_bytes = sizeof self->steps;
  self->fault = setup->text(setup, "fault");
  return self->fault ? setup->number(setup, "at", &self->at, error) : TUG_OK;
}

static tug_status start(void *self, int restored, tug_error *error) {
  (void)self, (void)error;
  fprintf(stderr, "probe starts %s\n", restored ? "restored" : "afresh");
  return TUG_OK;
}

static tug_status compute(void *given, const tug_plugin_frame *frame, tug_error *error) {
  probe *self = given;
  self->steps += (frame->flags & TUG_PLUGIN_NEW_STEP) != 0;
  for (int32_t j = 0; j < frame->count; j++)
    frame->forces[j] = (double)self->steps;
  frame->virial[1] += 1000;
  const char *fault = self->fault && (double)frame->step == self->at ? self->fault : "";
  if (strcmp(fault, "force") == 0)
    frame->forces[frame->count - 1] = NAN;
  if (strcmp(fault, "energy") == 0)
    *frame->energy = INFINITY;
  if (strcmp(fault, "error") == 0)
    snprintf(error->message, sizeof error->message, "the probe gives up");
  return *error->message || strcmp(fault, "mute") == 0 ? TUG_ERROR_RUNTIME : TUG_OK;
}

static tug_status finish(void *self, const tug_plugin_frame *frame, tug_error *error) {
  (void)self, (void)error;
  *frame->energy += 7;
  return TUG_OK;
}

static tug_status stop(void *self, tug_error *error) {
  (void)error;
  fprintf(stderr, "probe stops after %d steps\n", (int)((probe *)self)->steps);
  return TUG_OK;
}

const tug_plugin *tug_plugin_entry(void) {
  static const tug_plugin plugin = {
      sizeof plugin, TUG_PLUGIN_VERSION + LATER, "probe", create, start, compute, finish, stop,
      free};
  return &plugin;
}

/* A plugin that pushes along x with a force of 1. Each of its two steps of setting up takes as many
 * seconds as the file "delay" says, if there is one, and announces that by making the folder
 * "slow". */
#include <mdtug/plugin.h>

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void delay(void) {
  FILE *file = fopen("delay", "r");
  if (!file)
    return;
  int digit = fgetc(file);
  fclose(file);
  mkdir("slow", 0700);
  sleep((unsigned)(digit - '0'));
}

static tug_status create(tug_plugin_setup *setup, tug_error *error) {
  (void)setup, (void)error;
  delay();
  return TUG_OK;
}

static tug_status start(void *self, int restored, tug_error *error) {
  (void)self, (void)restored, (void)error;
  delay();
  return TUG_OK;
}

static tug_status compute(void *self, const tug_plugin_frame *frame, tug_error *error) {
  (void)self, (void)error;
  for (int32_t j = 0; j < frame->count; j++)
    frame->forces[j] = 1;
  return TUG_OK;
}

const tug_plugin *tug_plugin_entry(void) {
  static const tug_plugin plugin = {.size = sizeof plugin,
                                    .version = TUG_PLUGIN_VERSION,
                                    .name = "slow",
                                    .create = create,
                                    .start = start,
                                    .compute = compute};
  return &plugin;
}

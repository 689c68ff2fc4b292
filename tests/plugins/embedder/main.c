/* A user's program: replays t.dcd, and prints a scaled coordinate of atom 2 at each frame. */
#include <mdtug/sidecar.h>

#include <stdio.h>

static tug_status create(tug_plugin_setup *setup, tug_error *error) {
  setup->self = setup->user;
  return setup->number(setup, "scale", setup->user, error);
}

static tug_status compute(void *scale, const tug_plugin_frame *frame, tug_error *error) {
  (void)error;
  printf("%.17g\n", *(double *)scale * frame->positions[0]);
  frame->forces[0] = frame->forces[1] = frame->forces[2] = 0;
  return TUG_OK;
}

int main(void) {
  double scale = 0;
  tug_plugin plugin = {sizeof plugin, TUG_PLUGIN_VERSION, "print", create, .compute = compute};
  tug_sidecar_options options = {sizeof options, .structure = "s.psf"};
  tug_sidecar_client client = {sizeof client,
                               &plugin,
                               &scale,
                               &(tug_sidecar_group){.select = "index 2"},
                               1,
                               .options = (const char *[]){"scale", "4", NULL}};
  tug_sidecar *sidecar = NULL;
  tug_error error;
  int failed = tug_sidecar_create(&options, &sidecar, &error) ||
               tug_sidecar_add(sidecar, &client, &error) ||
               tug_sidecar_replay(sidecar, "t.dcd", 0, 1, &error);
  if (failed)
    fprintf(stderr, "%s\n", error.message);
  tug_sidecar_destroy(sidecar);
  return failed;
}

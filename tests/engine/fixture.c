#include "tests/engine/fixture.h"

#include <stdlib.h>

model the_model;
engine the_engine;

options small_options(int water) {
  options o = default_options;
  o.backend = test_space == TUG_HOST ? "cpu" : "cuda";
  o.recipe.box = SMALLEST_BOX;
  o.recipe.water = water;
  return o;
}

void start_engine(const options *o) {
  stop_engine(NULL);
  assert_int_equal(setenv("MDTUG_RUNTIME_DIR", test_path("run"), 1), 0);
  assert_ok(model_generate(&o->recipe, &the_model, &test_error));
  assert_ok(engine_create(o, &the_model, &the_engine, &test_error));
}

int stop_engine(void **state) {
  (void)state;
  engine_destroy(&the_engine);
  model_free(&the_model);
  the_engine = (engine){0};
  the_model = (model){0};
  return 0;
}

double separation(int32_t a, int32_t b, double delta[3]) {
  for (int c = 0; c < 3; c++) {
    delta[c] = the_model.states[a].position[c] - the_model.states[b].position[c];
    delta[c] -= the_model.recipe.box * rint(delta[c] / the_model.recipe.box);
  }
  return sqrt(squared(delta));
}

/* One engine at a time, on the back end under test, with no sidecar. */
#ifndef TUG_TEST_ENGINE_FIXTURE_H
#define TUG_TEST_ENGINE_FIXTURE_H

#include "examples/engine/steering.h"
#include "tests/support/support.h"

extern model the_model;
extern engine the_engine;

/* The default options, with the smallest box. */
options small_options(int water);
/* Generates the model and makes the engine. The waters are still on their lattice. */
void start_engine(const options *o);
/* Also a cmocka teardown. */
int stop_engine(void **state);

/* The nearest image of atom a less atom b in the_model, and its length. */
double separation(int32_t a, int32_t b, double delta[3]);

#endif

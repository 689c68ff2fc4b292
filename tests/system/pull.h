/* One pull that many tests use, and its forces worked out from the toy's atoms. */
#ifndef TUG_TEST_PULL_H
#define TUG_TEST_PULL_H

#include "tests/system/harness.h"

/* The start of a client in flow style: add keys, and close the brace. */
#define PULL                                                                                       \
  "clients:\n- {type: smd, select: name A, k: 7, k2: 2, velocity: 0.01, direction: [0, 3, 4]"

/* Takes the reference from the atoms as they are, and zeroes the work. */
void pull_begin(int64_t step);

/* Checks the last evaluation's forces, energy and virial. Steps that differ add to the work. */
void pull_check(int64_t step);
double pull_work(void);

/* Moves the atoms, evaluates and checks steps `first` to `last`. */
void pull_run(int64_t first, int64_t last);

/* The force on atom 0 at a step. */
void pull_first_force(int64_t step, double force[3]);

void assert_unbiased(void);

#endif

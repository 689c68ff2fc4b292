#include "tests/system/pull.h"

static const double direction[3] = {0, 0.6, 0.8};
static double reference[3], work, last_force;
static int64_t origin, last_step;

static double find_center(double center[3]) {
  double mass = 0, moment[3] = {0}, x[3];
  for (int32_t id = 0; id < engine.count; id += 3) {
    toy_unwrapped(&engine, id, x);
    mass += engine.masses[id];
    for (int c = 0; c < 3; c++)
      moment[c] += engine.masses[id] * x[c];
  }
  for (int c = 0; c < 3; c++)
    center[c] = moment[c] / mass;
  return mass;
}

/* Written as a spring of k2 to the target, and one of k - k2 along the direction. */
static double energy_at(const double center[3], int64_t step) {
  double along = 0, squared = 0;
  for (int c = 0; c < 3; c++) {
    double gap = center[c] - reference[c] - 0.01 * (double)(step - origin) * direction[c];
    along += gap * direction[c];
    squared += gap * gap;
  }
  return 0.5 * 2 * squared + 0.5 * (7 - 2) * along * along;
}

/* Central differences, which are exact for a quadratic. Returns the group's mass. */
static double group_force(int64_t step, double center[3], double force[3]) {
  double mass = find_center(center);
  for (int c = 0; c < 3; c++) {
    double moved[3] = {center[0], center[1], center[2]};
    moved[c] = center[c] - 0.5;
    force[c] = energy_at(moved, step);
    moved[c] = center[c] + 0.5;
    force[c] -= energy_at(moved, step);
  }
  return mass;
}

void pull_begin(int64_t step) {
  find_center(reference);
  origin = last_step = step;
  work = last_force = 0;
}

void pull_first_force(int64_t step, double force[3]) {
  double center[3], mass = group_force(step, center, force);
  for (int c = 0; c < 3; c++)
    force[c] *= engine.masses[0] / mass;
}

void pull_check(int64_t step) {
  double center[3], force[3], mass = group_force(step, center, force);
  assert_true(engine.result.applied);
  assert_close(engine.result.energy, energy_at(center, step), 1e-9);
  for (int32_t id = 0; id < engine.count; id++)
    for (int c = 0; c < 3; c++)
      assert_close(engine.atoms[id].bias[c], id % 3 ? 0 : force[c] * engine.masses[id] / mass,
                   1e-9);
  for (int i = 0; i < 9; i++)
    assert_close(engine.result.virial[i], force[i / 3] * center[i % 3], 1e-8);
  double along = force[1] * direction[1] + force[2] * direction[2];
  work += 0.5 * (last_force + along) * 0.01 * (double)(step - last_step);
  last_force = step == last_step ? last_force : along;
  last_step = step;
}

double pull_work(void) {
  return work;
}

void pull_run(int64_t first, int64_t last) {
  for (int64_t step = first; step <= last; step++) {
    if (step != origin)
      toy_move(&engine);
    assert_ok(toy_evaluate(&engine, step, 0));
    pull_check(step);
  }
}

void assert_unbiased(void) {
  assert_false(engine.result.applied);
  assert_close(engine.result.energy, 0, 0);
  for (int32_t id = 0; id < engine.count; id++)
    for (int c = 0; c < 3; c++)
      assert_close(engine.atoms[id].bias[c], 0, 1e-9);
}

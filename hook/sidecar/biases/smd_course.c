#include "hook/sidecar/biases/smd_course.h"

#include "hook/base/text.h"

tug_status tug_smd_aim(double direction[3], tug_error *error) {
  double length = sqrt(tug_dot(direction, direction));
  if (!(length > 0) || !isfinite(length))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the direction has no length");
  for (int c = 0; c < 3; c++)
    direction[c] /= length;
  return TUG_OK;
}

tug_spring tug_smd_spring_at(const tug_smd_course *course, int64_t step) {
  double elapsed = (double)(step < course->end ? step : course->end) - (double)course->origin;
  tug_spring spring = course->spring;
  spring.travel += course->velocity * fmax(elapsed, 0);
  return spring;
}

tug_status tug_smd_change_parse(const char *key, const char *value, tug_smd_change *change,
                                tug_error *error) {
  static const char *const names[] = {"k", "k2", "velocity", "direction", NULL};
  double *members[] = {&change->k, &change->k2, &change->velocity, change->direction};
  int index = 0;
  TUG_TRY(tug_parse_choice(key, names, &index, error));
  change->given |= 1U << index;
  if (1U << index == TUG_SET_DIRECTION) {
    TUG_TRY(tug_parse_vector(value, change->direction, error));
    return tug_smd_aim(change->direction, error);
  }
  TUG_TRY(tug_parse_number(value, members[index], error));
  if (change->k < 0 || change->k2 < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is less than 0", names[index]);
  return TUG_OK;
}

static tug_pull pull_at(const tug_spring *spring, const double center[3]) {
  return tug_smd_pull(&(tug_smd_job){.spring = *spring, .total_mass = 1}, center);
}

/* The new target is the point to which a spring of k in all directions would pull as this one does.
 * So the force along the new direction is what it was, and drift across the old one, which a weak
 * k2 allowed, does not turn into a pull. With k2 >= k the target stays where it is. */
static void turn(tug_spring *spring, const double center[3], const double direction[3]) {
  double extension = pull_at(spring, center).extension;
  double slack = spring->k2 < spring->k ? 1 - spring->k2 / spring->k : 0;
  for (int c = 0; c < 3; c++) {
    double across = center[c] - spring->reference[c] - extension * spring->direction[c];
    spring->reference[c] += slack * across + spring->travel * (spring->direction[c] - direction[c]);
    spring->direction[c] = direction[c];
  }
}

void tug_smd_change_apply(const tug_smd_change *change, int64_t step, bool continued,
                          tug_smd_state *state) {
  step = continued ? state->step : step;
  tug_smd_course *course = &state->course;
  tug_spring *spring = &course->spring;
  *spring = tug_smd_spring_at(course, step);
  course->origin = step;
  double before = pull_at(spring, state->center).energy;
  if (change->given & TUG_SET_DIRECTION)
    turn(spring, state->center, change->direction);
  spring->k = change->given & TUG_SET_K ? change->k : spring->k;
  spring->k2 = change->given & TUG_SET_K2 ? change->k2 : spring->k2;
  if (change->given & TUG_SET_VELOCITY) {
    course->velocity = change->velocity;
    course->end = step < course->end ? course->end : INT64_MAX;
  }
  if (!continued)
    return;
  tug_pull after = pull_at(spring, state->center);
  state->work += after.energy - before;
  state->force = tug_dot(after.force, spring->direction);
}

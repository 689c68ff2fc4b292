#include "hook/sidecar/biases/adaptive/extended.h"

#include "hook/sidecar/variables/variable.h"

/* A bound pushes with the spring's constant, but no harder than the spring does when it is
 * stretched by this many times `coupling`. A run may thus start anywhere. */
static const double MOST_BOUND_STRETCH = 6;
static const double LEAST_STEPS_PER_OSCILLATION = 10;

/* SplitMix64's finaliser (Steele, Lea and Flood 2014). */
static uint64_t mix(uint64_t bits) {
  bits += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* A function of its arguments alone, so that a restart has no generator to restore. */
static double gaussian(uint64_t seed, int64_t step, uint32_t axis) {
  uint64_t bits = mix(mix(mix(seed) ^ (uint64_t)step) ^ axis);
  double radius = sqrt(-2 * log(((double)(bits >> 32) + 0.5) * 0x1p-32));
  return radius * cos(2 * M_PI * 0x1p-32 * (double)(bits & UINT32_MAX));
}

/* The image that is nearest to the middle of the grid. */
static double near_grid(const tug_history_axis *axis, double value) {
  double middle = (axis->lower + axis->upper) / 2;
  return axis->period ? middle + tug_wrap_value(value - middle, axis->period) : value;
}

tug_record tug_extended_place(const tug_history_header *header, int64_t step,
                              const double *values) {
  tug_record state = {.step = step};
  for (uint32_t a = 0; a < header->axis_count; a++) {
    state.values[a] = values[a];
    state.values[TUG_EXTENDED_OF(header, a)] = near_grid(&header->axes[a], values[a]);
  }
  return state;
}

bool tug_extended_reaches(const tug_extended_dynamics *dynamics, const tug_record *state,
                          int64_t step) {
  double steps = (double)step - (double)state->step;
  return steps >= 0 && steps * LEAST_STEPS_PER_OSCILLATION <= dynamics->oscillation;
}

static double past_bounds(const tug_history_axis *axis, double position) {
  double past = fmax(position - axis->upper, 0) + fmin(position - axis->lower, 0);
  double most = MOST_BOUND_STRETCH * axis->coupling;
  return tug_is_closed(axis) ? 0 : fmax(fmin(past, most), -most);
}

/* By the scheme BAOAB, in its leapfrog form. */
tug_record tug_extended_advance(const tug_extended_dynamics *dynamics, const tug_record *state,
                                const double *forces, int64_t step) {
  const tug_history_header *header = dynamics->header;
  tug_record next = *state;
  next.step = step;
  double dt = (double)(step - state->step), frequency = 2 * M_PI / dynamics->oscillation;
  double kept = exp(-dt / dynamics->damping);
  for (uint32_t a = 0; dt > 0 && a < header->axis_count; a++) {
    const tug_history_axis *axis = &header->axes[a];
    double *position = &next.values[TUG_EXTENDED_OF(header, a)];
    double *velocity = &next.values[TUG_VELOCITY_OF(header, a)];
    double stretch = tug_wrap_value(state->values[a] - *position, axis->period) -
                     past_bounds(axis, *position) + forces[a] / tug_spring_constant(header, a);
    double kicked = *velocity + dt * frequency * frequency * stretch;
    double thermal = frequency * axis->coupling;
    *velocity = kept * kicked + sqrt(1 - kept * kept) * thermal * gaussian(dynamics->seed, step, a);
    *position = near_grid(axis, *position + dt * (kicked + *velocity) / 2);
  }
  return next;
}

/* Each pair of neighbouring bins gives a difference. The function is their weighted least-squares
 * fit, by conjugate gradients. It starts from their sums along a tree, which on a line is the fit.
 */
#include "hook/analysis/gradient_field.h"

#include "hook/base/error.h"

#include <math.h>
#include <stdlib.h>

static const double TOLERANCE = 1e-7; /* of the residual, against that of a flat function */

typedef struct pair {
  size_t from, to;
  double difference, weight;
} pair;

typedef struct field {
  const tug_profile *profile;
  const double *counts, *gradients;
  double *values;
  size_t *members, member_count; /* of the connected set */
  pair *pairs;
  size_t pair_count;
  double *work; /* three numbers for each point */
} field;

/* The next point along an axis, up or down, or the profile's count if it has no samples. */
static size_t neighbour(const field *self, size_t point, int a, bool up) {
  const tug_profile *profile = self->profile;
  size_t count = profile->axes[a].count, none = profile->count, stride = profile->count / count;
  for (int earlier = 0; earlier < a; earlier++)
    stride /= profile->axes[earlier].count;
  size_t place = point / stride % count, next = (place + (up ? 1 : count - 1)) % count;
  if (place == (up ? count - 1 : 0) && !tug_axis_is_closed(&profile->axes[a]))
    return none;
  point = point - place * stride + next * stride;
  return self->counts[point] > 0 ? point : none;
}

/* The trapezoid rule. Where the next two bins have samples, the curvature that they show removes
 * both its own error of second order, and that of taking a bin's mean for its middle. */
static double difference_up(const field *self, size_t from, size_t to, int a) {
  const double *g = self->gradients + a;
  size_t axes = (size_t)self->profile->axis_count, none = self->profile->count;
  size_t before = neighbour(self, from, a, false), after = neighbour(self, to, a, true);
  double inner = g[from * axes] + g[to * axes];
  double bend = before == none || after == none ? 0 : g[before * axes] + g[after * axes] - inner;
  return self->profile->axes[a].spacing * (inner / 2 - bend / 16);
}

/* Gives values to the set that holds `start`, lists it, and returns its number of samples. */
static double flood(field *self, size_t start) {
  double samples = 0;
  self->values[start] = 0;
  self->members[0] = start;
  self->member_count = 1;
  for (size_t m = 0; m < self->member_count; m++) {
    size_t point = self->members[m];
    samples += self->counts[point];
    for (int side = 0; side < 2 * TUG_MOST_AXES && side / 2 < self->profile->axis_count; side++) {
      size_t next = neighbour(self, point, side / 2, side % 2);
      if (next == self->profile->count || !isnan(self->values[next]) ||
          self->member_count >= self->profile->count)
        continue;
      double rise = side % 2 ? difference_up(self, point, next, side / 2)
                             : -difference_up(self, next, point, side / 2);
      self->values[next] = self->values[point] + (isfinite(rise) ? rise : 0);
      self->members[self->member_count++] = next;
    }
  }
  return samples;
}

static void forget_values(field *self) {
  for (size_t p = 0; p < self->profile->count; p++)
    self->values[p] = NAN;
}

static void choose_set(field *self) {
  size_t best = 0;
  double most = 0;
  forget_values(self);
  for (size_t p = 0; p < self->profile->count; p++) {
    double samples = self->counts[p] > 0 && isnan(self->values[p]) ? flood(self, p) : 0;
    best = samples > most ? p : best;
    most = fmax(most, samples);
  }
  forget_values(self);
  if (most)
    flood(self, best);
}

static void list_pairs(field *self) {
  for (size_t m = 0; m < self->member_count; m++)
    for (int a = 0; a < TUG_MOST_AXES && a < self->profile->axis_count; a++) {
      size_t from = self->members[m], to = neighbour(self, from, a, true);
      if (to != self->profile->count)
        self->pairs[self->pair_count++] =
            (pair){from, to, difference_up(self, from, to, a),
                   1 / (1 / self->counts[from] + 1 / self->counts[to])};
    }
}

/* Half the gradient of the sum of squares at `x`; or, without the differences, its linear part. */
static void apply(const field *self, const double *x, bool with_differences, double *out) {
  for (size_t m = 0; m < self->member_count; m++)
    out[self->members[m]] = 0;
  for (const pair *p = self->pairs; p < self->pairs + self->pair_count; p++) {
    double pull = p->weight * (x[p->to] - x[p->from] - (with_differences ? p->difference : 0));
    out[p->to] += pull;
    out[p->from] -= pull;
  }
}

/* The counts are within a small factor of the matrix's diagonal, and precondition it. */
static double norm(const field *self, const double *residual) {
  double sum = 0;
  for (const size_t *m = self->members; m < self->members + self->member_count; m++)
    sum += residual[*m] * residual[*m] / self->counts[*m];
  return sum;
}

static void fit(field *self) {
  size_t count = self->profile->count;
  double *residual = self->work, *direction = residual + count, *image = direction + count;
  const size_t *end = self->members + self->member_count;
  apply(self, direction, true, residual);
  double enough = TOLERANCE * TOLERANCE * norm(self, residual) + 1e-20, before = HUGE_VAL;
  apply(self, self->values, true, residual);
  for (size_t turn = 0; turn < 10 * self->member_count; turn++) {
    double size = norm(self, residual), curvature = 0;
    if (!(size > enough))
      return;
    for (const size_t *m = self->members; m < end; m++)
      direction[*m] = size / before * direction[*m] - residual[*m] / self->counts[*m];
    before = size;
    apply(self, direction, false, image);
    for (const size_t *m = self->members; m < end; m++)
      curvature += direction[*m] * image[*m];
    for (const size_t *m = self->members; m < end; m++) {
      self->values[*m] += size / curvature * direction[*m];
      residual[*m] += size / curvature * image[*m];
    }
  }
}

tug_status tug_gradient_field_integrate(const tug_profile *profile, const double *counts,
                                        const double *gradients, double *values, tug_error *error) {
  field self = {profile,
                counts,
                gradients,
                values,
                .members = calloc(profile->count * sizeof(size_t), 1),
                .pairs = calloc(profile->count * (size_t)profile->axis_count + 1, sizeof(pair)),
                .work = calloc(3 * profile->count, sizeof(double))};
  bool allocated = self.members && self.pairs && self.work;
  if (allocated) {
    choose_set(&self);
    list_pairs(&self);
    fit(&self);
  }
  free(self.members);
  free(self.pairs);
  free(self.work);
  return allocated ? TUG_OK : TUG_NO_MEMORY(error);
}

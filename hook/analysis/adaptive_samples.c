/* A hill's centre is a sample of the bias V that was felt there, and has the weight
 * exp((V - c) / kT). The offset c(t) keeps the weights of early and late hills alike (Tiwary and
 * Parrinello 2015). It is the same at all points, so an error in it costs only precision. */
#include "hook/analysis/adaptive_samples.h"

#include "hook/analysis/windows.h"
#include "hook/molecule/formats/lines.h"
#include "hook/molecule/model/array.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { OFFSETS_PER_RUN = 256 };

/* A walker's records are in its own history, and in those of all that imported them. */
typedef struct walker {
  uint32_t number;
  int64_t seen;  /* in the file in hand */
  int64_t owned; /* the most that any file has as its own */
  int64_t taken_own, taken_imported;
} walker;

typedef struct reader {
  tug_adaptive_samples *samples;
  tug_history history;
  int64_t index, longest;
  walker *walkers;
  size_t walker_count, walker_capacity, last_walker;
  tug_hill_grid hills;
  double offset;
} reader;

static tug_status is_history(const char *path, bool *found, tug_error *error) {
  tug_lines *lines;
  TUG_TRY(tug_lines_open(path, &lines, error));
  tug_status status = tug_lines_next(lines, error);
  *found = lines->text && strstr(lines->text, TUG_HISTORY_TITLE);
  tug_lines_close(lines);
  return status;
}

static tug_status open_history(reader *self, const char *path, tug_error *error) {
  char beside[sizeof self->history.path];
  const char *suffix = strrchr(path, '.');
  bool direct;
  TUG_TRY(is_history(path, &direct, error));
  snprintf(beside, sizeof beside, "%s%s", path, direct ? "" : TUG_HISTORY_SUFFIX);
  if (direct && suffix && strcmp(suffix, ".extended") == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s serves only restarts; give the state file", path);
  if (access(beside, F_OK) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "there is no %s. For metadynamics or abf, copy that file along with the state; "
                    "for another bias, give its table",
                    beside);
  tug_history_close(&self->history);
  self->index = 0;
  for (size_t w = 0; w < self->walker_count; w++)
    self->walkers[w].seen = 0;
  return tug_history_open(&self->history, beside, error);
}

static tug_status check_alike(const tug_history_header *first, const tug_history *other,
                              const char *first_path, tug_error *error) {
  const tug_history_header *header = &other->header;
  const char *differing = header->method != first->method           ? "methods"
                          : header->axis_count != first->axis_count ? "variables"
                                                                    : NULL;
  for (uint32_t a = 0; !differing && a < first->axis_count; a++) {
    const tug_history_axis *ours = &first->axes[a], *theirs = &header->axes[a];
    if (strcmp(ours->name, theirs->name) != 0 || strcmp(ours->unit, theirs->unit) != 0 ||
        ours->period != theirs->period)
      differing = "variables";
    else if (ours->lower != theirs->lower || ours->upper != theirs->upper)
      differing = "bounds";
    else if (ours->coupling != theirs->coupling)
      differing = "couplings";
  }
  if (differing)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s and %s have different %s", first_path, other->path,
                    differing);
  return TUG_OK;
}

static tug_status see(reader *self, const tug_record *record, walker **found, tug_error *error) {
  size_t w = self->last_walker;
  if (w >= self->walker_count || self->walkers[w].number != record->walker)
    for (w = 0; w < self->walker_count && self->walkers[w].number != record->walker;)
      w++;
  if (w == self->walker_count) {
    TUG_TRY(
        tug_reserve((void *)&self->walkers, &self->walker_capacity, w + 1, sizeof(walker), error));
    self->walkers[self->walker_count++] = (walker){.number = record->walker};
  }
  *found = &self->walkers[self->last_walker = w];
  (*found)->seen++;
  return TUG_OK;
}

static tug_status count_owned(const tug_record *record, void *self, bool *stop, tug_error *error) {
  walker *from;
  *stop = false;
  TUG_TRY(see(self, record, &from, error));
  if (!record->imported && from->seen > from->owned)
    from->owned = from->seen;
  return TUG_OK;
}

static bool take_if_new(walker *from, const tug_record *record) {
  int64_t *taken = record->imported ? &from->taken_imported : &from->taken_own;
  if (record->walker && (from->seen <= *taken || (record->imported && from->seen <= from->owned)))
    return false;
  *taken = from->seen;
  return true;
}

/* c = kT ln(sum of exp(gamma V / (gamma - 1) kT) / sum of exp(V / (gamma - 1) kT)), over points
 * that are a sigma apart. */
static double offset_of(const tug_hill_grid *hills, const tug_history_header *header) {
  double thermal = TUG_GAS_CONSTANT * header->temperature, gamma = header->bias_factor;
  double most = 0, above = 0, below = 0, point[TUG_ADAPTIVE_AXES], slopes[TUG_ADAPTIVE_AXES];
  const tug_point_box *box = &hills->reached;
  for (int64_t i = box->first[0]; i < box->end[0]; i += TUG_POINTS_PER_SIGMA)
    for (int64_t j = box->first[1]; j < box->end[1]; j += TUG_POINTS_PER_SIGMA)
      for (int64_t k = box->first[2]; k < box->end[2]; k += TUG_POINTS_PER_SIGMA) {
        point[0] = (double)i * hills->spacing[0];
        point[1] = (double)j * hills->spacing[1];
        point[2] = (double)k * hills->spacing[2];
        double bias = tug_hill_grid_read(hills, point + hills->first_axis, slopes);
        double rise = fmax(bias - most, 0) / ((gamma - 1) * thermal);
        most = fmax(most, bias);
        double level = (bias - most) / ((gamma - 1) * thermal);
        above = above * exp(-gamma * rise) + exp(gamma * level);
        below = below * exp(-rise) + exp(level);
      }
  return above > 0 ? most + thermal * log(above / below) : 0;
}

static tug_status weigh_hill(reader *self, const tug_record *hill, tug_adaptive_sample *sample,
                             tug_error *error) {
  const tug_history_header *header = &self->history.header;
  double felt = hill->values[header->axis_count + 1], slopes[TUG_ADAPTIVE_AXES];
  if (!hill->imported &&
      fabs(tug_hill_grid_read(&self->hills, hill->values, slopes) - felt) > 1e-6 * (1 + felt))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s lacks hills that the bias had at step %" PRId64
                    "; give the state file of a whole run, or of any walker",
                    self->history.path, hill->step);
  if (self->index % (self->history.count / OFFSETS_PER_RUN + 1) == 0)
    self->offset = self->hills.coefficients ? offset_of(&self->hills, header) : 0;
  sample->log_weight = (float)((felt - self->offset) / (TUG_GAS_CONSTANT * header->temperature));
  return tug_hill_grid_add(&self->hills, hill->values, hill->values[header->axis_count], error);
}

static tug_status take(const tug_record *record, void *context, bool *stop, tug_error *error) {
  reader *self = context;
  const tug_history_header *header = &self->history.header;
  tug_adaptive_sample sample = {
      .progress = (float)(((double)self->index + 0.5) / (double)self->history.count * (1 - 1e-7))};
  for (uint32_t a = 0; a < header->axis_count; a++) {
    sample.position[a] = (float)fmax(fmin(record->values[a], 1e30), -1e30);
    if (header->method != TUG_ABF)
      continue;
    double stretch = record->values[header->axis_count + a] - record->values[a];
    sample.force[a] = (float)(tug_spring_constant(header, a) *
                              tug_nearest_image(stretch, header->axes[a].period));
  }
  if (header->method == TUG_METADYNAMICS)
    TUG_TRY(weigh_hill(self, record, &sample, error));
  self->index++;
  walker *from;
  *stop = false;
  TUG_TRY(see(self, record, &from, error));
  if (!take_if_new(from, record))
    return TUG_OK;
  tug_adaptive_samples *samples = self->samples;
  TUG_TRY(tug_reserve((void *)&samples->items, &samples->capacity, samples->count + 1,
                      sizeof sample, error));
  samples->items[samples->count++] = sample;
  return TUG_OK;
}

static tug_status take_file(reader *self, tug_error *error) {
  const tug_history *history = &self->history;
  if (history->header.method == TUG_METADYNAMICS)
    TUG_TRY(tug_hill_grid_make(&history->header, &self->hills, error));
  TUG_TRY(tug_history_visit(history, 0, history->count, take, self, error));
  if (history->count > self->longest) {
    tug_hill_grid shorter = self->samples->hills;
    self->samples->hills = self->hills;
    self->hills = shorter;
    self->longest = history->count;
  }
  tug_hill_grid_clear(&self->hills);
  return TUG_OK;
}

static tug_status read_all(reader *self, const tug_profile_request *request, tug_profile *profile,
                           tug_error *error) {
  const tug_history *history = &self->history;
  for (size_t i = 0; i < request->path_count; i++) {
    TUG_TRY(open_history(self, request->paths[i], error));
    if (!i)
      self->samples->header = history->header;
    TUG_TRY(tug_profile_take_temperature(profile, request->paths[i], history->header.temperature,
                                         error));
    TUG_TRY(check_alike(&self->samples->header, history, request->paths[0], error));
    TUG_TRY(tug_history_visit(history, 0, history->count, count_owned, self, error));
  }
  for (size_t i = 0; i < request->path_count; i++) {
    TUG_TRY(open_history(self, request->paths[i], error));
    TUG_TRY(check_alike(&self->samples->header, history, request->paths[0], error));
    TUG_TRY(take_file(self, error));
  }
  return TUG_OK;
}

tug_status tug_adaptive_samples_read(const tug_profile_request *request, tug_profile *profile,
                                     tug_adaptive_samples *samples, tug_error *error) {
  *samples = (tug_adaptive_samples){0};
  reader self = {.samples = samples};
  tug_status status = read_all(&self, request, profile, error);
  tug_history_close(&self.history);
  tug_hill_grid_clear(&self.hills);
  free(self.walkers);
  return status;
}

void tug_adaptive_samples_free(tug_adaptive_samples *samples) {
  free(samples->items);
  tug_hill_grid_clear(&samples->hills);
}

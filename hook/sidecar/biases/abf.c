/* The adaptive biasing force in its extended-system form (Lesage, Lelievre, Stoltz and Henin 2017).
 * The atoms feel only a spring from each variable q to its extended variable x:
 *
 *   U = sum of k (q - x)^2 / 2, with k = k_B T / coupling^2
 *
 * Each x also feels the opposite of the spring's mean force in its bin, and so moves freely. */
#include "hook/sidecar/biases/adaptive/adaptive.h"
#include "hook/sidecar/biases/adaptive/extended.h"
#include "hook/sidecar/biases/adaptive/recent.h"

enum { MOST_BINS = 1 << 22 };

typedef struct settings {
  tug_adaptive_settings adaptive;
  tug_numbers lower, upper, width, coupling;
  int64_t ramp, oscillation, damping, seed;
} settings;

typedef struct abf_kept {
  tug_adaptive_kept adaptive;
  int64_t has_state;
  tug_record state; /* at the last step */
} abf_kept;

typedef struct abf {
  tug_adaptive adaptive;
  tug_extended_dynamics dynamics;
  size_t bin_count;
  double *bins; /* for each, its number of samples and then the sums of the springs' forces */
  int64_t visited, full; /* bins with a sample, and with the whole force */
  tug_record now;        /* the state at the evaluation in hand */
  bool placed;           /* it was put at rest where the variables are, and is no sample */
  tug_history recent;    /* the states of the last steps */
  bool warned;           /* that the steps are too far apart */
} abf;

// clang-format off
static const tug_key keys[] = {
    TUG_VARIABLES_KEY(true),
    {"lower", TUG_KEY_NUMBERS, offsetof(settings, lower), "none", .least = -HUGE_VAL,
     .word = "none", .unit = "U", .example = "12",
     .help = "where the grid starts; none for the whole turn of a periodic variable"},
    {"upper", TUG_KEY_NUMBERS, offsetof(settings, upper), "none", .least = -HUGE_VAL,
     .word = "none", .unit = "U", .help = "where it ends", .example = "32"},
    {"width", TUG_KEY_NUMBERS, offsetof(settings, width), .required = true, .unit = "U",
     .help = "of a bin", .example = "0.1"},
    {"coupling", TUG_KEY_NUMBERS, offsetof(settings, coupling), "auto", .word = "auto", .unit = "U",
     .help = "the spring's thermal stretch; auto is the width"},
    {"oscillation", TUG_KEY_INTEGER, offsetof(settings, oscillation), "100", .least = 10,
     .help = "steps in a period of the extended variable on its spring"},
    {"damping", TUG_KEY_INTEGER, offsetof(settings, damping), "500", .least = 1,
     .help = "steps in which friction slows the extended variable by a factor e"},
    {"seed", TUG_KEY_INTEGER, offsetof(settings, seed), "1", .help = "of its random forces"},
    {"pace", TUG_KEY_INTEGER, TUG_ADAPTIVE_AT(pace), "10", .least = 1,
     .help = "steps between samples"},
    {"ramp", TUG_KEY_INTEGER, offsetof(settings, ramp), "200", .least = 1,
     .help = "steps in a bin until its whole force is applied"},
    TUG_ADAPTIVE_KEYS,
    {0}};
// clang-format on

static double bins_along(const tug_history_axis *axis) {
  return round((axis->upper - axis->lower) / axis->width);
}

/* An arc may pass through the end of the period, as a wall's may. */
static tug_status set_bounds(tug_history_axis *axis, double lower, double upper, tug_error *error) {
  if (axis->period && isnan(lower) && isnan(upper)) {
    lower = -axis->period / 2;
    upper = axis->period / 2;
  }
  if (isnan(lower + upper))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give both 'lower' and 'upper' for %s", axis->name);
  upper += upper < lower ? axis->period : 0;
  if (upper <= lower)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'lower' is not below 'upper' for %s", axis->name);
  if (axis->period && upper - lower > axis->period)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'lower' and 'upper' are more than the period of %s apart, which is %g",
                    axis->name, axis->period);
  axis->lower = lower;
  axis->upper = upper;
  if (bins_along(axis) < 2)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a width of %g gives %s fewer than 2 bins", axis->width,
                    axis->name);
  axis->width = (upper - lower) / bins_along(axis);
  return TUG_OK;
}

static tug_status check_range(const tug_history_axis *axis, tug_variable_traits traits,
                              tug_error *error) {
  bool low = traits.nonnegative && axis->lower < 0;
  if (low || (traits.most && axis->upper > traits.most))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the grid goes %s %g, which %s never does",
                    low ? "below" : "above", low ? 0 : traits.most, axis->name);
  return TUG_OK;
}

static tug_status read_settings(const settings *s, tug_history_header *header, size_t *bin_count,
                                tug_error *error) {
  double lower[TUG_ADAPTIVE_AXES], upper[TUG_ADAPTIVE_AXES], width[TUG_ADAPTIVE_AXES],
      coupling[TUG_ADAPTIVE_AXES], bins = 1;
  TUG_TRY(tug_adaptive_make_header(&s->adaptive, TUG_ABF, header, error));
  int count = (int)header->axis_count;
  TUG_TRY(tug_bias_spread(tug_key_named(keys, "lower"), &s->lower, count, lower, error));
  TUG_TRY(tug_bias_spread(tug_key_named(keys, "upper"), &s->upper, count, upper, error));
  TUG_TRY(tug_adaptive_widths(tug_key_named(keys, "width"), &s->adaptive, width, error));
  TUG_TRY(tug_adaptive_widths(tug_key_named(keys, "coupling"), &s->adaptive, coupling, error));
  for (int v = 0; v < count; v++) {
    tug_history_axis *axis = &header->axes[v];
    axis->width = width[v];
    axis->coupling = isnan(coupling[v]) ? width[v] : coupling[v];
    TUG_TRY(set_bounds(axis, lower[v], upper[v], error));
    TUG_TRY(check_range(axis, tug_bias_traits(&s->adaptive.bias, v), error));
    bins *= bins_along(axis);
  }
  if (!(bins <= MOST_BINS))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the grid would have %.3g bins, and it may have %d",
                    bins, MOST_BINS);
  *bin_count = (size_t)bins;
  return TUG_OK;
}

static tug_status validate(const void *given, tug_error *error) {
  return read_settings(given, &(tug_history_header){0}, &(size_t){0}, error);
}

/* That of a state's extended variables, or NULL if they are outside the grid. */
static double *bin_of(const abf *self, const tug_record *state) {
  const tug_history_header *header = &self->adaptive.header;
  size_t bin = 0;
  for (uint32_t a = 0; a < header->axis_count; a++) {
    const tug_history_axis *axis = &header->axes[a];
    double position = state->values[TUG_EXTENDED_OF(header, a)], count = bins_along(axis);
    if (!(position >= axis->lower && position <= axis->upper))
      return NULL;
    bin = bin * (size_t)count + (size_t)fmin((position - axis->lower) / axis->width, count - 1);
  }
  return self->bins + bin * (1 + header->axis_count);
}

static double samples_for_whole_force(const abf *self) {
  const settings *s = (const settings *)self->adaptive.settings;
  return ceil((double)s->ramp / (double)s->adaptive.pace);
}

static void clear(tug_adaptive *adaptive) {
  abf *self = (abf *)adaptive;
  if (self->visited)
    memset(self->bins, 0, sizeof(double) * self->bin_count * (1 + adaptive->header.axis_count));
  self->visited = self->full = 0;
}

static tug_status add(tug_adaptive *adaptive, const tug_record *sample, tug_error *error) {
  (void)error;
  abf *self = (abf *)adaptive;
  const tug_history_header *header = &adaptive->header;
  double *bin = bin_of(self, sample);
  if (!bin)
    return TUG_OK;
  self->visited += ++bin[0] == 1;
  self->full += bin[0] == samples_for_whole_force(self);
  for (uint32_t a = 0; a < header->axis_count; a++)
    bin[1 + a] += tug_spring_constant(header, a) *
                  tug_wrap_value(sample->values[a] - sample->values[TUG_EXTENDED_OF(header, a)],
                                 header->axes[a].period);
  return TUG_OK;
}

static tug_status create(tug_driver *bias, const tug_run *run, tug_error *error) {
  const settings *s = (const settings *)bias->settings;
  tug_adaptive model = {.clear = clear, .add = add};
  size_t bin_count;
  TUG_TRY(read_settings(s, &model.header, &bin_count, error));
  TUG_TRY(tug_adaptive_create(bias, &model, sizeof(abf), run, error));
  abf *self = bias->own;
  self->dynamics = (tug_extended_dynamics){&self->adaptive.header, (double)s->oscillation,
                                           .damping = (double)s->damping};
  self->bin_count = bin_count;
  self->bins = calloc(bin_count * (1 + model.header.axis_count), sizeof(double));
  return self->bins ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status start(tug_driver *bias, const tug_run *run, tug_error *error) {
  abf *self = bias->own;
  const abf_kept *kept = bias->learned;
  TUG_TRY(tug_adaptive_start(bias, run, error));
  if (self->adaptive.history.open)
    TUG_TRY(tug_recent_open(&self->recent, bias->state_path, &self->adaptive.history, error));
  return kept->has_state ? tug_recent_write(&self->recent, &kept->state, error) : TUG_OK;
}

/* From the files: the state at the step before, or else this step's own sample. */
static bool recall(const abf *self, int64_t step, tug_record *state) {
  const tug_record *next = &self->adaptive.next_in_history;
  if (tug_recent_read(&self->recent, step - 1, state))
    return true;
  *state = *next;
  return self->adaptive.has_next_in_history && next->step == step && !next->imported;
}

/* The state from which this evaluation follows, if there is one. */
static bool find_last_state(abf *self, const tug_evaluation *evaluation, tug_record *state) {
  const tug_driver *bias = self->adaptive.bias;
  int64_t step = evaluation->step;
  *state = ((const abf_kept *)bias->learned)->state;
  if (!tug_is_restart(evaluation))
    return evaluation->stepped || (bias->kept->begun && recall(self, step, state));
  state->step = step - 1;
  if (!bias->arrival.continues || !bias->arrival.restored)
    return bias->arrival.continues;
  bool found = recall(self, step, state);
  if (!found && step != bias->kept->first_step)
    tug_note("%s: its files do not have the extended variables of step %" PRId64
             ", so they start at rest, where the variables are",
             bias->client->label, step);
  return found;
}

static tug_record advance(abf *self, const tug_record *state, int64_t step) {
  const tug_adaptive *adaptive = &self->adaptive;
  const double *bin = bin_of(self, state);
  double forces[TUG_ADAPTIVE_AXES] = {0}, whole = samples_for_whole_force(self);
  /* The force rises from 0 to its whole over the second half of the ramp. */
  for (uint32_t a = 0; bin && 2 * bin[0] > whole && a < adaptive->header.axis_count; a++)
    forces[a] = -fmin(2 * bin[0] / whole - 1, 1) * bin[1 + a] / bin[0];
  self->dynamics.seed = (uint64_t)((const settings *)adaptive->settings)->seed ^
                        (uint64_t)(adaptive->walkers.folder ? adaptive->kept->name.number : 0)
                            << 32;
  return tug_extended_advance(&self->dynamics, state, forces, step);
}

static tug_status prepare(tug_driver *bias, const tug_evaluation *evaluation, tug_error *error) {
  abf *self = bias->own;
  TUG_TRY(tug_adaptive_prepare(bias, evaluation, error));
  double values[TUG_ADAPTIVE_AXES] = {0};
  for (int v = 0; v < bias->count; v++)
    values[v] = bias->variables.outputs[v]->value;
  tug_record last;
  bool follows = find_last_state(self, evaluation, &last) &&
                 tug_extended_reaches(&self->dynamics, &last, evaluation->step);
  self->now = follows ? advance(self, &last, evaluation->step)
                      : tug_extended_place(&self->adaptive.header, evaluation->step, values);
  memcpy(self->now.values, values, sizeof(double) * (size_t)bias->count);
  self->placed = !follows;
  if (!follows && evaluation->kind == TUG_NEXT && !self->warned)
    tug_note("warning: %s: steps %" PRId64 " and %" PRId64
             " are more than a tenth of 'oscillation' "
             "apart; at such steps it exerts no force, and takes no sample",
             bias->client->label, evaluation->last_step, evaluation->step);
  self->warned |= !follows && evaluation->kind == TUG_NEXT;
  return bias->arrival.begins && self->recent.open ? tug_history_truncate(&self->recent, 0, error)
                                                   : TUG_OK;
}

/* The table's target is the extended variable. */
static double potential(const tug_bias_input *inputs, int count, tug_bias_term *terms) {
  const abf *self = inputs->own;
  const tug_history_header *header = &self->adaptive.header;
  double energy = 0;
  for (uint32_t v = 0; v < (uint32_t)count; v++) {
    double q = inputs[v].value, extended = self->now.values[TUG_EXTENDED_OF(header, v)];
    double stretch = tug_wrap_value(q - extended, inputs[v].period);
    double slope = tug_spring_constant(header, v) * stretch;
    terms[v] = (tug_bias_term){slope, q, tug_wrap_value(extended, inputs[v].period), -slope,
                               .memory = (double)self->adaptive.felt};
    energy += slope * stretch / 2;
  }
  return energy;
}

static void learn(tug_driver *bias, int64_t step) {
  abf *self = bias->own;
  abf_kept *kept = bias->learned;
  kept->state = self->now;
  kept->has_state = true;
  if (!self->placed && tug_adaptive_is_due(&self->adaptive, step))
    tug_adaptive_record(&self->adaptive, &self->now);
}

static tug_status save(tug_driver *bias, tug_error *error) {
  abf *self = bias->own;
  TUG_TRY(tug_recent_write(&self->recent, &((const abf_kept *)bias->learned)->state, error));
  return tug_adaptive_save(bias, error);
}

static void describe(const tug_driver *bias, tug_report *report) {
  const abf *self = bias->own;
  tug_adaptive_describe(&self->adaptive, "samples", report);
  tug_report_integer(report, "bins", (int64_t)self->bin_count);
  tug_report_integer(report, "bins_visited", self->visited);
  tug_report_integer(report, "bins_full", self->full);
}

static void destroy(tug_driver *bias) {
  abf *self = bias->own;
  self->visited = 0; /* the bins are freed, and need no clearing */
  tug_adaptive_destroy(bias);
  tug_history_close(&self->recent);
  free(self->bins);
}

static const tug_bias_learning learning = {sizeof(abf_kept), start,  prepare, learn, save,
                                           describe,         destroy};

const tug_bias_type tug_abf_bias = {
    TUG_BIAS_CLIENT("abf", "an adaptive biasing force, on 1 to 3 variables", keys, settings),
    .potential = potential, .validate = validate, .create = create, .learning = &learning};

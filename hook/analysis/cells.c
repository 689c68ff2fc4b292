#include "hook/analysis/cells.h"

#include "hook/base/log.h"
#include "hook/molecule/model/array.h"

enum { MOST_BINS = 1 << 16, MOST_CELLS_IN_BIN = 1 << 15 };

/* Cells across the narrowest window's standard deviation, by the number of axes. Pooling shifts a
 * free energy by about kT / 12 over the square of this. */
static const double FINENESS[] = {0, 64, 8};

/* The greatest of 1, 2 and 5 times a power of ten that is not above `most`. */
static double round_width(double most) {
  double power = pow(10, floor(log10(most))), ratio = most / power;
  return power * (ratio >= 5 ? 5 : ratio >= 2 ? 2 : 1);
}

static void cover_period(tug_profile_axis *axis, double *count, bool chosen) {
  double period = axis->variable.period;
  *count = fmax(1, round(period / axis->spacing));
  if (chosen && fabs(*count * axis->spacing - period) > 1e-6 * period)
    tug_note("the bins of %s are %g wide, to divide its period", axis->variable.name,
             period / *count);
  axis->spacing = period / *count;
  axis->first = -floor((*count - 1) / 2) * axis->spacing;
}

static void cover_samples(const tug_windows *windows, int a, tug_profile_axis *axis,
                          double *count) {
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const tug_window *window = windows->items; window < windows->items + windows->count;
       window++)
    for (const double *value = window->values[a]; value < window->values[a] + window->count;
         value++) {
      low = *value < low ? *value : low;
      high = *value > high ? *value : high;
    }
  axis->first = round(low / axis->spacing) * axis->spacing;
  *count = round(high / axis->spacing) - round(low / axis->spacing) + 1;
}

/* Gives in `parts` the number of cells across a bin. */
static tug_status choose_axes(const tug_windows *windows, const double *bin, tug_profile *profile,
                              uint64_t *parts, tug_error *error) {
  double bins = 1, kt = TUG_GAS_CONSTANT * profile->temperature;
  profile->axis_count = windows->axis_count;
  for (int a = 0; a < windows->axis_count; a++) {
    double narrowest = HUGE_VAL, usual = 0, count;
    for (const tug_window *window = windows->items; window < windows->items + windows->count;
         window++) {
      double spread = sqrt(window->summary[a].variance);
      narrowest = fmin(narrowest, fmin(spread, sqrt(kt / window->k[a])));
      usual += spread / (double)windows->count;
    }
    tug_profile_axis *axis = &profile->axes[a];
    axis->variable = windows->variables[a];
    axis->spacing = bin[a] ? bin[a] : round_width(0.75 * windows->axis_count * usual);
    if (axis->variable.period > 0)
      cover_period(axis, &count, bin[a] > 0);
    else
      cover_samples(windows, a, axis, &count);
    bins *= count;
    if (!(bins <= MOST_BINS))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "bins of %g in %s make more than %d in all; give a wider --bin",
                      axis->spacing, axis->variable.name, MOST_BINS);
    axis->count = (size_t)count;
    parts[a] = (uint64_t)fmax(1, ceil(FINENESS[windows->axis_count] * axis->spacing / narrowest));
    if (FINENESS[windows->axis_count] * axis->spacing / narrowest > MOST_CELLS_IN_BIN)
      return TUG_FAIL(
          error, TUG_ERROR_INPUT,
          "bins of %g in %s are too wide for a window of width %g; give a narrower --bin",
          axis->spacing, axis->variable.name, narrowest);
  }
  return TUG_OK;
}

/* Open addressing, at most half full. A slot holds a cell's index plus 1, or 0. */
typedef struct cell_index {
  uint32_t *slots;
  int bits;
} cell_index;

static uint32_t *slot_of(const cell_index *index, const tug_cells *cells, uint64_t key) {
  size_t at = key * 0x9e3779b97f4a7c15u >> (64 - index->bits),
         mask = ((size_t)1 << index->bits) - 1;
  while (index->slots[at] && cells->items[index->slots[at] - 1].key != key)
    at = (at + 1) & mask;
  return &index->slots[at];
}

static tug_status make_room(cell_index *index, tug_cells *cells, tug_error *error) {
  TUG_TRY(
      tug_reserve(&cells->items, &cells->capacity, cells->count + 1, sizeof *cells->items, error));
  if (index->slots && 2 * cells->count < (size_t)1 << index->bits)
    return TUG_OK;
  free(index->slots);
  index->slots = calloc((size_t)1 << ++index->bits, sizeof *index->slots);
  if (!index->slots)
    return TUG_NO_MEMORY(error);
  for (size_t c = 0; c < cells->count; c++)
    *slot_of(index, cells, cells->items[c].key) = (uint32_t)c + 1;
  return TUG_OK;
}

/* A cell that holds just this sample. */
static tug_cell_of_samples locate(const tug_profile *profile, const uint64_t *parts,
                                  const tug_window *window, size_t sample) {
  tug_cell_of_samples cell = {.count = 1};
  for (int a = 0; a < profile->axis_count; a++) {
    const tug_profile_axis *axis = &profile->axes[a];
    double value = window->values[a][sample], edge = axis->first - axis->spacing / 2;
    if (axis->variable.period > 0)
      value -= axis->variable.period * floor((value - edge) / axis->variable.period);
    double place = (value - edge) / axis->spacing * (double)parts[a];
    uint64_t last = axis->count * parts[a] - 1, part = place > 0 ? (uint64_t)place : 0;
    part = part < last ? part : last;
    cell.mean[a] = value;
    cell.key = cell.key << 32 | part;
    cell.point = cell.point * axis->count + part / parts[a];
  }
  return cell;
}

static tug_status pool(const tug_windows *windows, const tug_profile *profile,
                       const uint64_t *parts, cell_index *index, tug_cells *cells,
                       tug_error *error) {
  uint32_t *next = cells->of_sample;
  for (const tug_window *window = windows->items; window < windows->items + windows->count;
       window++)
    for (size_t i = 0; i < window->count; i++) {
      TUG_TRY(make_room(index, cells, error));
      tug_cell_of_samples lone = locate(profile, parts, window, i);
      uint32_t *slot = slot_of(index, cells, lone.key);
      if (*slot) {
        tug_cell_of_samples *cell = &cells->items[*slot - 1];
        cell->count++;
        for (int a = 0; a < TUG_WINDOW_AXES; a++)
          cell->mean[a] += (lone.mean[a] - cell->mean[a]) / (double)cell->count;
      } else {
        cells->items[cells->count++] = lone;
        *slot = (uint32_t)cells->count;
      }
      *next++ = *slot - 1;
    }
  return TUG_OK;
}

tug_status tug_cells_create(const tug_windows *windows, const double *bin, tug_profile *profile,
                            tug_cells *cells, tug_error *error) {
  uint64_t parts[TUG_WINDOW_AXES] = {1, 1};
  TUG_TRY(choose_axes(windows, bin, profile, parts, error));
  size_t samples = 0;
  for (size_t w = 0; w < windows->count; w++)
    samples += windows->items[w].count;
  if (!samples || samples > INT32_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the windows have %zu rows, and may have %d", samples,
                    INT32_MAX);
  cells->of_sample = calloc(samples, sizeof *cells->of_sample);
  if (!cells->of_sample)
    return TUG_NO_MEMORY(error);
  cell_index index = {.bits = 10};
  tug_status status = pool(windows, profile, parts, &index, cells, error);
  free(index.slots);
  return status;
}

void tug_cells_destroy(tug_cells *cells) {
  free(cells->items);
  free(cells->of_sample);
}

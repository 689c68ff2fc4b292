/* One sort serves both sets of a search: the atoms that ask are the binner's locals, and the atoms
 * that they look for are its ghosts. */
#include "hook/molecule/model/neighbours.h"

#include "hook/base/error.h"
#include "kernels/common/cell.h"

#include <mdtug/binning.h>

#include <stdlib.h>
#include <string.h>

struct tug_neighbours {
  int32_t atom_count;
  tug_binner *binner;
  tug_grid grid;
  const tug_bins *bins;
  int32_t *listed, *ids; /* atoms as given to the binner, and in its order */
  double (*points)[3];   /* in the binner's order, each moved into its bin */
};

tug_status tug_neighbours_create(int32_t atom_count, tug_neighbours **search, tug_error *error) {
  tug_neighbours *made = calloc(1, sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  made->atom_count = atom_count;
  made->listed = calloc((size_t)atom_count + 1, sizeof *made->listed);
  made->ids = calloc((size_t)atom_count + 1, sizeof *made->ids);
  made->points = calloc((size_t)atom_count + 1, sizeof *made->points);
  tug_status status = made->listed && made->ids && made->points
                          ? tug_binner_create(TUG_HOST, NULL, &made->binner, error)
                          : TUG_NO_MEMORY(error);
  if (status != TUG_OK) {
    tug_neighbours_destroy(made);
    return status;
  }
  *search = made;
  return TUG_OK;
}

void tug_neighbours_destroy(tug_neighbours *search) {
  if (!search)
    return;
  tug_binner_destroy(search->binner);
  free(search->listed);
  free(search->ids);
  free(search->points);
  free(search);
}

/* The bounding box of the points, leaving out far outliers. They would stretch the bins until a
 * single one held all the other points. */
static void bound(const tug_neighbours *search, int32_t count, double low[3], double high[3]) {
  enum { SAMPLES = 127, STRAYS = 3 };
  for (int c = 0; c < 3; c++) {
    double sorted[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
      double value = search->points[(int64_t)i * count / SAMPLES][c];
      int at = i;
      for (; at > 0 && sorted[at - 1] > value; at--)
        sorted[at] = sorted[at - 1];
      sorted[at] = value;
    }
    low[c] = sorted[STRAYS];
    high[c] = sorted[SAMPLES - 1 - STRAYS];
    double least = 2 * low[c] - high[c], most = 2 * high[c] - low[c];
    for (int32_t i = 0; i < count; i++) {
      double value = search->points[i][c];
      low[c] = value < low[c] && value >= least ? value : low[c];
      high[c] = value > high[c] && value <= most ? value : high[c];
    }
  }
}

/* Bins divide a periodic axis evenly, so a droplet in a large cell would lie in just a few. An axis
 * that has an empty slab as wide as the cutoff is cut open there: no pair crosses the slab, and the
 * bins then cover only the points. `cuts` gets the slab's place, as a fraction of the axis. */
static void cut_open(const tug_neighbours *search, int32_t count, const tug_cell *cell,
                     double cutoff, double open[9], double cuts[3]) {
  enum { SLABS = 4096 };
  for (size_t k = 0; k < 3; k++) {
    const double *axis = cell->reciprocal[k];
    double share = cutoff * sqrt(tug_dot(axis, axis));
    int slabs = share > 0 ? (int)fmin(1 / share, SLABS) : 0, filled = 0;
    bool used[SLABS] = {0};
    for (int32_t i = 0; i < count && filled < slabs; i++) {
      double fraction = tug_dot(axis, search->points[i]);
      bool *slab = &used[(int)fmin((fraction - floor(fraction)) * slabs, slabs - 1)];
      filled += !*slab;
      *slab = true;
    }
    int longest = 0;
    for (int i = 0, length = 0; i < 2 * slabs; i++) {
      length = used[i % slabs] ? 0 : length + 1;
      if (length > longest) {
        longest = length;
        cuts[k] = (i + 1 - length / 2.0) / slabs;
      }
    }
    if (longest > 1) /* one slab to spare, against rounding */
      memset(open + 3 * k, 0, sizeof(double[3]));
    else
      cuts[k] = NAN;
  }
}

static void load_point(const double *x, const tug_cell *cell, const double cuts[3], double to[3]) {
  memcpy(to, x, sizeof(double[3]));
  for (int k = 0; k < 3; k++)
    for (int c = 0; c < 3 && !isnan(cuts[k]); c++)
      to[c] -= floor(tug_dot(cell->reciprocal[k], x) - cuts[k]) * cell->vector[k][c];
}

/* Sorts the first `count` listed atoms, of which the last `ghosts` are looked for. */
static tug_status sort(tug_neighbours *search, const double *positions, const double cell[9],
                       double cutoff, int32_t count, int32_t ghosts, tug_error *error) {
  for (int32_t i = 0; i < count; i++) {
    const double *x = positions + 3 * (size_t)search->listed[i];
    if (!isfinite(tug_dot(x, x)))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the position of atom %d is not finite",
                      search->listed[i]);
    memcpy(search->points[i], x, sizeof *search->points);
  }
  double low[3], high[3], *first = search->points[0], open[9], cuts[3] = {NAN, NAN, NAN};
  tug_cell periodic = {0};
  if (cell && tug_cell_make(cell, &periodic)) {
    cut_open(search, count, &periodic, cutoff, memcpy(open, cell, sizeof open), cuts);
    cell = open;
  }
  for (int32_t i = 0; i < count && !isnan(fmax(fmax(cuts[0], cuts[1]), cuts[2])); i++)
    load_point(positions + 3 * (size_t)search->listed[i], &periodic, cuts, search->points[i]);
  bound(search, count, low, high);
  TUG_TRY(tug_grid_make(cell, low, high, cutoff, count / 4 + 1, &search->grid, error));
  tug_points points = {.size = sizeof points,
                       .axis = {first, first + 1, first + 2},
                       .count = count,
                       .ghost_count = ghosts,
                       .stride = sizeof *search->points};
  TUG_TRY(tug_binner_sort(search->binner, &search->grid, &points, &search->bins, error));
  for (int32_t i = 0; i < count; i++) {
    search->ids[i] = search->listed[search->bins->order[i]];
    load_point(positions + 3 * (size_t)search->ids[i], &periodic, cuts, search->points[i]);
    if (cell)
      tug_grid_wrap(&search->grid, search->bins->bin[i], search->points[i]);
  }
  return TUG_OK;
}

static double squared_distance(const double a[3], const double b[3], const double shift[3]) {
  const double d[3] = {a[0] - shift[0] - b[0], a[1] - shift[1] - b[1], a[2] - shift[2] - b[2]};
  return tug_dot(d, d);
}

/* Marks the locals of `bin` that are near a ghost of `other`, and returns how many. The ghosts' box
 * spares most atoms the search, which matters where a large cutoff fills the bins. */
static int32_t spread_from(const tug_neighbours *search, int32_t bin, int32_t other,
                           const double shift[3], double limit, uint8_t *marks) {
  const tug_bins *bins = search->bins;
  int32_t end = bins->start[other + 1], first = end - bins->ghosts[other], marked = 0;
  double low[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL}, high[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (int32_t j = first; j < end; j++)
    for (int c = 0; c < 3; c++) {
      double value = search->points[j][c];
      low[c] = value < low[c] ? value : low[c];
      high[c] = value > high[c] ? value : high[c];
    }
  for (int32_t i = bins->start[bin]; i < bins->start[bin] + bins->locals[bin]; i++) {
    if (marks[search->ids[i]])
      continue;
    double nearest[3];
    for (int c = 0; c < 3; c++) {
      double value = search->points[i][c] - shift[c];
      nearest[c] = value < low[c] ? low[c] : value > high[c] ? high[c] : value;
    }
    if (squared_distance(search->points[i], nearest, shift) >= limit)
      continue;
    int32_t j = first;
    while (j < end && squared_distance(search->points[i], search->points[j], shift) >= limit)
      j++;
    marks[search->ids[i]] = j < end;
    marked += j < end;
  }
  return marked;
}

tug_status tug_neighbours_spread(tug_neighbours *search, const double *positions,
                                 const double cell[9], double cutoff, uint8_t *marks,
                                 tug_error *error) {
  int32_t count = search->atom_count, locals = 0, ghosts = 0;
  for (int32_t i = 0; i < count; i++)
    search->listed[marks[i] ? count - ++ghosts : locals++] = i;
  if (locals == 0 || ghosts == 0 || cutoff <= 0)
    return TUG_OK;
  /* In a cell with three vectors, no point is farther than this from another's nearest image. */
  double farthest = 0;
  for (size_t k = 0; k < 3; k++) {
    double length = cell ? sqrt(tug_dot(cell + 3 * k, cell + 3 * k)) : 0;
    farthest += length > 0 ? length / 2 : HUGE_VAL;
  }
  cutoff = fmin(cutoff, farthest);
  TUG_TRY(sort(search, positions, cell, cutoff, count, ghosts, error));
  const tug_grid *grid = &search->grid;
  for (int32_t bin = 0; bin < grid->bin_count; bin++) {
    int32_t left = search->bins->locals[bin];
    /* The list of neighbouring bins has the bin itself in its middle. The search starts there,
     * since a near atom is likeliest in it. */
    for (int32_t i = 0, step = grid->neighbour_count / 2; i < grid->neighbour_count && left; i++) {
      double shift[3];
      int32_t other = tug_grid_neighbour(grid, bin, step, shift);
      if (other >= 0 && search->bins->ghosts[other])
        left -= spread_from(search, bin, other, shift, cutoff * cutoff, marks);
      step = step + 1 < grid->neighbour_count ? step + 1 : 0;
    }
  }
  return TUG_OK;
}

tug_status tug_neighbours_pairs(tug_neighbours *search, const double *positions,
                                const double cell[9], double cutoff, const uint8_t *marks,
                                tug_pair_visitor *visit, void *context, tug_error *error) {
  int32_t count = 0;
  for (int32_t i = 0; i < search->atom_count; i++)
    if (marks[i])
      search->listed[count++] = i;
  if (count < 2)
    return TUG_OK;
  TUG_TRY(sort(search, positions, cell, cutoff, count, 0, error));
  const int32_t *start = search->bins->start, *ids = search->ids;
  /* The list of neighbouring bins is symmetric about its middle, so half of it meets every pair of
   * bins once. */
  int32_t middle = search->grid.neighbour_count / 2;
  for (int32_t bin = 0; bin < search->grid.bin_count; bin++)
    for (int32_t step = 0; step <= middle && start[bin] < start[bin + 1]; step++) {
      double shift[3];
      int32_t other = tug_grid_neighbour(&search->grid, bin, step, shift);
      for (int32_t i = start[bin]; i < start[bin + 1] && other >= 0; i++)
        for (int32_t j = step == middle ? i + 1 : start[other]; j < start[other + 1]; j++) {
          double squared = squared_distance(search->points[i], search->points[j], shift);
          if (squared < cutoff * cutoff && i != j)
            TUG_TRY(visit(context, ids[i] < ids[j] ? ids[i] : ids[j],
                          ids[i] < ids[j] ? ids[j] : ids[i], squared, error));
        }
    }
  return TUG_OK;
}

/* The windows' samples, pooled in cells so much narrower than any window that a cell's samples can
 * stand at their mean. MBAR then costs the same for a million rows as for a thousand. */
#ifndef TUG_ANALYSIS_CELLS_H
#define TUG_ANALYSIS_CELLS_H

#include "hook/analysis/windows.h"

typedef struct tug_cell_of_samples {
  double mean[TUG_WINDOW_AXES];
  uint64_t key;
  size_t count;
  size_t point; /* of the profile; its bin holds the whole cell */
} tug_cell_of_samples;

typedef struct tug_cells {
  tug_cell_of_samples *items; /* none is empty */
  size_t count, capacity;
  uint32_t *of_sample; /* the cell of each sample, window after window */
} tug_cells;

/* Sets the profile's axes to cover the samples, and pools them. `bin` is the request's. */
tug_status tug_cells_create(const tug_windows *windows, const double *bin, tug_profile *profile,
                            tug_cells *cells, tug_error *error);
void tug_cells_destroy(tug_cells *cells);

#endif

/* A sum of hills, as a cubic B-spline on a grid. Reading it costs the same for any number of hills,
 * and its slope is that of its value exactly. Along a variable with no period the grid grows to
 * hold each hill, and the sum is 0 beyond it. */
#ifndef TUG_ADAPTIVE_HILL_GRID_H
#define TUG_ADAPTIVE_HILL_GRID_H

#include "hook/adaptive/history.h"

enum { TUG_MOST_HILL_POINTS = 1 << 24, TUG_POINTS_PER_SIGMA = 4 };

/* Point i of an axis is at i * spacing. The box has those from `first` up to `end`. */
typedef struct tug_point_box {
  int64_t first[TUG_ADAPTIVE_AXES], end[TUG_ADAPTIVE_AXES];
} tug_point_box;

/* It always has three axes, of which the variables' are the last. The others have one point. */
typedef struct tug_hill_grid {
  int first_axis;
  double sigma[TUG_ADAPTIVE_AXES], spacing[TUG_ADAPTIVE_AXES];
  int64_t around[TUG_ADAPTIVE_AXES]; /* the points in a period; 0 if there is none */
  tug_point_box reached, stored;     /* by hills; and in memory, which has some to spare */
  double *coefficients;              /* NULL until the first hill; the last axis runs fastest */
} tug_hill_grid;

/* Fails if even one hill would need too many points. It allocates nothing. */
tug_status tug_hill_grid_make(const tug_history_header *header, tug_hill_grid *grid,
                              tug_error *error);
/* Drops all hills, and frees the memory. */
void tug_hill_grid_clear(tug_hill_grid *grid);

int64_t tug_hill_grid_points(const tug_hill_grid *grid);

/* Whether a hill there would keep the grid within its limit. One that would not is not added. */
bool tug_hill_grid_fits(const tug_hill_grid *grid, const double *center);
tug_status tug_hill_grid_add(tug_hill_grid *grid, const double *center, double height,
                             tug_error *error);

/* The sum at `point`. `slopes` gets one number for each variable. */
double tug_hill_grid_read(const tug_hill_grid *grid, const double *point, double *slopes);

#endif

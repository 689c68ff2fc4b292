/* Finds the parts of the cell list that may lie within the cutoff of a point. */
#ifndef ENGINE_NEIGHBOURS_H
#define ENGINE_NEIGHBOURS_H

#include "arrays.h"

/* Bins that follow each other along x hold adjacent places in the cell list. */
typedef struct span {
  int32_t first, end;
  double seen[3]; /* the point's image that is near these atoms */
} span;

/* Bins are at least half the cutoff wide, so its sphere meets at most 6 by 6 rows, and the faces of
 * the box cut a row into at most 3 spans. */
enum { MOST_SPANS = 6 * 6 * 3 };

/* Bins are numbered on past the faces of the box. This brings one back, and the point with it. */
FORMULA int fold_bin(const world *w, int bin, double x, double *seen) {
  int side = w->cells.grid.bins[0], image = (bin >= side) - (bin < 0);
  *seen = x - image * w->box;
  return bin - image * side;
}

/* How far x lies outside a bin, along one axis. */
FORMULA double gap_to_bin(double x, int bin, double width) {
  double gap = fabs(x - (bin + 0.5) * width) - width / 2;
  return (gap + fabs(gap)) / 2;
}

/* Returns the number of spans. */
FORMULA int find_spans(const world *w, const double point[3], span spans[MOST_SPANS]) {
  int side = w->cells.grid.bins[0], count = 0;
  double width = w->box / side, per_angstrom = side / w->box, x[3];
  for (int c = 0; c < 3; c++) {
    x[c] = point[c] - w->box * floor(point[c] / w->box);
    if (!(x[c] > -1 && x[c] < w->box + 1))
      return 0; /* the run has blown up, which the binner or the constraints report */
  }
  span next;
  for (int k = (int)floor((x[2] - CUTOFF) * per_angstrom); k * width < x[2] + CUTOFF; k++) {
    int layer = fold_bin(w, k, x[2], &next.seen[2]);
    double gap_z = gap_to_bin(x[2], k, width);
    for (int j = (int)floor((x[1] - CUTOFF) * per_angstrom); j * width < x[1] + CUTOFF; j++) {
      int row = (layer * side + fold_bin(w, j, x[1], &next.seen[1])) * side;
      double gap_y = gap_to_bin(x[1], j, width);
      double room = CUTOFF * CUTOFF - gap_y * gap_y - gap_z * gap_z;
      if (room <= 0)
        continue;
      int i = (int)floor((x[0] - sqrt(room)) * per_angstrom);
      for (int last = (int)floor((x[0] + sqrt(room)) * per_angstrom), bins; i <= last; i += bins) {
        int first = fold_bin(w, i, x[0], &next.seen[0]);
        bins = last - i < side - first ? last - i + 1 : side - first;
        next.first = w->cells.bins.start[row + first];
        next.end = w->cells.bins.start[row + first + bins];
        spans[count++] = next;
      }
    }
  }
  return count;
}

#endif

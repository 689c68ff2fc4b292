/* One frame of a trajectory, as it is read and written. */
#ifndef TUG_MOLECULE_FORMATS_FRAME_H
#define TUG_MOLECULE_FORMATS_FRAME_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Arrays are planar: component c of atom j is at j + c * atom_count. */
typedef struct tug_frame {
  int32_t atom_count;
  float *xyz;                 /* A */
  float *velocities, *forces; /* A/ps and kcal/mol/A, or NULL */
  double cell[9];
  int64_t step;
  double time; /* ps */
} tug_frame;

/* Where a frame is in its file, and when it is. This is known before the frame is decoded. */
typedef struct tug_frame_place {
  int64_t number; /* from 0 */
  int64_t step;
  double time;
  int64_t offset, bytes; /* 0 for a format whose frames do not simply follow each other */
  int32_t needed;        /* if not 0, a reader may leave the atoms after this many as they were */
} tug_frame_place;

/* Planar positions as structures and selections take them: x, y and z of each atom in turn. */
static inline void tug_planar_to_points(const float *planar, size_t count, double *points) {
  for (size_t j = 0; j < count; j++)
    for (size_t c = 0; c < 3; c++)
      points[3 * j + c] = planar[j + c * count];
}

static inline bool tug_has_cell(const double cell[9]) {
  bool any = false;
  for (int i = 0; i < 9; i++)
    any |= cell[i] != 0;
  return any;
}

/* A time that was stored as a float, as the decimal that it stood for: 0.1, not 0.10000000149. */
static inline double tug_decimal_time(double stored) {
  double scale = pow(10, 6 - floor(log10(fabs(stored)))), decimal = round(stored * scale) / scale;
  return (float)decimal == stored ? decimal : stored;
}

#endif

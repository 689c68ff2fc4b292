// The nearest image in a skewed cell, sought in single precision. The search in doubles takes a GPU
// longer than reading the atom does. This one gives the same images or, near a tie, says that it is
// not sure.
#ifndef TUG_KERNELS_PBC_NEAREST_CUH
#define TUG_KERNELS_PBC_NEAREST_CUH

#include "kernels/common/lattice.h"

#include <algorithm>
#include <cfloat>

struct tug_quick_lattice {
  // d is beyond the face if vector . d exceeds half_square.
  struct alignas(16) face {
    float vector[3], half_square, images[3];
  };
  static constexpr int MOST_STEPS = 4, INDEX_MASK = 7;
  static_assert(TUG_FACE_PAIRS <= INDEX_MASK + 1);

  float vector[3][3], reciprocal[3][3];
  face faces[TUG_FACE_PAIRS];
  float reach2; // of the vectors for which the rounding errors are bounded
  float margin; // that bound, on how far a vector is beyond a face

  explicit tug_quick_lattice(const tug_lattice &lattice) {
    double longest2 = 0, skew = 0;
    for (int k = 0; k < 3; k++) {
      const double *edge = lattice.cell.vector[k], *row = lattice.cell.reciprocal[k];
      std::copy_n(edge, 3, vector[k]);
      std::copy_n(row, 3, reciprocal[k]);
      skew += sqrt(tug_dot(edge, edge) * tug_dot(row, row));
    }
    for (int k = 0; k < TUG_FACE_PAIRS; k++) {
      const tug_neighbor &neighbor = lattice.neighbors[k];
      const double square = tug_dot(neighbor.vector, neighbor.vector);
      std::copy_n(neighbor.vector, 3, faces[k].vector);
      std::copy_n(neighbor.images, 3, faces[k].images);
      faces[k].half_square = square > 0 ? (float)(square / 2) : FLT_MAX;
      longest2 = std::max(longest2, square);
    }
    // No term below is longer than `skew` times the reach, and fewer than 16 roundings, each by
    // 2^-24 of a term, lead to a face's product.
    const double cells = 8;
    reach2 = (float)(cells * cells * longest2);
    margin = (float)(0x1p-20 * skew * cells * longest2);
  }

  // `by_index` is a copy of `faces` that the lanes can each read a different one of.
  __device__ bool find(const face *by_index, const double exact[3], double n[3]) const {
    float d[3] = {(float)exact[0], (float)exact[1], (float)exact[2]}, images[3];
    const bool in_reach = dot(d, d) < reach2;
    const float rounder = 0x1.8p23F;
    for (int k = 0; k < 3; k++)
      images[k] = rounder - (rounder + dot(reciprocal[k], d));
    for (int k = 0; k < 3; k++)
      add(images[k], vector[k], d);
    float beyond = furthest(d);
    for (int step = 0; step < MOST_STEPS && beyond > 0; step++) {
      const face crossed = by_index[__float_as_int(beyond) & INDEX_MASK];
      const float back = copysignf(1, -dot(crossed.vector, d));
      add(back, crossed.vector, d);
      add(back, crossed.images, images);
      beyond = furthest(d);
    }
    for (int k = 0; k < 3; k++)
      n[k] = images[k];
    return in_reach && beyond < -margin;
  }

private:
  __device__ static float dot(const float a[3], const float b[3]) {
    return fmaf(a[2], b[2], fmaf(a[1], b[1], a[0] * b[0]));
  }

  __device__ static void add(float times, const float a[3], float sum[3]) {
    for (int c = 0; c < 3; c++)
      sum[c] = fmaf(times, a[c], sum[c]);
  }

  // How far d is beyond any face, with that face's index in the last bits.
  __device__ float furthest(const float d[3]) const {
    float most = -HUGE_VALF;
#pragma unroll
    for (int k = 0; k < TUG_FACE_PAIRS; k++) {
      const float beyond = fabsf(dot(faces[k].vector, d)) - faces[k].half_square;
      most = fmaxf(most, __int_as_float((__float_as_int(beyond) & ~INDEX_MASK) | k));
    }
    return most;
  }
};

#endif

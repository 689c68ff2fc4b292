// The nearest image in a skewed cell, sought in single precision, since the search in doubles takes
// a GPU longer than reading the atom does. It rounds the fractions, and then steps through the face
// that the vector is furthest beyond. That is enough in the cells that engines use. Where it is
// not, or near a tie, it says that it is not sure, so it never gives other images than the doubles
// do.
#ifndef TUG_KERNELS_PBC_NEAREST_CUH
#define TUG_KERNELS_PBC_NEAREST_CUH

#include "kernels/common/lattice.h"

#include <cfloat>

struct tug_quick_lattice {
  // Neighbour k is made of the reduced basis vectors that the bits of k + 1 name. So a vector's
  // products with the three of them give those with all seven.
  static constexpr int FACES = TUG_FACE_PAIRS, INDEX_MASK = 7;
  __host__ __device__ static constexpr int basis_face(int i) {
    return (1 << i) - 1;
  }

  struct alignas(16) step {
    float signs[3], products[3], images[3]; // of the neighbour: in and with the basis, in the cell
  };

  float reciprocal[3][3];
  float cell_products[3][3]; // [j][i]: of cell vector j with basis vector i
  step steps[INDEX_MASK + 1];
  float limit[FACES]; // a vector is surely within a face if its product is less
  float reach;        // the most fractions for which that holds

  explicit tug_quick_lattice(const tug_lattice &lattice) : steps(), reach(8) {
    const tug_neighbor *neighbors = lattice.neighbors;
    double span = 0, skew = 0, longest2 = 0;
    for (int j = 0; j < 3; j++) {
      const double *edge = lattice.cell.vector[j], *row = lattice.cell.reciprocal[j];
      span += sqrt(tug_dot(edge, edge));
      skew += sqrt(tug_dot(edge, edge) * tug_dot(row, row));
      longest2 += tug_dot(neighbors[basis_face(j)].vector, neighbors[basis_face(j)].vector);
      for (int i = 0; i < 3; i++) {
        reciprocal[j][i] = (float)row[i];
        cell_products[j][i] = (float)tug_dot(edge, neighbors[basis_face(i)].vector);
      }
    }
    // A fraction is off by five roundings of 2^-24, of terms that the reach and the skew bound.
    const double margin = 0x1p-21 * reach * span * skew * sqrt(3 * longest2);
    for (int k = 0; k < FACES; k++) {
      const double *vector = neighbors[k].vector;
      limit[k] = (float)(tug_dot(vector, vector) / 2 - margin);
      double facing = 0; // of the pair, the one whose first sign is positive is kept
      for (int i = 0; i < 3; i++) {
        const double *own = neighbors[basis_face(i)].vector;
        double normal[3];
        tug_cross(neighbors[basis_face((i + 1) % 3)].vector,
                  neighbors[basis_face((i + 2) % 3)].vector, normal);
        steps[k].signs[i] = (float)tug_round(tug_dot(normal, vector) / tug_dot(normal, own));
        facing = facing != 0 ? facing : steps[k].signs[i];
      }
      for (int i = 0; i < 3; i++) {
        steps[k].signs[i] *= (float)facing;
        steps[k].products[i] = (float)(facing * tug_dot(vector, neighbors[basis_face(i)].vector));
        steps[k].images[i] = (float)(facing * neighbors[k].images[i]);
      }
    }
  }

  // Whether all three axes are periodic, and the faces are made up as `product` takes them to be.
  bool serves() const {
    for (int k = 0; k < FACES; k++)
      for (int i = 0; i < 3; i++)
        if (fabsf(steps[k].signs[i]) != (float)((k + 1) >> i & 1))
          return false;
    return true;
  }

  // `by_index` is a copy of `steps` of which the lanes can each read a different one.
  __device__ bool find(const step *by_index, const double exact[3], double n[3]) const {
    const float d[3] = {(float)exact[0], (float)exact[1], (float)exact[2]}, rounder = 0x1.8p23F;
    float images[3], products[3] = {0, 0, 0}, furthest = -FLT_MAX;
    bool sure = true;
#pragma unroll
    for (int j = 0; j < 3; j++) {
      const float fraction = dot(reciprocal[j], d);
      sure &= fabsf(fraction) < reach;
      images[j] = rounder - (rounder + fraction);
      add(fraction + images[j], cell_products[j], products);
    }
#pragma unroll
    for (int k = 0; k < FACES; k++) { // The last bits carry the index through the maximum.
      const int beyond = __float_as_int(fabsf(product(k, products)) - limit[k]);
      furthest = fmaxf(furthest, __int_as_float((beyond & ~INDEX_MASK) | k));
    }
    const step &crossed = by_index[__float_as_int(furthest) & INDEX_MASK];
    const float back = furthest > 0 ? copysignf(1, -dot(crossed.signs, products)) : 0;
    add(back, crossed.products, products);
    add(back, crossed.images, images);
#pragma unroll
    for (int k = 0; k < FACES; k++)
      sure &= fabsf(product(k, products)) < limit[k];
    for (int j = 0; j < 3; j++)
      n[j] = images[j];
    return sure;
  }

private:
  __device__ static float dot(const float a[3], const float b[3]) {
    return fmaf(a[2], b[2], fmaf(a[1], b[1], a[0] * b[0]));
  }

  __device__ static void add(float times, const float a[3], float sum[3]) {
    for (int c = 0; c < 3; c++)
      sum[c] = fmaf(times, a[c], sum[c]);
  }

  // The product with neighbour k, from those with the basis.
  __device__ float product(int k, const float products[3]) const {
    const int first = (k + 1) & 1 ? 0 : (k + 1) & 2 ? 1 : 2;
    float sum = products[first];
    for (int i = first + 1; i < 3; i++)
      if ((k + 1) >> i & 1)
        sum = fmaf(steps[k].signs[i], products[i], sum);
    return sum;
  }
};

#endif

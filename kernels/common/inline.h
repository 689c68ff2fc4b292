/* Headers in math/ are valid C11 and CUDA C++, so that each formula is written once. */
#ifndef TUG_KERNELS_COMMON_INLINE_H
#define TUG_KERNELS_COMMON_INLINE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define TUG_INLINE static inline __host__ __device__
#else
#define TUG_INLINE static inline
#endif
#define TUG_ALWAYS_INLINE TUG_INLINE __attribute__((always_inline))

TUG_INLINE double tug_dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

TUG_INLINE void tug_cross(const double a[3], const double b[3], double out[3]) {
  out[0] = a[1] * b[2] - a[2] * b[1];
  out[1] = a[2] * b[0] - a[0] * b[2];
  out[2] = a[0] * b[1] - a[1] * b[0];
}

#endif

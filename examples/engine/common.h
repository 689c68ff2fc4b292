/* What every file of the engine uses. Units are angstrom, ps, amu, kcal/mol and e. */
#ifndef ENGINE_COMMON_H
#define ENGINE_COMMON_H

#include <mdtug/base.h>

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

/* A function that is valid C11 and CUDA, so that both back ends run the same formula. */
#ifdef __CUDACC__
#define FORMULA static inline __host__ __device__
#else
#define FORMULA static inline __attribute__((always_inline))
#endif

#define BOLTZMANN 0.0019872043 /* kcal/mol/K */
#define COULOMB 332.06371      /* kcal/mol A/e^2 */
#define KCAL 418.4             /* one kcal/mol in amu A^2/ps^2 */
#define CUTOFF 9.0
#define TEMPERATURE 300.0

/* These two return from a function that has a `tug_error *error`. */
#define FAIL(status, ...)                                                                          \
  return snprintf(error->message, sizeof error->message, __VA_ARGS__), (status)
#define TRY(call)                                                                                  \
  do {                                                                                             \
    tug_status tried = (call);                                                                     \
    if (tried != TUG_OK)                                                                           \
      return tried;                                                                                \
  } while (0)

FORMULA double squared(const double v[3]) {
  return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

#endif

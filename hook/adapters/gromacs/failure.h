/* Reporting failures with the public headers alone. */
#ifndef TUG_ADAPTERS_GROMACS_FAILURE_H
#define TUG_ADAPTERS_GROMACS_FAILURE_H

#include <mdtug/base.h>

#include <stdio.h>

#define FAIL(error, status, ...)                                                                   \
  (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (status))
#define REFUSE(error, ...) FAIL(error, TUG_ERROR_INPUT, __VA_ARGS__)
#define NO_MEMORY(error) FAIL(error, TUG_ERROR_RUNTIME, "out of memory")

#define TRY(call)                                                                                  \
  do {                                                                                             \
    tug_status outcome = (call);                                                                   \
    if (outcome != TUG_OK)                                                                         \
      return outcome;                                                                              \
  } while (0)

#endif

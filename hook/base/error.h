/* Reporting failures. An error is described once, where it is diagnosed, and then passed up. */
#ifndef TUG_BASE_ERROR_H
#define TUG_BASE_ERROR_H

#include <mdtug/base.h>

#ifdef __cplusplus
extern "C" {
#endif

void tug_error_format(tug_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts "prefix: " before the message, to say where it applies. */
void tug_error_prefix(tug_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `return TUG_FAIL(error, TUG_ERROR_INPUT, "...", ...)`. A macro, so that analysers see the status.
 */
#define TUG_FAIL(error, status, ...) (tug_error_format(error, __VA_ARGS__), (status))
#define TUG_NO_MEMORY(error) TUG_FAIL(error, TUG_ERROR_RUNTIME, "out of memory")

#define TUG_TRY(call)                                                                              \
  do {                                                                                             \
    tug_status tried = (call);                                                                     \
    if (tried != TUG_OK)                                                                           \
      return tried;                                                                                \
  } while (0)

/* Copies a caller's struct that starts with its own size into ours. Members that the caller's
 * release lacks become zero. `least` is the struct's size in the first release that had it. */
tug_status tug_struct_adopt(void *ours, size_t size, size_t least, const void *theirs,
                            const char *name, tug_error *error);

/* The size of a struct up to and including `member`, for `least`. */
#define TUG_SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#ifdef __cplusplus
}
#endif
#endif

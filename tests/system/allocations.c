#include "tests/system/allocations.h"

#include <mdtug/base.h>

static _Atomic long count;

long allocation_count(void) {
  return count;
}

/* Sanitizers bring their own allocator. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void *glibc_malloc(size_t bytes) __asm__("__libc_malloc");
void *glibc_calloc(size_t items, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *memory, size_t bytes) __asm__("__libc_realloc");

TUG_API void *malloc(size_t bytes) {
  count++;
  return glibc_malloc(bytes);
}

TUG_API void *calloc(size_t items, size_t size) {
  count++;
  return glibc_calloc(items, size);
}

TUG_API void *realloc(void *memory, size_t bytes) {
  count++;
  return glibc_realloc(memory, bytes);
}
#endif

/* 64-bit FNV-1a, for identities. State files hold these values, so it must not change. */
#ifndef TUG_BASE_DIGEST_H
#define TUG_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#define TUG_DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t tug_digest(uint64_t digest, const void *data, size_t bytes) {
  /* The analyser cannot read a double's bytes, and takes them to be unset. */
  for (size_t i = 0; i < bytes; i++)
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
    digest = (digest ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
  return digest;
}

#endif

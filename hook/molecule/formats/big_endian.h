/* Big-endian numbers, as XDR and NetCDF hold them. */
#ifndef TUG_MOLECULE_FORMATS_BIG_ENDIAN_H
#define TUG_MOLECULE_FORMATS_BIG_ENDIAN_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t tug_be_word(const uint8_t *at) {
  uint32_t word;
  memcpy(&word, at, sizeof word);
  return be32toh(word);
}

static inline uint64_t tug_be_long(const uint8_t *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return be64toh(word);
}

/* A float or a double, by `bytes`. */
static inline double tug_be_real(const uint8_t *at, int bytes) {
  union {
    uint32_t word;
    float narrow;
    uint64_t bits;
    double wide;
  } value;
  if (bytes == 4) {
    value.word = tug_be_word(at);
    return value.narrow;
  }
  value.bits = tug_be_long(at);
  return value.wide;
}

/* Makes `count` vectors planar, times `scale`. */
static inline void tug_be_vectors(const uint8_t *at, int bytes, size_t count, double scale,
                                  float *planar, size_t plane) {
  for (size_t i = 0; i < count; i++)
    for (size_t c = 0; c < 3; c++, at += bytes)
      planar[i + c * plane] = (float)(scale * tug_be_real(at, bytes));
}

/* These two return the place after what they wrote. */
static inline uint8_t *tug_be_put_word(uint8_t *at, uint32_t word) {
  word = htobe32(word);
  return mempcpy(at, &word, sizeof word);
}

static inline uint8_t *tug_be_put_float(uint8_t *at, double value) {
  union {
    float narrow;
    uint32_t word;
  } bits = {(float)value};
  return tug_be_put_word(at, bits.word);
}

/* Reads on through memory. What would pass the end gives zeros and sets `failed`, so a parser need
 * look at that only where it loops or allocates. */
typedef struct tug_cursor {
  const uint8_t *at, *end;
  bool failed;
} tug_cursor;

/* Moves past `count` items, and returns the first, or NULL. */
static inline const uint8_t *tug_cursor_skip(tug_cursor *cursor, int64_t count, int64_t bytes) {
  const uint8_t *first = cursor->at;
  cursor->failed |= !first || count < 0 || (bytes > 0 && count > (cursor->end - first) / bytes);
  if (cursor->failed)
    return NULL;
  cursor->at += count * bytes;
  return first;
}

/* An integer of 1, 2, 4 or 8 bytes. The last two have a sign. */
static inline int64_t tug_cursor_integer(tug_cursor *cursor, int bytes) {
  const uint8_t *at = tug_cursor_skip(cursor, 1, bytes);
  return !at          ? 0
         : bytes == 1 ? at[0]
         : bytes == 2 ? at[0] << 8 | at[1]
         : bytes == 4 ? (int32_t)tug_be_word(at)
                      : (int64_t)tug_be_long(at);
}

static inline double tug_cursor_real(tug_cursor *cursor, int bytes) {
  const uint8_t *at = tug_cursor_skip(cursor, 1, bytes);
  return at ? tug_be_real(at, bytes) : 0;
}

/* A count of items that follow, each of `least_bytes` or more. It is 0, and a failure, if the rest
 * of the memory could not hold them. */
static inline int64_t tug_cursor_count(tug_cursor *cursor, int bytes, int64_t least_bytes) {
  int64_t count = tug_cursor_integer(cursor, bytes);
  cursor->failed |= count < 0 || count > (cursor->end - cursor->at) / least_bytes;
  return cursor->failed ? 0 : count;
}

#endif

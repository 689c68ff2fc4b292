#include "hook/molecule/formats/gromacs/xtc_packing.h"

#define HOT static inline __attribute__((always_inline))

/* Numbers of up to 52 bits are divided by multiplying, which is what makes decoding fast. */
enum { MOST_FAST_BITS = 52 };

/* A box in which points are numbered, with the reciprocals of its edges. */
typedef struct radix {
  uint32_t sizes[3];
  int bits;
  int whole_bits, last_bits; /* in the number's whole low bytes, and in its top one */
  uint64_t by_z, by_yz;      /* 2^64 / size, rounded down */
} radix;

static radix radix_of(uint32_t x, uint32_t y, uint32_t z, int bits) {
  int whole_bits = (bits - 1) / 8 * 8;
  return (radix){{x, y, z},         bits,           whole_bits,
                 bits - whole_bits, UINT64_MAX / z, UINT64_MAX / ((uint64_t)y * z)};
}

/* The 57 bits or more that start at bit `at`, at the top of a word. */
HOT uint64_t peek(const uint8_t *bits, uint64_t at) {
  return tug_be_long(bits + at / 8) << at % 8;
}

/* With the reciprocal rounded down, the product is the quotient or one less. */
HOT uint64_t divide(uint64_t number, uint64_t divisor, uint64_t reciprocal) {
  uint64_t quotient = (uint64_t)((tug_xtc_wide)number * reciprocal >> 64);
  return quotient + (number - quotient * divisor >= divisor);
}

static void take_wide_point(const uint8_t *bits, uint64_t at, const radix *box, uint32_t point[3]) {
  tug_xtc_wide number = 0;
  for (int done = 0; done < box->bits; done += 8)
    number |= (tug_xtc_wide)(peek(bits, at + (uint64_t)done) >>
                             (done < box->whole_bits ? 56 : 64 - box->last_bits))
              << done;
  for (int c = 2; c > 0; c--) {
    point[c] = (uint32_t)(number % box->sizes[c]);
    number /= box->sizes[c];
  }
  point[0] = (uint32_t)number;
}

HOT void take_point(const uint8_t *bits, uint64_t at, const radix *box, uint32_t point[3]) {
  if (__builtin_expect(box->bits > MOST_FAST_BITS, 0)) {
    uint32_t wide[3];
    take_wide_point(bits, at, box, wide);
    point[0] = wide[0], point[1] = wide[1], point[2] = wide[2];
    return;
  }
  uint64_t word = peek(bits, at), y = box->sizes[1], z = box->sizes[2];
  uint64_t number = (__builtin_bswap64(word) & ((UINT64_C(1) << box->whole_bits) - 1)) |
                    word << box->whole_bits >> (64 - box->last_bits) << box->whole_bits;
  uint64_t rows = divide(number, z, box->by_z), planes = divide(number, y * z, box->by_yz);
  point[0] = (uint32_t)planes;
  point[1] = (uint32_t)(rows - planes * y);
  point[2] = (uint32_t)(number - rows * z);
}

typedef struct target {
  float *x, *y, *z;
  uint32_t low[3], sizes[3];
  double scale;
} target;

/* Returns whether the point is outside the frame's box, which only damage brings about. */
HOT bool store(const target *to, int32_t id, const uint32_t point[3]) {
  to->x[id] = (float)(to->scale * (int32_t)(point[0] + to->low[0]));
  to->y[id] = (float)(to->scale * (int32_t)(point[1] + to->low[1]));
  to->z[id] = (float)(to->scale * (int32_t)(point[2] + to->low[2]));
  return (point[0] >= to->sizes[0]) | (point[1] >= to->sizes[1]) | (point[2] >= to->sizes[2]);
}

bool tug_xtc_unpack(const tug_xtc_packing *packing, const uint8_t *bits, int32_t count,
                    int32_t needed, double scale, float *xyz) {
  const tug_xtc_box box = tug_xtc_box_of(packing);
  const uint32_t *sizes = box.sizes;
  if (!sizes[0] || !sizes[1] || !sizes[2])
    return false;
  const radix whole = radix_of(sizes[0], sizes[1], sizes[2], box.bits);
  const target to = {
      xyz,
      xyz + count,
      xyz + 2 * (size_t)count,
      {(uint32_t)packing->low[0], (uint32_t)packing->low[1], (uint32_t)packing->low[2]},
      {sizes[0], sizes[1], sizes[2]},
      scale};
  radix cubes[TUG_XTC_LAST_LEVEL + 1];
  for (int k = TUG_XTC_FIRST_LEVEL; k <= TUG_XTC_LAST_LEVEL; k++)
    cubes[k] = radix_of(TUG_XTC_EDGES[k], TUG_XTC_EDGES[k], TUG_XTC_EDGES[k], k);
  uint64_t at = 0, end = 8 * (uint64_t)packing->bytes;
  int level = packing->level, near = 0;
  bool outside = false;
  int32_t id = 0;
  while (id < needed) {
    uint32_t first[3], point[3];
    if (box.bits)
      take_point(bits, at, &whole, first);
    for (int c = 0; !box.bits && c < 3; at += (uint64_t)box.axis_bits[c++])
      first[c] = (uint32_t)(peek(bits, at) >> (64 - box.axis_bits[c]));
    at += (uint64_t)box.bits;
    int code = (int)(peek(bits, at) >> 58), change = code & 32 ? (code & 31) % 3 - 1 : 0;
    near = code & 32 ? (code & 31) / 3 : near;
    at += code & 32 ? 6 : 1;
    if (level < TUG_XTC_FIRST_LEVEL || level > TUG_XTC_LAST_LEVEL || near >= count - id ||
        at + (uint64_t)near * (uint64_t)level > end)
      return false;
    outside |= store(&to, id + (near > 0), first);
    const radix *cube = &cubes[level];
    for (int k = 0; k < near; k++, at += (uint64_t)level) {
      take_point(bits, at, cube, point);
      for (int c = 0; c < 3; c++)
        first[c] += point[c] - cube->sizes[0] / 2;
      outside |= store(&to, id + k + (k > 0), first);
    }
    id += 1 + near;
    level += change;
  }
  /* Damage that shifts the stream shows in its length, unless the rest is not read. */
  return !outside && (id < count || end - at < 32);
}

/* The format leaves the levels and the groups to the writer. This one picks, for each block of
 * atoms, the level at which they would take the fewest bits, and moves towards it group by group.
 */
#include "hook/molecule/formats/gromacs/xtc_packing.h"

#include <stdlib.h>

#define HOT static inline __attribute__((always_inline))

/* Other programs' readers were written for groups of up to 8 near atoms, and levels up to 56 need
 * no number wider than a word. */
enum { BLOCK = 192, SAMPLE = 48, MOST_NEAR = 8, TOP_LEVEL = 56, TABLED = 1024 };

typedef struct stream {
  uint8_t *at;
  uint64_t pending; /* bits that fill no byte yet, at the top */
  int pending_count;
} stream;

/* For 1 to 56 bits. */
HOT void put(stream *to, uint64_t value, int bits) {
  to->pending_count += bits;
  to->pending |= value << (64 - to->pending_count);
  uint64_t word = htobe64(to->pending);
  memcpy(to->at, &word, sizeof word);
  to->at += to->pending_count >> 3;
  to->pending <<= to->pending_count & 56;
  to->pending_count &= 7;
}

HOT void put_number(stream *to, uint64_t number, int bits) {
  int whole = (bits - 1) & 56, last = bits - whole;
  uint64_t low_bytes = __builtin_bswap64(number) >> 8 >> (56 - whole);
  put(to, low_bytes << last | number >> whole, bits);
}

HOT void put_first(stream *to, const tug_xtc_box *box, const int32_t low[3], const int32_t x[3]) {
  const uint64_t point[3] = {(uint32_t)(x[0] - low[0]), (uint32_t)(x[1] - low[1]),
                             (uint32_t)(x[2] - low[2])};
  uint64_t rows = point[0] * box->sizes[1] + point[1];
  if (box->bits > 56) {
    tug_xtc_wide number = (tug_xtc_wide)rows * box->sizes[2] + point[2];
    put_number(to, (uint32_t)number, 32);
    put_number(to, (uint64_t)(number >> 32), box->bits - 32);
  } else if (box->bits) {
    put_number(to, rows * box->sizes[2] + point[2], box->bits);
  } else {
    for (int c = 0; c < 3; c++)
      put(to, point[c], box->axis_bits[c]);
  }
}

HOT int32_t distance(const int32_t a[3], const int32_t b[3]) {
  int32_t x = abs(a[0] - b[0]), y = abs(a[1] - b[1]), z = abs(a[2] - b[2]);
  x = x > y ? x : y;
  return x > z ? x : z;
}

/* The lowest level, from `level` on, at which an atom is near; TOP_LEVEL + 1 if there is none. */
static int level_for(int32_t apart, int level) {
  while (level <= TOP_LEVEL && (uint32_t)apart >= TUG_XTC_EDGES[level] / 2)
    level++;
  return level;
}

/* An atom may be measured from either of the two before it, since a group's first two change
 * places. An atom that is not near costs its own bits, and often a new count for the groups. */
static int best_level(const int32_t (*points)[3], int32_t count, const uint8_t levels[TABLED],
                      int far_bits) {
  int tally[TOP_LEVEL + 2] = {0}, best = TUG_XTC_FIRST_LEVEL, least = INT32_MAX;
  for (int32_t i = 2; i < count; i++) {
    int32_t one = distance(points[i], points[i - 1]), two = distance(points[i], points[i - 2]);
    int32_t apart = one < two ? one : two;
    tally[apart < TABLED ? levels[apart] : level_for(apart, levels[TABLED - 1])]++;
  }
  for (int level = TUG_XTC_FIRST_LEVEL, near = 0; level <= TOP_LEVEL; level++) {
    near += tally[level];
    int bits = near * level + (count - 2 - near) * (far_bits + 16);
    best = bits < least ? level : best;
    least = bits < least ? bits : least;
  }
  return best;
}

void tug_xtc_pack(const int32_t (*points)[3], int32_t count, tug_xtc_packing *packing,
                  uint8_t *bits) {
  const tug_xtc_box box = tug_xtc_box_of(packing);
  const int32_t low[3] = {packing->low[0], packing->low[1], packing->low[2]};
  uint8_t levels[TABLED];
  for (int apart = 0, level = TUG_XTC_FIRST_LEVEL; apart < TABLED; apart++)
    levels[apart] = (uint8_t)(level = level_for(apart, level));
  int far_bits = box.bits ? box.bits : box.axis_bits[0] + box.axis_bits[1] + box.axis_bits[2];
  stream to = {bits, 0, 0};
  int level = 0, goal = 0, near_before = -1;
  for (int32_t id = 0, next_block = 0; id < count;) {
    if (id >= next_block) {
      goal = best_level(points + id, count - id < SAMPLE ? count - id : SAMPLE, levels, far_bits);
      level = id ? level : (packing->level = goal);
      next_block = id + BLOCK;
    }
    const int32_t(*group)[3] = points + id;
    int32_t edge = (int32_t)TUG_XTC_EDGES[level], half = edge / 2;
    int near = 0, most = count - id - 1 < MOST_NEAR ? count - id - 1 : MOST_NEAR;
    while (near < most && distance(group[near + 1], group[near > 1 ? near : 0]) < half)
      near++;
    int change = (goal > level) - (goal < level);
    put_first(&to, &box, low, group[near > 0]);
    bool news = near != near_before || change;
    put(&to, news ? (uint64_t)(32 + 3 * near + change + 1) : 0, news ? 6 : 1);
    for (int k = 0; k < near; k++) {
      const int32_t *x = group[k + (k > 0)], *from = group[k > 1 ? k : 1 - k];
      int64_t rows = (int64_t)(x[0] - from[0] + half) * edge + (x[1] - from[1] + half);
      put_number(&to, (uint64_t)(rows * edge + (x[2] - from[2] + half)), level);
    }
    id += 1 + near;
    level += change;
    near_before = near;
  }
  packing->bytes = to.at - bits + (to.pending_count > 0);
}

/* How XTC packs positions, once they are rounded to integers.
 *
 * The bits are a series of groups. A group starts with one atom, given within the frame's bounding
 * box. Then comes a bit that says whether five more follow, which hold 3 n + s + 1: from now on
 * each group has n near atoms, and after this group the level changes by s, from -1 to 1. A near
 * atom is given by its offset from the atom before it in the stream, within a cube whose edge the
 * level sets. The first near atom precedes the group's first atom in the frame, so that in water
 * the oxygen stands between its hydrogens.
 *
 * Three coordinates are one number of mixed radix, x the most significant. It is stored from its
 * low byte up, and bits fill each byte from the top. */
#ifndef TUG_MOLECULE_FORMATS_GROMACS_XTC_PACKING_H
#define TUG_MOLECULE_FORMATS_GROMACS_XTC_PACKING_H

#include "hook/molecule/formats/big_endian.h"

enum { TUG_XTC_FIRST_LEVEL = 9, TUG_XTC_LAST_LEVEL = 72 };

/* The cube's edge at each level: about 2^(level / 3), so that a near atom takes `level` bits. The
 * format fixes these, with their irregularities. */
static const uint32_t TUG_XTC_EDGES[TUG_XTC_LAST_LEVEL + 1] = {[TUG_XTC_FIRST_LEVEL] = 8,
                                                               10,
                                                               12,
                                                               16,
                                                               20,
                                                               25,
                                                               32,
                                                               40,
                                                               50,
                                                               64,
                                                               80,
                                                               101,
                                                               128,
                                                               161,
                                                               203,
                                                               256,
                                                               322,
                                                               406,
                                                               512,
                                                               645,
                                                               812,
                                                               1024,
                                                               1290,
                                                               1625,
                                                               2048,
                                                               2580,
                                                               3250,
                                                               4096,
                                                               5060,
                                                               6501,
                                                               8192,
                                                               10321,
                                                               13003,
                                                               16384,
                                                               20642,
                                                               26007,
                                                               32768,
                                                               41285,
                                                               52015,
                                                               65536,
                                                               82570,
                                                               104031,
                                                               131072,
                                                               165140,
                                                               208063,
                                                               262144,
                                                               330280,
                                                               416127,
                                                               524287,
                                                               660561,
                                                               832255,
                                                               1048576,
                                                               1321122,
                                                               1664510,
                                                               2097152,
                                                               2642245,
                                                               3329021,
                                                               4194304,
                                                               5284491,
                                                               6658042,
                                                               8388607,
                                                               10568983,
                                                               13316085,
                                                               16777216};

__extension__ typedef unsigned __int128 tug_xtc_wide;

/* What a frame's header says of its packing. */
typedef struct tug_xtc_packing {
  int32_t low[3], high[3];
  int level; /* at the first group */
  int64_t bytes;
} tug_xtc_packing;

/* How the first atom of a group is stored. */
typedef struct tug_xtc_box {
  uint32_t sizes[3];
  int bits; /* of the one number, or 0 if the box is so large that each axis has its own */
  int axis_bits[3];
} tug_xtc_box;

static inline int tug_xtc_bit_length(tug_xtc_wide value) {
  int bits = 0;
  for (; value; value >>= 1)
    bits++;
  return bits;
}

static inline tug_xtc_box tug_xtc_box_of(const tug_xtc_packing *packing) {
  tug_xtc_box box;
  tug_xtc_wide volume = 1;
  for (int c = 0; c < 3; c++) {
    box.sizes[c] = (uint32_t)packing->high[c] - (uint32_t)packing->low[c] + 1;
    box.axis_bits[c] = tug_xtc_bit_length(box.sizes[c]);
    volume *= box.sizes[c];
  }
  box.bits = (box.sizes[0] | box.sizes[1] | box.sizes[2]) >> 24 ? 0 : tug_xtc_bit_length(volume);
  return box;
}

/* Decodes at least the first `needed` of `count` atoms into planar floats, times `scale`. `bits`
 * has 96 bytes more than the packing says. False if they are damaged. */
bool tug_xtc_unpack(const tug_xtc_packing *packing, const uint8_t *bits, int32_t count,
                    int32_t needed, double scale, float *xyz);

/* No atom takes more bytes than this, and the last store needs 8 more. */
enum { TUG_XTC_MOST_ATOM_BYTES = 13 };

/* `packing` comes with its bounds, which span less than 2^31, and gets the rest. */
void tug_xtc_pack(const int32_t (*points)[3], int32_t count, tug_xtc_packing *packing,
                  uint8_t *bits);

#endif

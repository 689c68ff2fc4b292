/* TRR. A frame has a magic number, a version text, the sizes of ten blocks, the atom count, the
 * step, a count, the time and lambda. The blocks follow: three matrices, of which the first is the
 * cell, and then positions, velocities and forces. Reals are all floats or all doubles. */
#include "hook/base/error.h"
#include "hook/molecule/formats/gromacs/xdr_frames.h"

#include <stdlib.h>

enum { MAGIC = 1993 };
enum { SIZES = 6, CELL = 8, POSITIONS = 13, ATOMS = 16, STEP, TIME = 19 }; /* places of words */
static const char VERSION[] = "GMX_trn_file";
static const double UNITS[3] = {TUG_ANGSTROM_PER_NM, TUG_ANGSTROM_PER_NM, TUG_GROMACS_FORCE_UNIT};

static int64_t word(const uint8_t *bytes, ptrdiff_t place) {
  return tug_be_word(bytes + 4 * place);
}

static int real_bytes(const uint8_t *bytes) {
  bool wide = word(bytes, CELL) == 72;
  for (int i = POSITIONS; i < ATOMS; i++)
    wide |= word(bytes, i) == 24 * word(bytes, ATOMS);
  return wide ? 8 : 4;
}

static int64_t block_offset(const uint8_t *bytes, int block) {
  int64_t offset = 4 * TIME + 2 * real_bytes(bytes);
  for (int i = SIZES; i < block; i++)
    offset += word(bytes, i);
  return offset;
}

static bool parse(const uint8_t bytes[TUG_XDR_HEADER_BYTES], tug_xdr_header *header) {
  if (word(bytes, 0) != MAGIC || word(bytes, 1) != sizeof VERSION ||
      word(bytes, 2) != sizeof VERSION - 1)
    return false;
  *header = (tug_xdr_header){.bytes = block_offset(bytes, ATOMS),
                             .atom_count = (int32_t)word(bytes, ATOMS),
                             .step = (int32_t)word(bytes, STEP),
                             .time = tug_be_real(bytes + sizeof(int32_t[TIME]), real_bytes(bytes)),
                             .has_positions = word(bytes, POSITIONS),
                             .has_velocities = word(bytes, POSITIONS + 1),
                             .has_forces = word(bytes, POSITIONS + 2)};
  /* The blocks that are neither matrices nor vectors are obsolete, and empty. */
  bool sound = header->atom_count > 0 && header->bytes > block_offset(bytes, SIZES);
  for (int i = SIZES; i < ATOMS; i++) {
    int64_t reals = i >= POSITIONS ? 3 * word(bytes, ATOMS) : i >= CELL && i < CELL + 3 ? 9 : 0;
    sound &= word(bytes, i) == 0 || word(bytes, i) == reals * real_bytes(bytes);
  }
  return sound;
}

static tug_status decode(const uint8_t *bytes, const tug_frame_place *place, tug_frame *frame,
                         tug_error *error) {
  float **arrays[3] = {&frame->xyz, &frame->velocities, &frame->forces};
  for (int i = 0; i < 3; i++) {
    if (!word(bytes, POSITIONS + i))
      *arrays[i] = NULL;
    if (*arrays[i])
      tug_be_vectors(bytes + block_offset(bytes, POSITIONS + i), real_bytes(bytes),
                     (size_t)(place->needed ? place->needed : frame->atom_count), UNITS[i],
                     *arrays[i], (size_t)frame->atom_count);
  }
  memset(frame->cell, 0, sizeof frame->cell);
  return word(bytes, CELL) ? tug_xdr_cell(bytes + block_offset(bytes, CELL), real_bytes(bytes),
                                          frame->cell, error)
                           : TUG_OK;
}

static tug_status open_frames(const tug_input *input, void **state, tug_trajectory_info *info,
                              tug_error *error) {
  return tug_xdr_open(input, parse, state, info, error);
}

static tug_status read_frame(void *state, const tug_frame_place *place, tug_frame *frame,
                             tug_error *error) {
  return tug_xdr_read(state, decode, place, frame, error);
}

static void print_vectors(const tug_subset *subset, const tug_frame *frame, const float *planar,
                          const tug_upright *upright, double unit, FILE *to) {
  uint8_t chunk[12 << 10], *at = chunk;
  for (int32_t j = 0; j < subset->count; j++) {
    double x[3];
    tug_subset_vector(subset, frame, planar, upright, j, x);
    for (int c = 0; c < 3; c++)
      at = tug_be_put_float(at, x[c] * (1 / unit));
    if (at == chunk + sizeof chunk || j + 1 == subset->count) {
      fwrite(chunk, 1, (size_t)(at - chunk), to);
      at = chunk;
    }
  }
}

static tug_status print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                        tug_error *error) {
  (void)model;
  if (subset->count > INT32_MAX / 12)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a TRR holds at most %d atoms", INT32_MAX / 12);
  const float *arrays[3] = {frame->xyz, frame->velocities, frame->forces};
  const tug_upright upright = tug_cell_upright(frame->cell);
  uint32_t words[TIME] = {MAGIC,
                          sizeof VERSION,
                          sizeof VERSION - 1,
                          [CELL] = sizeof(float[9]),
                          [ATOMS] = (uint32_t)subset->count,
                          (uint32_t)frame->step};
  for (int i = 0; i < 3; i++)
    words[POSITIONS + i] = arrays[i] ? 12 * (uint32_t)subset->count : 0;
  uint8_t header[sizeof words + sizeof(float[2 + 9])], *at = header;
  for (int i = 0; i < TIME; i++)
    at = tug_be_put_word(at, words[i]);
  memcpy(header + sizeof(int32_t[3]), VERSION, sizeof VERSION - 1);
  tug_xdr_put_cell(tug_be_put_float(tug_be_put_float(at, frame->time), 0), &upright);
  fwrite(header, 1, sizeof header, to);
  for (int i = 0; i < 3; i++)
    if (arrays[i])
      print_vectors(subset, frame, arrays[i], &upright, UNITS[i], to);
  return TUG_OK;
}

static bool recognises(const tug_head *head) {
  return parse((const uint8_t *)head->text, &(tug_xdr_header){0});
}

static const tug_frame_reader frame_reader = {open_frames, tug_xdr_locate, read_frame, free};
const tug_format tug_trr_format = {"TRR",
                                   " trr ",
                                   recognises,
                                   NULL,
                                   &frame_reader,
                                   print,
                                   TUG_WRITES_VELOCITIES | TUG_WRITES_FORCES};

/* XTC. A frame has a magic number, the atom count, the step, the time, the cell, and the count
 * again. Up to nine atoms follow as floats. More are rounded and packed, after the precision, the
 * bounds, the first level and the length of the bits. */
#include "hook/base/error.h"
#include "hook/molecule/formats/gromacs/xdr_frames.h"
#include "hook/molecule/formats/gromacs/xtc_packing.h"

#include <stdlib.h>

/* From GROMACS 2023 on, a frame of more than MOST_ATOMS has the other magic number, and 64 bits for
 * its length. */
enum { MAGIC = 1995, LONG_MAGIC = 2023, MOST_ATOMS = 298261617, MOST_UNPACKED = 9 };
/* Offsets in bytes. */
enum { ATOMS = 4, STEP = 8, TIME = 12, CELL = 16, ATOMS_AGAIN = 52, PRECISION = 56 };
enum { LOW = 60, HIGH = 72, LEVEL = 84, LENGTH = 88, BITS = 92 };
static const double MOST_INTEGER = 1e9; /* so that two of them differ by less than 2^31 */

static int bits_offset(const uint8_t *bytes) {
  return tug_be_word(bytes) == LONG_MAGIC ? BITS + 4 : BITS;
}

static bool parse_packing(const uint8_t *bytes, tug_xtc_packing *packing) {
  bool sound = true;
  for (size_t c = 0; c < 3; c++) {
    packing->low[c] = (int32_t)tug_be_word(bytes + LOW + 4 * c);
    packing->high[c] = (int32_t)tug_be_word(bytes + HIGH + 4 * c);
    int64_t span = (int64_t)packing->high[c] - packing->low[c];
    sound &= span >= 0 && span < INT32_MAX;
  }
  packing->level = (int32_t)tug_be_word(bytes + LEVEL);
  packing->bytes = bits_offset(bytes) == BITS ? (int64_t)tug_be_word(bytes + LENGTH)
                                              : (int64_t)tug_be_long(bytes + LENGTH);
  double precision = tug_be_real(bytes + PRECISION, 4);
  /* An atom takes two bits at least, so the count cannot ask for memory out of all proportion. */
  return sound && packing->level >= TUG_XTC_FIRST_LEVEL && packing->level <= TUG_XTC_LAST_LEVEL &&
         packing->bytes > 0 && packing->bytes < INT64_C(1) << 40 &&
         tug_be_word(bytes + ATOMS) <= 4 * packing->bytes && precision > 1e-9 && precision < 1e15;
}

static bool parse(const uint8_t bytes[TUG_XDR_HEADER_BYTES], tug_xdr_header *header) {
  int32_t atoms = (int32_t)tug_be_word(bytes + ATOMS);
  if ((tug_be_word(bytes) != MAGIC && tug_be_word(bytes) != LONG_MAGIC) || atoms < 1 ||
      tug_be_word(bytes + ATOMS_AGAIN) != (uint32_t)atoms)
    return false;
  *header = (tug_xdr_header){.bytes = PRECISION + 12 * (int64_t)atoms,
                             .atom_count = atoms,
                             .step = (int32_t)tug_be_word(bytes + STEP),
                             .time = tug_be_real(bytes + TIME, 4),
                             .has_positions = true};
  tug_xtc_packing packing;
  if (atoms <= MOST_UNPACKED)
    return true;
  if (!parse_packing(bytes, &packing))
    return false;
  header->bytes = bits_offset(bytes) + (packing.bytes + 3) / 4 * 4;
  header->decimals = (int)ceil(log10(tug_be_real(bytes + PRECISION, 4)) - 1e-4);
  return true;
}

static tug_status decode(const uint8_t *bytes, const tug_frame_place *place, tug_frame *frame,
                         tug_error *error) {
  int32_t count = frame->atom_count;
  tug_xtc_packing packing;
  if (count <= MOST_UNPACKED)
    tug_be_vectors(bytes + PRECISION, 4, (size_t)count, TUG_ANGSTROM_PER_NM, frame->xyz,
                   (size_t)count);
  else if (!parse_packing(bytes, &packing) ||
           !tug_xtc_unpack(&packing, bytes + bits_offset(bytes), count,
                           place->needed ? place->needed : count,
                           TUG_ANGSTROM_PER_NM / tug_be_real(bytes + PRECISION, 4), frame->xyz))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "its packed positions are damaged");
  return tug_xdr_cell(bytes + CELL, 4, frame->cell, error);
}

static tug_status open_frames(const tug_input *input, void **state, tug_trajectory_info *info,
                              tug_error *error) {
  return tug_xdr_open(input, parse, state, info, error);
}

static tug_status read_frame(void *state, const tug_frame_place *place, tug_frame *frame,
                             tug_error *error) {
  return tug_xdr_read(state, decode, place, frame, error);
}

static tug_status round_points(const tug_subset *subset, const tug_frame *frame,
                               const tug_upright *upright, double precision, int32_t (*points)[3],
                               tug_xtc_packing *packing, tug_error *error) {
  double scale = precision / TUG_ANGSTROM_PER_NM;
  int32_t low[3] = {INT32_MAX, INT32_MAX, INT32_MAX}, high[3] = {INT32_MIN, INT32_MIN, INT32_MIN};
  for (int32_t j = 0; j < subset->count; j++) {
    double x[3];
    tug_subset_vector(subset, frame, frame->xyz, upright, j, x);
    for (int c = 0; c < 3; c++) {
      double scaled = x[c] * scale;
      if (!(fabs(scaled) < MOST_INTEGER))
        return TUG_FAIL(error, TUG_ERROR_INPUT,
                        "atom %d is at %g A, but this XTC holds only finite positions within %g A: "
                        "write a TRR or a DCD",
                        tug_subset_id(subset, j), x[c], MOST_INTEGER / scale);
      int32_t point = points[j][c] = (int32_t)(scaled + copysign(0.5, scaled));
      low[c] = point < low[c] ? point : low[c];
      high[c] = point > high[c] ? point : high[c];
    }
  }
  memcpy(packing->low, low, sizeof low);
  memcpy(packing->high, high, sizeof high);
  return TUG_OK;
}

/* Writes what follows the second atom count, and moves `*at` past it. */
static tug_status pack(const tug_subset *subset, const tug_frame *frame, const tug_upright *upright,
                       uint8_t **at, tug_error *error) {
  double precision = pow(10, subset->decimals ? subset->decimals : 3);
  int32_t(*points)[3] = malloc(sizeof *points * (size_t)subset->count);
  tug_xtc_packing packing = {0};
  tug_status status = points
                          ? round_points(subset, frame, upright, precision, points, &packing, error)
                          : TUG_NO_MEMORY(error);
  if (status == TUG_OK)
    tug_xtc_pack((const int32_t(*)[3])points, subset->count, &packing, *at + BITS - PRECISION);
  free(points);
  TUG_TRY(status);
  *at = tug_be_put_float(*at, precision);
  for (int i = 0; i < 6; i++)
    *at = tug_be_put_word(*at, (uint32_t)(i < 3 ? packing.low : packing.high)[i % 3]);
  *at = tug_be_put_word(tug_be_put_word(*at, (uint32_t)packing.level), (uint32_t)packing.bytes);
  memset(*at + packing.bytes, 0, 3);
  *at += (packing.bytes + 3) / 4 * 4;
  return TUG_OK;
}

static tug_status print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                        tug_error *error) {
  (void)model;
  uint32_t count = (uint32_t)subset->count;
  if (count > MOST_ATOMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "mdtug writes an XTC of at most %d atoms", MOST_ATOMS);
  uint8_t *bytes = malloc(BITS + TUG_XTC_MOST_ATOM_BYTES * (size_t)count + 8);
  if (!bytes)
    return TUG_NO_MEMORY(error);
  const tug_upright upright = tug_cell_upright(frame->cell);
  uint8_t *at = tug_be_put_word(tug_be_put_word(bytes, MAGIC), count);
  at = tug_be_put_float(tug_be_put_word(at, (uint32_t)frame->step), frame->time);
  at = tug_be_put_word(tug_xdr_put_cell(at, &upright), count);
  for (int32_t j = 0; count <= MOST_UNPACKED && j < subset->count; j++) {
    double x[3];
    tug_subset_vector(subset, frame, frame->xyz, &upright, j, x);
    for (int c = 0; c < 3; c++)
      at = tug_be_put_float(at, x[c] / TUG_ANGSTROM_PER_NM);
  }
  tug_status status = count > MOST_UNPACKED ? pack(subset, frame, &upright, &at, error) : TUG_OK;
  if (status == TUG_OK)
    fwrite(bytes, 1, (size_t)(at - bytes), to);
  free(bytes);
  return status;
}

static bool recognises(const tug_head *head) {
  return parse((const uint8_t *)head->text, &(tug_xdr_header){0});
}

static const tug_frame_reader frame_reader = {open_frames, tug_xdr_locate, read_frame, free};
const tug_format tug_xtc_format = {"XTC", " xtc ", recognises, NULL, &frame_reader, print, 0};

/* NAMD's binary coordinates: the number of atoms, and then x, y and z of each as doubles, in the
 * byte order of the machine that wrote them. There is no cell. */
#include "hook/base/error.h"
#include "hook/molecule/formats/big_endian.h"
#include "hook/molecule/formats/formats.h"

#include <stdlib.h>

static bool fits(uint32_t count, int64_t bytes) {
  return count > 0 && count <= INT32_MAX && bytes == 4 + 24 * (int64_t)count;
}

/* 0 if the file's size agrees with its first word in neither byte order. */
static int32_t count_atoms(const uint8_t *first, int64_t bytes, bool *big_endian) {
  uint32_t big = tug_be_word(first), little = __builtin_bswap32(big);
  *big_endian = !fits(little, bytes);
  return (int32_t)(!*big_endian ? little : fits(big, bytes) ? big : 0);
}

static tug_status open_frame(const tug_input *input, void **state, tug_trajectory_info *info,
                             tug_error *error) {
  uint8_t *data;
  tug_status status = tug_input_load(input, 0, input->bytes, 4, &data, error);
  *state = data;
  TUG_TRY(status);
  bool big_endian;
  info->atom_count = count_atoms(data, input->bytes, &big_endian);
  info->frame_count = 1;
  if (!info->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "neither a PDB nor NAMD's binary coordinates, or else truncated: its size does "
                    "not fit its number of atoms");
  for (uint8_t *at = data + 4; !big_endian && at < data + input->bytes; at += 8) {
    uint64_t bits = htole64(tug_be_long(at));
    memcpy(at, &bits, sizeof bits);
  }
  return TUG_OK;
}

static tug_status read_frame(void *state, const tug_frame_place *place, tug_frame *frame,
                             tug_error *error) {
  (void)place, (void)error;
  size_t count = (size_t)frame->atom_count;
  tug_be_vectors((const uint8_t *)state + 4, 8, count, 1, frame->xyz, count);
  memset(frame->cell, 0, sizeof frame->cell);
  return TUG_OK;
}

static tug_status print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                        tug_error *error) {
  (void)model, (void)error;
  fwrite(&subset->count, sizeof subset->count, 1, to);
  for (int32_t j = 0; j < subset->count; j++) {
    double x[3];
    tug_subset_vector(subset, frame, frame->xyz, &(tug_upright){0}, j, x);
    fwrite(x, sizeof x, 1, to);
  }
  return TUG_OK;
}

/* NAMD's velocities have the same layout, and only their name tells them apart. */
static bool recognises(const tug_head *head) {
  return !strcasestr(basename(head->input->path), ".vel") &&
         count_atoms((const uint8_t *)head->text, head->input->bytes, &(bool){0});
}

static const tug_frame_reader frame_reader = {open_frame, NULL, read_frame, free};
const tug_format tug_coor_format = {"NAMD coor",   " coor ", recognises,         NULL,
                                    &frame_reader, print,    TUG_WRITES_ANY_CELL};

#include "hook/molecule/formats/gromacs/xdr_frames.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "kernels/common/cell.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum finding { WHOLE, NOTHING, TORN, DAMAGED } finding;

typedef struct xdr_reader {
  const tug_input *input;
  tug_xdr_parser *parse;
  int32_t atom_count;
  tug_frame_place last; /* the frame that was found last; its number is -1 before the first */
} xdr_reader;

static const tug_frame_place BEFORE_FIRST = {.number = -1};

/* The file keeps only the low 32 bits of a step, which a long run outgrows. */
static int64_t widen_step(const tug_frame_place *before, const tug_xdr_header *header) {
  if (before->number >= 0)
    return before->step + (int32_t)((uint32_t)header->step - (uint32_t)before->step);
  return header->time > 0 ? (int64_t)(uint32_t)header->step : header->step;
}

/* Moves on to the next frame that has positions, if there is a whole one. */
static tug_status walk(xdr_reader *reader, tug_xdr_header *header, finding *found,
                       tug_error *error) {
  const tug_frame_place before = reader->last;
  for (int64_t offset = before.offset + before.bytes;; offset += header->bytes) {
    uint8_t bytes[TUG_XDR_HEADER_BYTES] = {0};
    int64_t left = reader->input->bytes - offset;
    bool cut = left < TUG_XDR_HEADER_BYTES;
    TUG_TRY(tug_input_read(reader->input, bytes, cut ? (size_t)left : sizeof bytes, offset, error));
    bool sound = reader->parse(bytes, header) &&
                 (!reader->atom_count || header->atom_count == reader->atom_count);
    *found = !left                  ? NOTHING
             : !sound               ? (cut && offset ? TORN : DAMAGED)
             : header->bytes > left ? TORN
                                    : WHOLE;
    if (*found != WHOLE)
      return TUG_OK;
    if (header->has_positions) {
      reader->atom_count = header->atom_count;
      reader->last = (tug_frame_place){before.number + 1,
                                       widen_step(&before, header),
                                       tug_decimal_time(header->time),
                                       offset,
                                       header->bytes,
                                       0};
      return TUG_OK;
    }
  }
}

/* A length that damage has made too large looks like a torn last frame, and would hide all the
 * frames after it. But then the start of another frame follows within the file. */
static tug_status look_for_later_frame(const xdr_reader *reader, finding *found, tug_error *error) {
  enum { WINDOW = 1 << 16 };
  uint8_t bytes[WINDOW + TUG_XDR_HEADER_BYTES];
  int64_t from = reader->last.offset + reader->last.bytes + 4;
  for (; *found == TORN && from < reader->input->bytes; from += WINDOW) {
    size_t got = (size_t)fmin((double)(reader->input->bytes - from), sizeof bytes);
    TUG_TRY(tug_input_read(reader->input, bytes, got, from, error));
    tug_xdr_header header;
    for (size_t at = 0; at + TUG_XDR_HEADER_BYTES <= got && *found == TORN; at += 4)
      if (reader->parse(bytes + at, &header) && header.has_positions &&
          header.bytes <= reader->input->bytes - from - (int64_t)at)
        *found = DAMAGED;
  }
  return TUG_OK;
}

/* A damaged frame is counted, and is an error only when it is reached, so that those before it can
 * still be saved. */
tug_status tug_xdr_open(const tug_input *input, tug_xdr_parser *parse, void **state,
                        tug_trajectory_info *info, tug_error *error) {
  xdr_reader *reader = *state = malloc(sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  *reader = (xdr_reader){input, parse, 0, BEFORE_FIRST};
  tug_frame_place first = BEFORE_FIRST, second = BEFORE_FIRST;
  finding found;
  for (tug_xdr_header header;; info->frame_count++) {
    TUG_TRY(walk(reader, &header, &found, error));
    if (found != WHOLE)
      break;
    first = info->frame_count < 1 ? reader->last : first;
    second = info->frame_count < 2 ? reader->last : second;
    info->has_velocities |= header.has_velocities;
    info->has_forces |= header.has_forces;
    info->decimals = header.decimals > info->decimals ? header.decimals : info->decimals;
  }
  TUG_TRY(look_for_later_frame(reader, &found, error));
  if (info->frame_count == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s",
                    found == DAMAGED ? "frame 0 is damaged, or of another format"
                                     : "the file has no whole frame with positions");
  if (found == TORN)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", input->path, info->frame_count);
  info->atom_count = reader->atom_count;
  info->has_steps = info->concurrent = true;
  info->has_times = first.time != 0 || reader->last.time != 0 || info->frame_count == 1;
  tug_trajectory_set_spacing(info, &first, &second, &reader->last);
  info->frame_count += found == DAMAGED;
  return TUG_OK;
}

tug_status tug_xdr_locate(void *state, tug_frame_place *place, tug_error *error) {
  xdr_reader *reader = state;
  if (place->number < reader->last.number)
    reader->last = BEFORE_FIRST;
  while (reader->last.number < place->number) {
    tug_xdr_header header;
    finding found;
    TUG_TRY(walk(reader, &header, &found, error));
    if (found != WHOLE)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "its header is damaged, or has another number of atoms; --last takes the "
                      "frames before it");
  }
  *place = reader->last;
  return TUG_OK;
}

tug_status tug_xdr_read(void *state, tug_xdr_decoder *decode, const tug_frame_place *place,
                        tug_frame *frame, tug_error *error) {
  const xdr_reader *reader = state;
  uint8_t *bytes;
  tug_xdr_header header;
  tug_status status = tug_input_load(reader->input, place->offset, place->bytes,
                                     TUG_XDR_HEADER_BYTES, &bytes, error);
  if (status == TUG_OK && !(reader->parse(bytes, &header) && header.bytes == place->bytes &&
                            header.atom_count == frame->atom_count && header.has_positions))
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "the file changed while it was read");
  if (status == TUG_OK)
    status = decode(bytes, place, frame, error);
  free(bytes);
  return status;
}

tug_status tug_xdr_cell(const uint8_t *at, int real_bytes, double cell[9], tug_error *error) {
  for (int i = 0; i < 9; i++, at += real_bytes)
    cell[i] = tug_be_real(at, real_bytes) * TUG_ANGSTROM_PER_NM;
  tug_cell checked;
  return tug_cell_make(cell, &checked)
             ? TUG_OK
             : TUG_FAIL(error, TUG_ERROR_INPUT, "the cell is flat or not finite");
}

uint8_t *tug_xdr_put_cell(uint8_t *at, const tug_upright *upright) {
  for (int i = 0; i < 9; i++)
    at = tug_be_put_float(at, upright->cell[i] / TUG_ANGSTROM_PER_NM);
  return at;
}

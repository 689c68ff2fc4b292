/* What XTC and TRR share: frames that follow each other, each with a header that gives its length.
 * They are found by walking from header to header, so memory does not grow with their number. */
#ifndef TUG_MOLECULE_FORMATS_GROMACS_XDR_FRAMES_H
#define TUG_MOLECULE_FORMATS_GROMACS_XDR_FRAMES_H

#include "hook/molecule/formats/big_endian.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/gromacs/units.h"

enum { TUG_XDR_HEADER_BYTES = 96 }; /* the most that either format has */

typedef struct tug_xdr_header {
  int64_t bytes; /* of the whole frame */
  int32_t atom_count, step;
  double time;
  bool has_positions, has_velocities, has_forces;
  int decimals;
} tug_xdr_header;

/* False if the bytes are no header. They are zeros past the file's end. */
typedef bool tug_xdr_parser(const uint8_t bytes[TUG_XDR_HEADER_BYTES], tug_xdr_header *header);

/* The parts of a tug_frame_reader. Its `close` is free. */
tug_status tug_xdr_open(const tug_input *input, tug_xdr_parser *parse, void **state,
                        tug_trajectory_info *info, tug_error *error);
tug_status tug_xdr_locate(void *state, tug_frame_place *place, tug_error *error);

/* Fills a frame from its bytes, which have a sound header, and TUG_XDR_HEADER_BYTES of zeros after
 * them. */
typedef tug_status tug_xdr_decoder(const uint8_t *bytes, const tug_frame_place *place,
                                   tug_frame *frame, tug_error *error);
tug_status tug_xdr_read(void *state, tug_xdr_decoder *decode, const tug_frame_place *place,
                        tug_frame *frame, tug_error *error);

/* Nine reals of `real_bytes` each, in nm. */
tug_status tug_xdr_cell(const uint8_t *at, int real_bytes, double cell[9], tug_error *error);
uint8_t *tug_xdr_put_cell(uint8_t *at, const tug_upright *upright);

#endif

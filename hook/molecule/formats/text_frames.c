#include "hook/molecule/formats/text_frames.h"

#include "hook/base/error.h"
#include "hook/base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct text_reader {
  tug_lines *lines;
  tug_text_frame_reader *read_next;
  tug_text_frame frame;
  int64_t next;
} text_reader;

void tug_text_frame_add(tug_text_frame *frame, const double position[3]) {
  for (int64_t c = 0; c < 3 && frame->xyz && frame->count < frame->room; c++)
    frame->xyz[frame->count + c * frame->room] = (float)position[c];
  frame->count++;
}

static tug_status advance(text_reader *reader, float *xyz, tug_error *error) {
  reader->frame.xyz = xyz;
  reader->frame.count = 0;
  reader->frame.torn = false;
  reader->next++;
  return reader->read_next(reader->lines, &reader->frame, error);
}

static tug_status start_over(text_reader *reader, tug_error *error) {
  clearerr(reader->lines->file);
  if (fseek(reader->lines->file, 0, SEEK_SET) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot go back to the first frame: %s",
                    strerror(errno));
  reader->lines->again = false;
  reader->lines->number = reader->next = 0;
  memset(reader->frame.cell, 0, sizeof reader->frame.cell);
  return TUG_OK;
}

tug_status tug_text_frames_open(const char *path, tug_text_frame_reader *read_next, void **state,
                                tug_trajectory_info *info, tug_error *error) {
  text_reader *reader = *state = calloc(1, sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  reader->read_next = read_next;
  tug_text_frame *frame = &reader->frame;
  TUG_TRY(tug_lines_open(path, &reader->lines, error));
  TUG_TRY(advance(reader, NULL, error));
  if (frame->torn)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "frame 0 is truncated, so there is no whole frame");
  if (frame->count == 0 || frame->count > INT32_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file has %" PRId64 " atoms", frame->count);
  info->atom_count = frame->room = (int32_t)frame->count;
  for (; frame->count == frame->room && !frame->torn; info->frame_count++)
    TUG_TRY(advance(reader, NULL, error));
  if (frame->count > frame->room || (frame->count > 0 && !frame->torn && reader->lines->text))
    return TUG_BAD_LINE(reader->lines, error,
                        "frame %" PRId64 " has %" PRId64 " atoms, but the first has %d",
                        info->frame_count, frame->count, frame->room);
  if (frame->count > 0 || frame->torn)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", path, info->frame_count);
  return start_over(reader, error);
}

tug_status tug_text_frames_read(void *state, int64_t frame, float *xyz, double cell[9],
                                tug_error *error) {
  text_reader *reader = state;
  if (frame < reader->next)
    TUG_TRY(start_over(reader, error));
  tug_status status = TUG_OK;
  while (status == TUG_OK && reader->next <= frame)
    status = advance(reader, reader->next == frame ? xyz : NULL, error);
  if (status == TUG_OK && reader->frame.count != reader->frame.room)
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "the file changed while it was read");
  memcpy(cell, reader->frame.cell, sizeof reader->frame.cell);
  if (status != TUG_OK)
    start_over(reader, NULL);
  return status;
}

void tug_text_frames_close(void *state) {
  text_reader *reader = state;
  tug_lines_close(reader->lines);
  free(reader);
}

#include "hook/molecule/formats/text_frames.h"

#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/molecule/model/array.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

typedef struct entry {
  int64_t step, end;
  double time;
} entry;

typedef struct text_reader {
  tug_lines *lines;
  tug_text_frame_reader *read_next;
  tug_text_frame frame;
  int64_t next;
  entry *entries; /* one for each frame */
  size_t capacity;
} text_reader;

void tug_text_frame_add(tug_text_frame *frame, const double position[3]) {
  for (int64_t c = 0; c < 3 && frame->xyz && frame->count < frame->room; c++)
    frame->xyz[frame->count + c * frame->room] = (float)position[c];
  frame->count++;
}

/* The value after `key`, which is a whole word that ends with '='; empty if there is none. */
static tug_field value_after(const char *title, const char *key) {
  for (const char *at = title; (at = strcasestr(at, key)); at++)
    if (at == title || at[-1] == ' ' || at[-1] == '\t') {
      at += strlen(key);
      return tug_field_next(&at);
    }
  return (tug_field){"", 0};
}

void tug_text_frame_read_title(tug_text_frame *frame, const char *title) {
  frame->has_step |= tug_field_integer(value_after(title, "step="), &frame->step);
  frame->has_time |= tug_field_number(value_after(title, "t="), &frame->time) ||
                     tug_field_number(value_after(title, "time="), &frame->time);
}

static const tug_frame PASSED_OVER = {0};

static tug_status advance(text_reader *reader, const tug_frame *into, tug_error *error) {
  tug_text_frame fresh = {
      .xyz = into->xyz, .velocities = into->velocities, .room = reader->frame.room};
  memcpy(fresh.cell, reader->frame.cell, sizeof fresh.cell);
  reader->frame = fresh;
  reader->next++;
  return reader->read_next(reader->lines, &reader->frame, error);
}

static tug_status start_over(text_reader *reader, tug_error *error) {
  clearerr(reader->lines->file);
  if (fseek(reader->lines->file, 0, SEEK_SET) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot go back to the first frame: %s",
                    strerror(errno));
  reader->lines->again = false;
  reader->lines->number = reader->lines->end = reader->next = 0;
  memset(reader->frame.cell, 0, sizeof reader->frame.cell);
  return TUG_OK;
}

static tug_status add_entry(text_reader *reader, tug_trajectory_info *info, tug_error *error) {
  const tug_text_frame *frame = &reader->frame;
  const tug_lines *lines = reader->lines;
  TUG_TRY(tug_reserve(&reader->entries, &reader->capacity, (size_t)info->frame_count + 1,
                      sizeof(entry), error));
  reader->entries[info->frame_count++] =
      (entry){frame->step, lines->again ? lines->start : lines->end, frame->time};
  info->has_steps &= frame->has_step;
  info->has_times &= frame->has_time;
  info->has_velocities |= frame->has_velocities;
  return TUG_OK;
}

/* Steps or times that only some frames have are not used. */
static void settle_spacing(text_reader *reader, tug_trajectory_info *info) {
  for (int64_t i = 0; i < info->frame_count; i++) {
    reader->entries[i].step = info->has_steps ? reader->entries[i].step : i;
    reader->entries[i].time = info->has_times ? reader->entries[i].time : 0;
  }
  tug_frame_place places[3] = {
      {.number = 0}, {.number = info->frame_count > 1}, {.number = info->frame_count - 1}};
  for (int i = 0; i < 3; i++)
    tug_text_frames_locate(reader, &places[i], NULL);
  tug_trajectory_set_spacing(info, &places[0], &places[1], &places[2]);
}

tug_status tug_text_frames_open(const tug_input *input, tug_text_frame_reader *read_next,
                                void **state, tug_trajectory_info *info, tug_error *error) {
  text_reader *reader = *state = calloc(1, sizeof *reader);
  if (!reader)
    return TUG_NO_MEMORY(error);
  reader->read_next = read_next;
  tug_text_frame *frame = &reader->frame;
  TUG_TRY(tug_lines_of(input, &reader->lines, error));
  TUG_TRY(advance(reader, &PASSED_OVER, error));
  if (frame->torn)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "frame 0 is truncated, so there is no whole frame");
  if (frame->count == 0 || frame->count > INT32_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file has %" PRId64 " atoms", frame->count);
  info->atom_count = frame->room = (int32_t)frame->count;
  info->decimals = frame->decimals;
  info->has_steps = info->has_times = true;
  uint64_t identity = frame->identity;
  do {
    if (frame->identity != identity)
      return TUG_BAD_LINE(reader->lines, error, "frame %" PRId64 " has other atoms than the first",
                          info->frame_count);
    TUG_TRY(add_entry(reader, info, error));
    TUG_TRY(advance(reader, &PASSED_OVER, error));
  } while (frame->count == frame->room && !frame->torn);
  if (frame->count > frame->room || (frame->count > 0 && !frame->torn && reader->lines->text))
    return TUG_BAD_LINE(reader->lines, error,
                        "frame %" PRId64 " has %" PRId64 " atoms, but the first has %d",
                        info->frame_count, frame->count, frame->room);
  if (frame->count > 0 || frame->torn)
    tug_note("%s: frame %" PRId64 " is truncated, and is left out", input->path, info->frame_count);
  settle_spacing(reader, info);
  return start_over(reader, error);
}

tug_status tug_text_frames_locate(void *state, tug_frame_place *place, tug_error *error) {
  (void)error;
  const entry *own = &((const text_reader *)state)->entries[place->number];
  place->step = own->step;
  place->time = own->time;
  place->offset = place->number ? own[-1].end : 0;
  place->bytes = own->end - place->offset;
  return TUG_OK;
}

tug_status tug_text_frames_read(void *state, const tug_frame_place *place, tug_frame *frame,
                                tug_error *error) {
  text_reader *reader = state;
  if (place->number < reader->next)
    TUG_TRY(start_over(reader, error));
  tug_status status = TUG_OK;
  while (status == TUG_OK && reader->next < place->number)
    status = advance(reader, &PASSED_OVER, error);
  if (status == TUG_OK)
    status = advance(reader, frame, error);
  if (status == TUG_OK && reader->frame.count != reader->frame.room)
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "the file changed while it was read");
  memcpy(frame->cell, reader->frame.cell, sizeof frame->cell);
  if (!reader->frame.has_velocities)
    frame->velocities = NULL;
  if (status != TUG_OK)
    start_over(reader, NULL);
  return status;
}

void tug_text_frames_close(void *state) {
  text_reader *reader = state;
  tug_lines_close(reader->lines);
  free(reader->entries);
  free(reader);
}

tug_status tug_text_structure_read(const tug_input *input, tug_text_structure_reader *read_lines,
                                   tug_builder *builder, tug_error *error) {
  tug_lines *lines;
  TUG_TRY(tug_lines_of(input, &lines, error));
  tug_status status = read_lines(lines, builder, error);
  tug_lines_close(lines);
  return status;
}

tug_status tug_text_first_frame(const tug_input *input, tug_text_frame_reader *read_next,
                                tug_builder *builder, tug_error *error) {
  tug_lines *lines;
  tug_text_frame frame = {.builder = builder};
  TUG_TRY(tug_lines_of(input, &lines, error));
  builder->structure->has = TUG_HAS_NAMES;
  tug_status status = read_next(lines, &frame, error);
  if (status == TUG_OK && frame.torn)
    status = TUG_BAD_LINE(lines, error, "the file ends inside its first frame: it is truncated");
  tug_lines_close(lines);
  memcpy(builder->structure->cell, frame.cell, sizeof frame.cell);
  return status;
}

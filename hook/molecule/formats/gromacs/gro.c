/* GRO: a title, a count, one line for each atom, and the cell, in nanometres. */
#include "hook/base/error.h"
#include "hook/molecule/formats/gromacs/units.h"
#include "hook/molecule/formats/text_frames.h"
#include "kernels/common/cell.h"

#include <string.h>

enum { FIRST_NUMBER = 20 };

/* Writers may choose any precision: the fields are as wide as their points are apart. */
static size_t field_width(const tug_lines *lines) {
  const char *point = lines->length > FIRST_NUMBER ? strchr(lines->text + FIRST_NUMBER, '.') : NULL;
  const char *next = point ? strchr(point + 1, '.') : NULL;
  return next ? (size_t)(next - point) : 8;
}

/* Velocities follow the positions. A line that has none, or unreadable ones, leaves the whole frame
 * without, since most commands do not use them. */
static void take_velocity(const tug_lines *lines, tug_text_frame *frame) {
  size_t width = field_width(lines);
  frame->has_velocities &= lines->length > FIRST_NUMBER + 5 * width;
  for (size_t c = 0; c < 3 && frame->has_velocities && frame->velocities; c++) {
    double velocity = 0;
    frame->has_velocities =
        frame->count < frame->room &&
        tug_field_number(tug_lines_columns(lines, FIRST_NUMBER + (3 + c) * width, width),
                         &velocity);
    if (frame->has_velocities)
      frame->velocities[(size_t)frame->count + c * (size_t)frame->room] =
          (float)(velocity * TUG_ANGSTROM_PER_NM);
  }
}

static tug_status parse_position(const tug_lines *lines, double position[3], tug_error *error) {
  size_t width = field_width(lines);
  for (size_t c = 0; c < 3; c++) {
    tug_field field = tug_lines_columns(lines, FIRST_NUMBER + c * width, width);
    if (!tug_field_number(field, &position[c]))
      return TUG_BAD_LINE(lines, error, "%c is '%.*s', not a number", "xyz"[c], field.length,
                          field.text);
    position[c] *= TUG_ANGSTROM_PER_NM;
  }
  return TUG_OK;
}

static tug_status add_atom(const tug_lines *lines, const double position[3], tug_builder *builder,
                           tug_error *error) {
  tug_field number = tug_lines_columns(lines, 0, 5);
  int64_t resid;
  if (!tug_field_integer(number, &resid))
    return TUG_BAD_LINE(lines, error, "'%.*s' is not a residue number", number.length, number.text);
  tug_atom atom = {.resid = (int32_t)resid};
  tug_field_label(tug_lines_columns(lines, 5, 5), atom.resname);
  tug_field_label(tug_lines_columns(lines, 10, 5), atom.name);
  return tug_builder_add_atom(builder, &atom, position, error);
}

/* Returns how many numbers the line has; 0 if it has anything else. From 1000 nm, and from -100,
 * they run together, and then each ends with its fifth decimal. */
static int parse_numbers(const char *cursor, double numbers[9]) {
  int count = 0;
  for (; *cursor; count++) {
    tug_field word = tug_field_next(&cursor);
    const char *point = memchr(word.text, '.', (size_t)word.length);
    if (point && cursor - point > 6 && memchr(point + 6, '.', (size_t)(cursor - point - 6))) {
      cursor = point + 6;
      word.length = (int)(cursor - word.text);
    }
    if (count == 9 || !tug_field_number(word, &numbers[count]))
      return 0;
  }
  return count;
}

static tug_status parse_cell(const tug_lines *lines, double cell[9], tug_error *error) {
  static const int places[9] = {0, 4, 8, 1, 2, 3, 5, 6, 7};
  double numbers[9] = {0};
  int count = parse_numbers(lines->text, numbers);
  for (int i = 0; i < 9; i++)
    cell[places[i]] = i < count ? numbers[i] * TUG_ANGSTROM_PER_NM : 0;
  tug_cell checked;
  if ((count != 3 && count != 9) || !tug_cell_make(cell, &checked))
    return TUG_BAD_LINE(lines, error,
                        "expected the cell, as 3 or 9 numbers: is the atom count right?");
  return TUG_OK;
}

static tug_status read_next(tug_lines *lines, tug_text_frame *frame, tug_error *error) {
  tug_builder *builder = frame->builder;
  TUG_TRY(tug_lines_next(lines, error));
  bool titled = lines->length > 0;
  if (titled)
    tug_text_frame_read_title(frame, lines->text);
  do
    TUG_TRY(tug_lines_next(lines, error));
  while (lines->text && lines->length == 0);
  frame->torn = titled || lines->text;
  if (!lines->text)
    return TUG_OK;
  const char *cursor = lines->text;
  int64_t count;
  if (!tug_field_integer(tug_field_next(&cursor), &count) || count < 1)
    return TUG_BAD_LINE(lines, error, "expected the number of atoms, after one line of title");
  frame->has_velocities = true;
  while (frame->count < count) {
    TUG_TRY(tug_lines_next(lines, error));
    if (!lines->text || !lines->ended)
      return TUG_OK;
    double position[3] = {0};
    if (frame->xyz || builder)
      TUG_TRY(parse_position(lines, position, error));
    if (builder)
      TUG_TRY(add_atom(lines, position, builder, error));
    if (frame->count == 0)
      frame->decimals = (int)field_width(lines) - 5;
    if (frame->has_velocities && (frame->velocities || frame->count == 0))
      take_velocity(lines, frame);
    tug_text_frame_add(frame, position);
  }
  TUG_TRY(tug_lines_next(lines, error));
  tug_status status = lines->text ? parse_cell(lines, frame->cell, error) : TUG_ERROR_INPUT;
  frame->torn = status != TUG_OK && !(lines->text && lines->ended);
  return frame->torn ? TUG_OK : status;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  return tug_text_first_frame(input, read_next, builder, error);
}

TUG_TEXT_FRAME_READER(read_next);
const tug_format tug_gro_format = {"GRO",
                                   " gro ",
                                   NULL,
                                   read_structure,
                                   &frame_reader,
                                   tug_gro_print,
                                   TUG_WRITES_LABELS | TUG_WRITES_VELOCITIES};

/* XYZ: a count, a title, and a name and a position for each atom. It is written as extended XYZ,
 * which ASE and OVITO read, with the cell, the step and the time in the title. Each frame states
 * its own atom count, and each line its atom's index, so a stream's atoms may differ between
 * frames. */
#include "hook/base/error.h"
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/elements.h"
#include "kernels/common/cell.h"

#include <inttypes.h>

static tug_status print(const tug_subset *subset, const tug_frame *frame, int64_t model, FILE *to,
                        tug_error *error) {
  (void)model, (void)error;
  const double *h = frame->cell;
  fprintf(to,
          "%d\nLattice=\"%.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g\" "
          "Properties=species:S:1:pos:R:3:index:I:1 step=%" PRId64 " time=%.12g\n",
          subset->count, h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], h[8], frame->step,
          frame->time);
  size_t all = (size_t)frame->atom_count;
  for (int32_t j = 0; j < subset->count; j++) {
    int32_t id = tug_subset_id(subset, j);
    const char *element = subset->structure->atoms[id].element;
    const float *x = &frame->xyz[id];
    int letters = isalpha((unsigned char)element[0]) ? 1 + !!isalpha((unsigned char)element[1]) : 0;
    fprintf(to, "%.*s %.4f %.4f %.4f %d\n", letters ? letters : 1, letters ? element : "X", x[0],
            x[all], x[2 * all], id);
  }
  return TUG_OK;
}

/* An axis that pbc="T T F" marks as not periodic gets a zero vector. */
static tug_status read_title(tug_lines *lines, tug_text_frame *frame, tug_error *error) {
  const char *properties = strcasestr(lines->text, "Properties=");
  if (properties && !strcasestr(properties, ":S:1:pos:R:3"))
    return TUG_BAD_LINE(lines, error, "the columns must start with species:S:1:pos:R:3");
  tug_text_frame_read_title(frame, lines->text);
  for (char *at = lines->text; (at = strchr(at, '"'));)
    *at = ' ';
  const char *lattice = strcasestr(lines->text, "Lattice="), *sides = strstr(lines->text, " pbc=");
  if (!lattice)
    return TUG_OK;
  lattice += strlen("Lattice=");
  sides = sides ? sides + strlen(" pbc=") : "";
  bool sound = true, periodic = true;
  for (int i = 0; i < 9; i++) {
    periodic = i % 3 ? periodic : toupper((unsigned char)*tug_field_next(&sides).text) != 'F';
    sound = sound && tug_field_number(tug_field_next(&lattice), &frame->cell[i]);
    frame->cell[i] = periodic ? frame->cell[i] : 0;
  }
  return sound && tug_cell_make(frame->cell, &(tug_cell){0})
             ? TUG_OK
             : TUG_BAD_LINE(lines, error, "Lattice does not hold the nine numbers of a cell");
}

/* The name is an element if it is spelt as one, or is an atomic number. */
static tug_status add_atom(const tug_lines *lines, tug_field name, const double position[3],
                           tug_builder *builder, tug_error *error) {
  tug_atom atom = {.resid = 1};
  int64_t number;
  if (!tug_field_label(name, atom.name))
    return TUG_BAD_LINE(lines, error, "the name is longer than %d characters", TUG_LABEL_SIZE - 1);
  const tug_element *element = tug_field_integer(name, &number)
                                   ? tug_element_numbered((int)fmin(fabs((double)number), 999))
                                   : tug_element_find(name.text, (size_t)name.length);
  if (element && !isupper((unsigned char)atom.name[1]))
    tug_element_set(&atom, element);
  return tug_builder_add_atom(builder, &atom, position, error);
}

static tug_status read_next(tug_lines *lines, tug_text_frame *frame, tug_error *error) {
  tug_builder *builder = frame->builder;
  do
    TUG_TRY(tug_lines_next(lines, error));
  while (lines->text && lines->length == 0);
  if (!lines->text)
    return TUG_OK;
  tug_field words[4];
  int64_t count;
  tug_lines_words(lines, words, 1);
  if (!tug_field_integer(words[0], &count) || count < 1)
    return TUG_BAD_LINE(lines, error, "expected the number of atoms");
  frame->torn = true;
  TUG_TRY(tug_lines_next(lines, error));
  if (!lines->text || !lines->ended)
    return TUG_OK;
  TUG_TRY(read_title(lines, frame, error));
  while (frame->count < count) {
    TUG_TRY(tug_lines_next(lines, error));
    double position[3] = {0};
    bool sound = tug_lines_words(lines, words, 4) >= 4;
    for (int c = 0; sound && c < 3 && (frame->xyz || builder || !lines->ended); c++)
      sound = tug_field_number(words[1 + c], &position[c]);
    if (!sound)
      return lines->text && lines->ended
                 ? TUG_BAD_LINE(lines, error, "expected an atom's name, and then x, y and z")
                 : TUG_OK;
    if (builder)
      TUG_TRY(add_atom(lines, words[0], position, builder, error));
    tug_text_frame_add(frame, position);
  }
  frame->torn = false;
  return TUG_OK;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  return tug_text_first_frame(input, read_next, builder, error);
}

TUG_TEXT_FRAME_READER(read_next);
const tug_format tug_xyz_format = {"XYZ",
                                   " xyz extxyz ",
                                   NULL,
                                   read_structure,
                                   &frame_reader,
                                   print,
                                   TUG_WRITES_LABELS | TUG_WRITES_ANY_CELL};

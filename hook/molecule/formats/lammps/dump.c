/* A LAMMPS dump of style atom or custom: for each frame, items that give the step, the count and
 * the box, and then a row for each atom under the names of its columns. Positions are taken as
 * written, without their image flags, from the first of x, xs, xu and xsu that the file has. */
#include "hook/molecule/formats/lammps/atoms.h"
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/elements.h"

enum { MOST_COLUMNS = 256 };
enum { ID, TYPE, MOLECULE, CHARGE, MASS, ELEMENT, X, Y, Z, ROLE_COUNT };

typedef struct dump_reader {
  tug_lines *lines;
  tug_text_frame *frame;
  tug_builder *builder; /* NULL unless the structure is wanted */
  int64_t stated_atoms;
  double origin[3];
  int columns[ROLE_COUNT], column_count; /* -1 for a role that no column has */
  bool scaled;
  tug_lammps_atoms atoms;
  tug_field words[MOST_COLUMNS];
} dump_reader;

static tug_status next_line(dump_reader *r, tug_error *error) {
  TUG_TRY(tug_lines_next(r->lines, error));
  r->frame->torn = !r->lines->text;
  return TUG_OK;
}

static tug_status read_numbers(dump_reader *r, int count, double *numbers, tug_error *error) {
  TUG_TRY(next_line(r, error));
  r->frame->torn |= !r->lines->ended;
  bool sound = tug_lines_words(r->lines, r->words, MOST_COLUMNS) == count;
  for (int i = 0; sound && i < count; i++)
    sound = tug_field_number(r->words[i], &numbers[i]);
  return sound || r->frame->torn ? TUG_OK
                                 : TUG_BAD_LINE(r->lines, error, "expected %d numbers", count);
}

/* A tilted box is given by the bounds of all its corners. */
static tug_status read_box(dump_reader *r, tug_error *error) {
  if (strstr(r->lines->text, "abc"))
    return TUG_BAD_LINE(r->lines, error,
                        "a general triclinic box is not read: dump without triclinic/general");
  int count = strstr(r->lines->text, "xy") ? 3 : 2;
  double rows[3][3] = {{0}}, edges[3];
  for (int c = 0; c < 3; c++)
    TUG_TRY(read_numbers(r, count, rows[c], error));
  const double tilts[3] = {rows[0][2], rows[1][2], rows[2][2]};
  const double below[3] = {fmin(0, tilts[0]) + fmin(0, tilts[1]), fmin(0, tilts[2]), 0};
  const double spans[3] = {fabs(tilts[0]) + fabs(tilts[1]), fabs(tilts[2]), 0};
  for (int c = 0; c < 3; c++) {
    r->origin[c] = rows[c][0] - below[c];
    edges[c] = rows[c][1] - rows[c][0] - spans[c];
  }
  return tug_lammps_cell(edges, tilts, r->frame->cell) || r->frame->torn
             ? TUG_OK
             : TUG_BAD_LINE(r->lines, error, "the box is flat");
}

static int column_named(const dump_reader *r, const char *name) {
  for (int i = 0; i < r->column_count; i++)
    if (tug_field_is(r->words[2 + i], name))
      return i;
  return -1;
}

static tug_status read_columns(dump_reader *r, tug_error *error) {
  static const char *const names[] = {"id", "type", "mol", "q", "mass", "element"};
  static const char *const forms[] = {"", "s", "u", "su"};
  r->column_count = tug_lines_words(r->lines, r->words, MOST_COLUMNS) - 2;
  if (r->column_count + 2 > MOST_COLUMNS)
    return TUG_BAD_LINE(r->lines, error, "more than %d columns", MOST_COLUMNS - 2);
  for (int role = ID; role < X; role++)
    r->columns[role] = column_named(r, names[role]);
  for (size_t form = 0; form < TUG_LENGTH(forms); form++) {
    for (int c = 0; c < 3; c++) {
      char name[8];
      snprintf(name, sizeof name, "%c%s", 'x' + c, forms[form]);
      r->columns[X + c] = column_named(r, name);
    }
    r->scaled = *forms[form] == 's';
    if (r->columns[X] >= 0 && r->columns[Y] >= 0 && r->columns[Z] >= 0)
      return TUG_OK;
  }
  return TUG_BAD_LINE(r->lines, error, "the dump has no columns x y z, nor xs, xu or xsu");
}

static tug_status add_labels(dump_reader *r, tug_error *error) {
  const int *at = r->columns;
  tug_atom atom = {.name = "1"};
  int64_t molecule = 1;
  if ((at[TYPE] >= 0 && !tug_field_label(r->words[at[TYPE]], atom.name)) ||
      (at[MOLECULE] >= 0 && !tug_field_integer(r->words[at[MOLECULE]], &molecule)) ||
      (at[CHARGE] >= 0 && !tug_field_number(r->words[at[CHARGE]], &atom.charge)) ||
      (at[MASS] >= 0 && !(tug_field_number(r->words[at[MASS]], &atom.mass) && atom.mass >= 0)))
    return TUG_BAD_LINE(r->lines, error, "the type, molecule, charge or mass cannot be read");
  memcpy(atom.type, atom.name, sizeof atom.type);
  atom.resid = (int32_t)molecule;
  if (at[ELEMENT] >= 0)
    tug_element_set(
        &atom, tug_element_find(r->words[at[ELEMENT]].text, (size_t)r->words[at[ELEMENT]].length));
  return tug_builder_add_atom(r->builder, &atom, NULL, error);
}

static tug_status read_row(dump_reader *r, tug_error *error) {
  tug_text_frame *frame = r->frame;
  int64_t id = frame->count;
  double given[3] = {0}, position[3];
  bool keeps = frame->xyz || r->builder;
  bool sound = tug_lines_words(r->lines, r->words, MOST_COLUMNS) >= r->column_count &&
               (r->columns[ID] < 0 || tug_field_integer(r->words[r->columns[ID]], &id));
  for (int c = 0; sound && keeps && c < 3; c++)
    sound = tug_field_number(r->words[r->columns[X + c]], &given[c]);
  frame->torn = !sound && !r->lines->ended;
  if (!sound)
    return frame->torn ? TUG_OK
                       : TUG_BAD_LINE(r->lines, error, "expected an atom, with %d columns",
                                      r->column_count);
  /* A sum, since the order may change from frame to frame. */
  uint64_t mixed = (uint64_t)id * UINT64_C(0x9e3779b97f4a7c15);
  frame->identity += (mixed ^ mixed >> 29) * mixed;
  frame->count++;
  for (int c = 0; c < 3; c++)
    position[c] = r->scaled ? r->origin[c] + given[0] * frame->cell[c] +
                                  given[1] * frame->cell[3 + c] + given[2] * frame->cell[6 + c]
                            : given[c];
  if (r->builder)
    TUG_TRY(add_labels(r, error));
  return keeps ? tug_lammps_atoms_add(&r->atoms, id, position, error) : TUG_OK;
}

/* Reads up to the line that names the columns. */
static tug_status read_items(dump_reader *r, tug_error *error) {
  tug_text_frame *frame = r->frame;
  for (double number = 0; !frame->torn;) {
    const char *item = r->lines->text;
    if (strncmp(item, "ITEM: ", 6) != 0) {
      frame->torn = !r->lines->ended;
      return frame->torn ? TUG_OK : TUG_BAD_LINE(r->lines, error, "expected 'ITEM:'");
    }
    item += 6;
    if (strncmp(item, "ATOMS", 5) == 0) {
      frame->torn = !r->lines->ended;
      return frame->torn ? TUG_OK : read_columns(r, error);
    }
    bool is_step = strcmp(item, "TIMESTEP") == 0, is_count = strcmp(item, "NUMBER OF ATOMS") == 0;
    TUG_TRY(strncmp(item, "BOX", 3) == 0 ? read_box(r, error)
            : is_step || is_count        ? read_numbers(r, 1, &number, error)
                                         : next_line(r, error));
    if (!(fabs(number) < 0x1p60))
      return TUG_BAD_LINE(r->lines, error, "the number is too large");
    frame->has_step |= is_step;
    frame->step = is_step ? (int64_t)number : frame->step;
    r->stated_atoms = is_count ? (int64_t)number : r->stated_atoms;
    if (!frame->torn)
      TUG_TRY(next_line(r, error));
  }
  return TUG_OK;
}

static tug_status read_frame(dump_reader *r, tug_error *error) {
  tug_text_frame *frame = r->frame;
  do
    TUG_TRY(tug_lines_next(r->lines, error));
  while (r->lines->text && !r->lines->length);
  if (!r->lines->text)
    return TUG_OK;
  TUG_TRY(read_items(r, error));
  if (!frame->torn && r->stated_atoms < 1)
    return TUG_BAD_LINE(r->lines, error, "the frame has no atoms");
  while (!frame->torn && frame->count < r->stated_atoms) {
    TUG_TRY(next_line(r, error));
    if (!frame->torn)
      TUG_TRY(read_row(r, error));
  }
  TUG_TRY(tug_lammps_atoms_sort(&r->atoms, error));
  if (r->builder) {
    r->builder->structure->has |= (r->columns[MASS] >= 0 ? TUG_HAS_MASSES : 0) |
                                  (r->columns[CHARGE] >= 0 ? TUG_HAS_CHARGES : 0);
    return tug_lammps_atoms_arrange(&r->atoms, r->builder, error);
  }
  frame->count = frame->xyz ? 0 : frame->count;
  for (size_t i = 0; frame->xyz && i < r->atoms.count; i++)
    tug_text_frame_add(frame, r->atoms.items[i].position);
  return TUG_OK;
}

static tug_status read_next(tug_lines *lines, tug_text_frame *frame, tug_error *error) {
  dump_reader reader = {.lines = lines, .frame = frame, .builder = frame->builder};
  tug_status status = read_frame(&reader, error);
  free(reader.atoms.items);
  return status;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  return tug_text_first_frame(input, read_next, builder, error);
}

static bool recognises(const tug_head *head) {
  return strncmp(head->text + strspn(head->text, " \r\n"), "ITEM: ", 6) == 0;
}

TUG_TEXT_FRAME_READER(read_next);
const tug_format tug_lammps_dump_format = {"LAMMPS dump", " lammpstrj lammpsdump dump ", recognises,
                                           read_structure, .reader = &frame_reader};

/* A LAMMPS data file: a title, a header of counts and bounds, and sections. An atom's name is its
 * type, and its residue is its molecule. Positions are taken as written, in angstrom, without their
 * image flags. */
#include "hook/molecule/formats/lammps/atoms.h"
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/array.h"

#include <inttypes.h>

enum { MOST_WORDS = 16, MOST_TYPES = 100000 };

/* The columns, from 0, with 0 for one that the style lacks. Image flags may follow them. */
typedef struct atom_style {
  const char *name;
  int columns, molecule, type, charge, x;
} atom_style;

/* A file that names no style is taken for the first that fits its first atom. */
static const atom_style STYLES[] = {{"full", 7, 1, 2, 3, 4},   {"molecular", 6, 1, 2, 0, 3},
                                    {"charge", 6, 0, 1, 2, 3}, {"atomic", 5, 0, 1, 0, 2},
                                    {"bond", 6, 1, 2, 0, 3},   {"angle", 6, 1, 2, 0, 3},
                                    {"sphere", 7, 0, 1, 0, 4}, {"dipole", 9, 0, 1, 2, 3}};

typedef struct atom_type {
  char label[TUG_LABEL_SIZE];
  double mass; /* -1 until it is given */
} atom_type;

typedef struct data_reader {
  tug_lines *lines;
  tug_builder *builder;
  tug_field words[MOST_WORDS];
  int count;
  const char *comment; /* what follows the line's '#' */
  int64_t stated_atoms, stated_bonds, bonds;
  double edges[3], tilts[3];
  const atom_style *style;
  tug_lammps_atoms atoms;
  bool sorted;
  atom_type *types; /* by number */
  size_t type_count, type_capacity;
} data_reader;

/* Moves to the next line that has anything but a comment. */
static tug_status next_words(data_reader *r, tug_error *error) {
  do {
    TUG_TRY(tug_lines_next(r->lines, error));
    char *mark = r->lines->text ? strchr(r->lines->text, '#') : NULL;
    r->comment = mark ? mark + 1 : "";
    if (mark)
      *mark = 0;
    r->count = tug_lines_words(r->lines, r->words, MOST_WORDS);
  } while (r->lines->text && !r->count);
  return TUG_OK;
}

static bool starts_section(const data_reader *r) {
  return !r->count || isalpha((unsigned char)r->words[0].text[0]);
}

static bool read_numbers(const data_reader *r, int first, int count, double *numbers) {
  bool sound = first + count <= r->count;
  for (int i = 0; sound && i < count; i++)
    sound = tug_field_number(r->words[first + i], &numbers[i]);
  return sound;
}

static tug_status read_header_line(data_reader *r, tug_error *error) {
  tug_field last = r->words[(r->count < MOST_WORDS ? r->count : MOST_WORDS) - 1];
  bool sound = true;
  double bounds[2] = {0};
  if (r->count == 2 && (tug_field_is(last, "atoms") || tug_field_is(last, "bonds")))
    sound = tug_field_integer(r->words[0], *last.text == 'a' ? &r->stated_atoms : &r->stated_bonds);
  else if (tug_field_is(last, "yz"))
    sound = read_numbers(r, 0, 3, r->tilts);
  else if (tug_field_is(last, "avec"))
    return TUG_BAD_LINE(r->lines, error,
                        "a general triclinic box is not read: write the file without "
                        "triclinic/general");
  for (int c = 0; c < 3; c++)
    if (tug_field_is(last, (char[]){(char)('x' + c), 'h', 'i', 0})) {
      sound = read_numbers(r, 0, 2, bounds);
      r->edges[c] = bounds[1] - bounds[0];
    }
  return sound ? TUG_OK : TUG_BAD_LINE(r->lines, error, "expected numbers before the keyword");
}

/* A type is given by its number or by its label. */
static tug_status find_type(data_reader *r, tug_field word, atom_type **type, tug_error *error) {
  int64_t number = 0;
  if (!tug_field_integer(word, &number))
    for (number = (int64_t)r->type_count - 1;
         number > 0 && !tug_field_is(word, r->types[number].label);)
      number--;
  if (number < 1 || number > MOST_TYPES)
    return TUG_BAD_LINE(r->lines, error, "'%.*s' is no type's label, nor a number from 1 to %d",
                        word.length, word.text, MOST_TYPES);
  TUG_TRY(tug_reserve(&r->types, &r->type_capacity, (size_t)number + 1, sizeof **type, error));
  for (; r->type_count <= (size_t)number; r->type_count++) {
    r->types[r->type_count] = (atom_type){.mass = -1};
    snprintf(r->types[r->type_count].label, TUG_LABEL_SIZE, "%d", (int)r->type_count);
  }
  *type = &r->types[number];
  return TUG_OK;
}

static tug_status read_type_line(data_reader *r, bool is_mass, tug_error *error) {
  atom_type *type;
  TUG_TRY(find_type(r, r->words[0], &type, error));
  if (r->count < 2 || (is_mass ? !read_numbers(r, 1, 1, &type->mass) || type->mass < 0
                               : !tug_field_label(r->words[1], type->label)))
    return TUG_BAD_LINE(r->lines, error, "expected a type and its %s",
                        is_mass ? "mass" : "label, of at most 15 characters");
  return TUG_OK;
}

static bool fits_style(const data_reader *r, const atom_style *style) {
  int64_t number;
  return (r->count == style->columns || r->count == style->columns + 3) &&
         (!style->molecule || tug_field_integer(r->words[style->molecule], &number)) &&
         (isalpha((unsigned char)*r->words[style->type].text) ||
          (tug_field_integer(r->words[style->type], &number) && number > 0));
}

/* Until the end, `mass` holds the number of the atom's type, since Masses may come later. */
static tug_status read_atom_line(data_reader *r, tug_error *error) {
  for (size_t i = 0; !r->style && i < TUG_LENGTH(STYLES); i++)
    r->style = fits_style(r, &STYLES[i]) ? &STYLES[i] : NULL;
  const atom_style *style = r->style;
  tug_atom atom = {0};
  int64_t id, molecule = 1;
  double position[3];
  if (!style || !fits_style(r, style) || !tug_field_integer(r->words[0], &id) ||
      !read_numbers(r, style->x, 3, position) ||
      (style->molecule && !tug_field_integer(r->words[style->molecule], &molecule)) ||
      (style->charge && !read_numbers(r, style->charge, 1, &atom.charge)) || r->sorted)
    return TUG_BAD_LINE(r->lines, error,
                        "not an atom of style %s; name the style as in 'Atoms # charge'",
                        style ? style->name : "full, molecular, charge, atomic, sphere or dipole");
  atom_type *type;
  TUG_TRY(find_type(r, r->words[style->type], &type, error));
  atom.mass = (double)(type - r->types);
  atom.resid = (int32_t)molecule;
  TUG_TRY(tug_lammps_atoms_add(&r->atoms, id, position, error));
  return tug_builder_add_atom(r->builder, &atom, NULL, error);
}

static tug_status sort_atoms(data_reader *r, tug_error *error) {
  if (r->sorted)
    return TUG_OK;
  r->sorted = true;
  TUG_TRY(tug_lammps_atoms_sort(&r->atoms, error));
  return tug_lammps_atoms_arrange(&r->atoms, r->builder, error);
}

static tug_status read_bond_line(data_reader *r, tug_error *error) {
  TUG_TRY(sort_atoms(r, error));
  int32_t ends[2];
  for (int i = 0; i < 2; i++) {
    int64_t id;
    ends[i] = r->count >= 4 && tug_field_integer(r->words[2 + i], &id)
                  ? tug_lammps_atoms_find(&r->atoms, id)
                  : -1;
    if (ends[i] < 0)
      return TUG_BAD_LINE(r->lines, error, "expected a bond's ID, its type, and two atoms' IDs");
  }
  r->bonds++;
  return ends[0] == ends[1] ? TUG_OK : tug_builder_add_bond(r->builder, ends[0], ends[1], error);
}

/* A row of Masses may start with a label, so there only a line with no number ends the section. */
static tug_status read_section(data_reader *r, tug_error *error) {
  bool alone = r->count == 1, atoms = alone && tug_field_is(r->words[0], "Atoms");
  bool masses = alone && tug_field_is(r->words[0], "Masses");
  bool bonds = alone && tug_field_is(r->words[0], "Bonds");
  bool labels = r->count == 3 && tug_field_is(r->words[0], "Atom");
  tug_field style = tug_field_next(&r->comment);
  for (size_t i = 0; atoms && i < TUG_LENGTH(STYLES); i++)
    if (tug_field_is(style, STYLES[i].name))
      r->style = &STYLES[i];
  if (atoms && (tug_field_is(style, "hybrid") || tug_field_is(style, "template") ||
                tug_field_is(style, "ellipsoid")))
    return TUG_BAD_LINE(r->lines, error, "atom style %.*s is not read", style.length, style.text);
  for (;;) {
    TUG_TRY(next_words(r, error));
    if (starts_section(r) && !read_numbers(r, 1, 1, &(double){0}))
      return TUG_OK;
    TUG_TRY(atoms              ? read_atom_line(r, error)
            : bonds            ? read_bond_line(r, error)
            : masses || labels ? read_type_line(r, masses, error)
                               : TUG_OK);
  }
}

static tug_status complete(data_reader *r, tug_error *error) {
  tug_structure *structure = r->builder->structure;
  TUG_TRY(sort_atoms(r, error));
  if (structure->atom_count != r->stated_atoms || r->bonds != r->stated_bonds)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it has %d atoms and %" PRId64 " bonds, but its header says %" PRId64
                    " and %" PRId64,
                    structure->atom_count, r->bonds, r->stated_atoms, r->stated_bonds);
  if (!tug_lammps_cell(r->edges, r->tilts, structure->cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the box is flat");
  structure->has = TUG_HAS_NAMES | TUG_HAS_MASSES | (r->bonds ? TUG_HAS_BONDS : 0) |
                   (r->style && r->style->charge ? TUG_HAS_CHARGES : 0);
  for (tug_atom *atom = structure->atoms; atom < structure->atoms + structure->atom_count; atom++) {
    const atom_type *type = &r->types[(size_t)atom->mass];
    memcpy(atom->name, type->label, TUG_LABEL_SIZE);
    memcpy(atom->type, type->label, TUG_LABEL_SIZE);
    atom->mass = fmax(type->mass, 0);
    structure->has &= type->mass < 0 ? ~(unsigned)TUG_HAS_MASSES : ~0U;
  }
  return TUG_OK;
}

static tug_status read_all(data_reader *r, tug_error *error) {
  TUG_TRY(tug_lines_next(r->lines, error));
  TUG_TRY(next_words(r, error));
  while (!starts_section(r)) {
    TUG_TRY(read_header_line(r, error));
    TUG_TRY(next_words(r, error));
  }
  while (r->count)
    TUG_TRY(read_section(r, error));
  return complete(r, error);
}

static tug_status read_lines(tug_lines *lines, tug_builder *builder, tug_error *error) {
  data_reader reader = {.lines = lines, .builder = builder};
  tug_status status = read_all(&reader, error);
  free(reader.atoms.items);
  free(reader.types);
  return status;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  return tug_text_structure_read(input, read_lines, builder, error);
}

/* LAMMPS's own examples put "data" before the dot. */
static bool recognises(const tug_head *head) {
  return strstr(head->text, "atoms") && strstr(head->text, "xlo") && strstr(head->text, "zhi") &&
         !tug_format_named(head->input->path);
}

const tug_format tug_lammps_data_format = {"LAMMPS data", " data lmp ", recognises, read_structure,
                                           .reader = &tug_lone_frame_reader};

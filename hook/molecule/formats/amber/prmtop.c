/* Amber's topology, from version 7 on: sections that each start with %FLAG and a Fortran format.
 * Fields touch each other, so they are cut by the format's width. */
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/elements.h"

static const double CHARGE_UNIT = 18.2223; /* Amber's charges in one electron's */

typedef enum section {
  POINTERS,
  NAMES,
  TYPES,
  CHARGES,
  MASSES,
  NUMBERS,
  RESIDUE_NAMES,
  RESIDUE_STARTS,
  CHAINS,
  BONDS_WITH_H,
  OTHER_BONDS,
  SECTION_COUNT
} section;

static const char *const FLAGS[SECTION_COUNT] = {"POINTERS",
                                                 "ATOM_NAME",
                                                 "AMBER_ATOM_TYPE",
                                                 "CHARGE",
                                                 "MASS",
                                                 "ATOMIC_NUMBER",
                                                 "RESIDUE_LABEL",
                                                 "RESIDUE_POINTER",
                                                 "RESIDUE_CHAINID",
                                                 "BONDS_INC_HYDROGEN",
                                                 "BONDS_WITHOUT_HYDROGEN"};

/* Places among the pointers. */
enum { ATOM_COUNT = 0, BONDS_WITH_H_COUNT = 2, RESIDUE_COUNT = 11, OTHER_BOND_COUNT = 12 };

typedef union value {
  double number;
  char label[TUG_LABEL_SIZE];
} value;

typedef struct column {
  value *values;
  size_t count, capacity;
} column;

static bool holds_labels(section s) {
  return s == NAMES || s == TYPES || s == RESIDUE_NAMES || s == CHAINS;
}

static tug_status read_values(const tug_lines *lines, section s, size_t width, column *into,
                              tug_error *error) {
  for (size_t first = 0; first < lines->length; first += width) {
    tug_field field = tug_lines_columns(lines, first, width);
    TUG_TRY(tug_reserve(&into->values, &into->capacity, into->count + 1, sizeof(value), error));
    value *next = &into->values[into->count++];
    if (holds_labels(s) ? !tug_field_label(field, next->label)
                        : !tug_field_number(field, &next->number))
      return TUG_BAD_LINE(lines, error, "'%.*s' in %s is not a %s", field.length, field.text,
                          FLAGS[s], holds_labels(s) ? "name" : "number");
  }
  return TUG_OK;
}

/* The 4 of "%FORMAT(20a4)", or 0. */
static size_t format_width(const char *text) {
  const char *letter = strpbrk(text + strlen("%FORMAT"), "aAiIeEfF");
  long width = letter ? strtol(letter + 1, NULL, 10) : 0;
  return width > 0 && width <= 80 ? (size_t)width : 0;
}

static tug_status read_sections(tug_lines *lines, column columns[SECTION_COUNT], tug_error *error) {
  section current = SECTION_COUNT;
  for (size_t width = 0;;) {
    TUG_TRY(tug_lines_next(lines, error));
    if (!lines->text)
      return TUG_OK;
    if (strncmp(lines->text, "%FLAG", 5) == 0) {
      const char *cursor = lines->text + 5;
      tug_field flag = tug_field_next(&cursor);
      for (current = 0; current < SECTION_COUNT && !tug_field_is(flag, FLAGS[current]);)
        current++;
      width = 0;
    } else if (strncmp(lines->text, "%FORMAT", 7) == 0) {
      width = format_width(lines->text);
    } else if (current < SECTION_COUNT && lines->length && strncmp(lines->text, "%COMM", 5) != 0) {
      if (!width)
        return TUG_BAD_LINE(lines, error, "%s has no %%FORMAT that can be read", FLAGS[current]);
      TUG_TRY(read_values(lines, current, width, &columns[current], error));
    }
  }
}

/* The pointers only check the sections, and size nothing. */
static tug_status check_counts(const column columns[SECTION_COUNT], tug_error *error) {
  if (columns[POINTERS].count <= OTHER_BOND_COUNT)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "not a prmtop of Amber 7 or later: it has no whole %%FLAG POINTERS");
  const value *pointers = columns[POINTERS].values;
  for (section s = NAMES; s < SECTION_COUNT; s++) {
    double wanted = s == BONDS_WITH_H    ? 3 * pointers[BONDS_WITH_H_COUNT].number
                    : s == OTHER_BONDS   ? 3 * pointers[OTHER_BOND_COUNT].number
                    : s >= RESIDUE_NAMES ? pointers[RESIDUE_COUNT].number
                                         : pointers[ATOM_COUNT].number;
    /* A line's blank labels at its end cannot be seen, so chains may be too few. */
    bool spare = s == CHAINS || ((s == NUMBERS || s == TYPES) && !columns[s].count);
    if ((double)columns[s].count != wanted && !spare)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %zu values, but POINTERS implies %.15g",
                      FLAGS[s], columns[s].count, wanted);
  }
  return TUG_OK;
}

static tug_status add_atoms(const column columns[SECTION_COUNT], tug_builder *builder,
                            tug_error *error) {
  const column *starts = &columns[RESIDUE_STARTS];
  for (size_t i = 0, residue = 0; i < columns[NAMES].count; i++) {
    residue += residue < starts->count && starts->values[residue].number == (double)i + 1;
    if (!residue || (i + 1 == columns[NAMES].count && residue < starts->count))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "RESIDUE_POINTER does not ascend from 1");
    tug_atom atom = {.resid = (int32_t)residue,
                     .mass = columns[MASSES].values[i].number,
                     .charge = columns[CHARGES].values[i].number / CHARGE_UNIT};
    if (atom.mass < 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "atom %zu has a negative mass", i + 1);
    memcpy(atom.name, columns[NAMES].values[i].label, TUG_LABEL_SIZE);
    memcpy(atom.resname, columns[RESIDUE_NAMES].values[residue - 1].label, TUG_LABEL_SIZE);
    if (columns[TYPES].count)
      memcpy(atom.type, columns[TYPES].values[i].label, TUG_LABEL_SIZE);
    if (columns[CHAINS].count == starts->count)
      memcpy(atom.chain, columns[CHAINS].values[residue - 1].label, TUG_LABEL_SIZE);
    if (columns[NUMBERS].count && fabs(columns[NUMBERS].values[i].number) < 200)
      tug_element_set(&atom, tug_element_numbered((int)columns[NUMBERS].values[i].number));
    TUG_TRY(tug_builder_add_atom(builder, &atom, NULL, error));
  }
  return TUG_OK;
}

/* A bond is its two atoms' places in an array of coordinates, and then its type. */
static tug_status add_bonds(const column *bonds, tug_builder *builder, tug_error *error) {
  for (size_t i = 0; i + 2 < bonds->count; i += 3) {
    double a = bonds->values[i].number / 3, b = bonds->values[i + 1].number / 3;
    if (!(fmin(a, b) >= 0 && fmax(a, b) < builder->structure->atom_count) || a != floor(a) ||
        b != floor(b))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "a bond names %.15g and %.15g, which are not atoms",
                      3 * a, 3 * b);
    if (a != b)
      TUG_TRY(tug_builder_add_bond(builder, (int32_t)a, (int32_t)b, error));
  }
  return TUG_OK;
}

static tug_status build(tug_lines *lines, column columns[SECTION_COUNT], tug_builder *builder,
                        tug_error *error) {
  TUG_TRY(read_sections(lines, columns, error));
  TUG_TRY(check_counts(columns, error));
  TUG_TRY(add_atoms(columns, builder, error));
  TUG_TRY(add_bonds(&columns[BONDS_WITH_H], builder, error));
  builder->structure->has = TUG_HAS_NAMES | TUG_HAS_MASSES | TUG_HAS_CHARGES | TUG_HAS_BONDS;
  return add_bonds(&columns[OTHER_BONDS], builder, error);
}

static tug_status read_lines(tug_lines *lines, tug_builder *builder, tug_error *error) {
  column columns[SECTION_COUNT] = {0};
  tug_status status = build(lines, columns, builder, error);
  for (section s = 0; s < SECTION_COUNT; s++)
    free(columns[s].values);
  return status;
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  return tug_text_structure_read(input, read_lines, builder, error);
}

static bool recognises(const tug_head *head) {
  return head->text[strspn(head->text, " \r\n")] == '%' && strstr(head->text, "%FLAG ");
}

const tug_format tug_prmtop_format = {"prmtop", " prmtop parm7 ", recognises,
                                      .read_structure = read_structure};

#include "hook/molecule/formats/pdb/pdb_record.h"

#include "hook/base/error.h"
#include "hook/molecule/model/cell_parameters.h"
#include "hook/molecule/model/elements.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static tug_pdb_record classify(const char *text) {
  if (!strncasecmp(text, "ATOM", 4) || !strncasecmp(text, "HETATM", 6))
    return isalpha((unsigned char)text[4]) && toupper(text[0]) == 'A' ? TUG_PDB_OTHER
                                                                      : TUG_PDB_ATOM;
  if (!strncasecmp(text, "CRYST1", 6))
    return TUG_PDB_CELL;
  if (!strncasecmp(text, "CONECT", 6))
    return TUG_PDB_BONDS;
  if (!strncasecmp(text, "MODEL", 5) || !strncasecmp(text, "ENDMDL", 6) ||
      (!strncasecmp(text, "END", 3) && !isalpha((unsigned char)text[3])))
    return TUG_PDB_BREAK;
  return TUG_PDB_OTHER;
}

tug_status tug_pdb_next(tug_lines *lines, tug_pdb_record *record, tug_error *error) {
  TUG_TRY(tug_lines_next(lines, error));
  *record = lines->text ? classify(lines->text) : TUG_PDB_BREAK;
  if (*record == TUG_PDB_OTHER && lines->length > 46 &&
      classify(lines->text + strspn(lines->text, " \t")) == TUG_PDB_ATOM)
    return TUG_BAD_LINE(lines, error, "an atom record must start in the first column");
  return TUG_OK;
}

/* How far right numbers that outgrew their columns have pushed the coordinates. */
static size_t overflow(const tug_lines *lines) {
  for (size_t shift = 0; shift < 6 && 50 + shift < lines->length; shift++) {
    const char *text = lines->text + shift;
    if (text[34] == '.' && text[42] == '.' && text[50] == '.')
      return shift && 53 + shift < lines->length && isdigit((unsigned char)text[53]) ? shift : 0;
  }
  return 0;
}

tug_status tug_pdb_position(const tug_lines *lines, double position[3], tug_error *error) {
  size_t first = 30 + overflow(lines);
  for (int c = 0; c < 3; c++, first += 8) {
    tug_field field = tug_lines_columns(lines, first, 8);
    if (!tug_field_number(field, &position[c]))
      return TUG_BAD_LINE(lines, error, "%c in columns %zu to %zu is '%.*s', not a number",
                          "xyz"[c], first + 1, first + 8, field.length, field.text);
  }
  if (!lines->ended && lines->length < first)
    return TUG_BAD_LINE(lines, error, "the file ends inside an atom's coordinates");
  return TUG_OK;
}

/* -1 if the text is not all digits of that base. */
static long in_base(const char *text, int base) {
  char *end;
  long value = strtol(text, &end, base);
  return *end || !isalnum((unsigned char)*text) ? -1 : value;
}

/* Past 9999, writers go on in hexadecimal (2710 or A000), in hybrid-36 (A000), or with stars. */
static bool decode_resid(const char *field, const tug_pdb_residues *residues, const tug_atom *atom,
                         int64_t *resid) {
  const tug_atom *first = &residues->first;
  if (*field == '*' || *field == '?') {
    bool same = strcmp(field, residues->field) == 0 && strcmp(atom->name, first->name) != 0 &&
                strcmp(atom->resname, first->resname) == 0;
    *resid = first->resid + !same;
    return true;
  }
  if (strcmp(field, residues->field) == 0) {
    *resid = first->resid;
    return true;
  }
  bool four = strlen(field) == 4;
  long last = in_base(residues->field, 16);
  if (four && first->resid > 9999 && last >= 0 && in_base(field, 16) == last + 1) {
    *resid = first->resid + 1;
    return true;
  }
  if (first->resid == 9999 && strcmp(field, "2710") == 0) {
    *resid = 10000;
    return true;
  }
  *resid = 0;
  if (!*field || tug_field_integer((tug_field){field, (int)strlen(field)}, resid))
    return true;
  if (four && isalpha((unsigned char)*field) && in_base(field, 36) >= 0) {
    const long block = 36L * 36 * 36;
    *resid = 10000 + in_base(field, 36) + (islower((unsigned char)*field) ? 16 : -10) * block;
    return true;
  }
  *resid = in_base(field, 16);
  return four && *resid >= 0;
}

static char letter_at(const tug_lines *lines, size_t column) {
  return *tug_lines_columns(lines, column, 1).text;
}

static size_t digits_at(const tug_lines *lines, size_t column, size_t most) {
  size_t count = 0;
  while (count < most && isdigit((unsigned char)letter_at(lines, column + count)))
    count++;
  return count;
}

/* Scripts put computed values here, so "inf" and "nan" are numbers too. */
static bool parse_flag(const tug_lines *lines, size_t first, float *value) {
  tug_field field = tug_lines_columns(lines, first, 6);
  double number = 0;
  char text[TUG_LABEL_SIZE], *end = NULL;
  if (field.length && *field.text != '*' && !tug_field_number(field, &number)) {
    tug_field_label(field, text);
    number = strtod(text, &end);
  }
  bool sound = !end || !*end;
  *value = sound ? (float)number : 0;
  return sound;
}

bool tug_pdb_flags(const tug_lines *lines, tug_atom *atom) {
  size_t late = overflow(lines);
  bool sound = parse_flag(lines, 54 + late, &atom->occupancy);
  return parse_flag(lines, 60 + late, &atom->beta) && sound;
}

tug_status tug_pdb_atom(const tug_lines *lines, tug_pdb_residues *residues, tug_atom *atom,
                        tug_error *error) {
  size_t late = overflow(lines), early = digits_at(lines, 11, late);
  *atom = (tug_atom){.altloc = letter_at(lines, 16 + early)};
  tug_field_label(tug_lines_columns(lines, 12 + early, 4), atom->name);
  memcpy(atom->type, atom->name, sizeof atom->type);
  tug_field_label(tug_lines_columns(lines, 17 + early, 4), atom->resname);
  atom->chain[0] = letter_at(lines, 21 + early);
  tug_field_label(tug_lines_columns(lines, 72 + late, 4), atom->segname);
  tug_field symbol = tug_lines_columns(lines, 76 + late, 2);
  tug_element_set(atom, tug_element_find(symbol.text, (size_t)symbol.length));

  /* A digit where the insertion code belongs is the residue number's. */
  size_t width = 4 + digits_at(lines, 26 + early, 3);
  char field[TUG_LABEL_SIZE];
  tug_field_label(tug_lines_columns(lines, 22 + early, width), field);
  atom->insertion = letter_at(lines, 22 + early + width);
  int64_t resid;
  if (!decode_resid(field, residues, atom, &resid))
    return TUG_BAD_LINE(lines, error, "'%s' in columns 23 to 26 is not a residue number", field);
  atom->resid = (int32_t)resid;
  if (atom->resid != residues->first.resid || strcmp(field, residues->field) != 0) {
    residues->first = *atom;
    memcpy(residues->field, field, sizeof field);
  }
  return TUG_OK;
}

tug_status tug_pdb_cell(const tug_lines *lines, double cell[9], tug_error *error) {
  static const size_t edges[] = {6, 15, 24, 33, 40, 47, 54};
  double columns[6], words[6];
  bool in_columns = true, in_words = true;
  const char *cursor = lines->text + edges[0];
  for (int i = 0; i < 6; i++) {
    in_columns &=
        tug_field_number(tug_lines_columns(lines, edges[i], edges[i + 1] - edges[i]), &columns[i]);
    in_words &= tug_field_number(tug_field_next(&cursor), &words[i]);
  }
  const double *values = in_words ? words : columns;
  if (!(in_words || in_columns) || !tug_cell_from_degrees(values, values + 3, cell))
    return TUG_BAD_LINE(lines, error, "CRYST1 does not hold the lengths and angles of a cell");
  return TUG_OK;
}

uint64_t tug_pdb_serial(const tug_lines *lines, size_t column) {
  tug_field field = tug_lines_columns(lines, column, 5);
  uint64_t key = 0;
  for (int i = 0; i < field.length; i++)
    if (key || field.text[i] != '0' || i == field.length - 1)
      key = key << 8 | (unsigned char)field.text[i];
  return key;
}

/* PSF. Every dialect keeps a blank between fields, so one reader of words serves CHARMM, X-PLOR,
 * EXT and NAMD's free format. Only a line with blank fields is read by its columns. */
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

enum { SEGMENT, RESID, RESNAME, NAME, TYPE, CHARGE, MASS, FIELD_COUNT };

/* Moves to the line "COUNT !TITLE"; `*count` is -1 if there is none. */
static tug_status find_section(tug_lines *lines, const char *title, int64_t *count,
                               tug_error *error) {
  for (*count = -1;;) {
    TUG_TRY(tug_lines_next(lines, error));
    if (!lines->text)
      return TUG_OK;
    const char *mark = strchr(lines->text, '!');
    int64_t value;
    if (mark && strncasecmp(mark + 1, title, strlen(title)) == 0 &&
        tug_field_integer(tug_lines_columns(lines, 0, (size_t)(mark - lines->text)), &value)) {
      *count = value;
      return value >= 0 ? TUG_OK : TUG_BAD_LINE(lines, error, "the count is negative");
    }
  }
}

/* The next line with anything on it, of a section that holds `count` items and gave `done`. */
static tug_status next_entry(tug_lines *lines, const char *items, int64_t done, int64_t count,
                             tug_error *error) {
  do
    TUG_TRY(tug_lines_next(lines, error));
  while (lines->text && lines->length == 0);
  if (!lines->text || strstr(lines->text, "!N"))
    return TUG_BAD_LINE(lines, error, "the %s end after %" PRId64 " of %" PRId64, items, done,
                        count);
  return TUG_OK;
}

/* A number that may carry an insertion code, as in 27A. */
static bool parse_resid(tug_field field, tug_atom *atom) {
  bool lettered = field.length > 1 && isalpha((unsigned char)field.text[field.length - 1]);
  int64_t resid;
  if (!tug_field_integer((tug_field){field.text, field.length - lettered}, &resid) ||
      llabs(resid) > INT32_MAX)
    return false;
  atom->resid = (int32_t)resid;
  if (lettered)
    atom->insertion = field.text[field.length - 1];
  return true;
}

/* VMD writes blanks for the names that a system lacks. True if the line has some, and has its
 * numbers in the columns of the standard or the extended layout. */
static bool cut_columns(const tug_lines *lines, tug_field fields[FIELD_COUNT]) {
  static const size_t layouts[][FIELD_COUNT + 1] = {{8, 13, 18, 23, 28, 33, 44, 62},
                                                    {10, 19, 28, 37, 46, 53, 66, 82}};
  for (size_t form = 0; form < TUG_LENGTH(layouts); form++) {
    const size_t *edges = layouts[form];
    bool fits = lines->length > edges[MASS], blank = false;
    for (int i = 0; fits && i < FIELD_COUNT; i++) {
      fields[i] = tug_lines_columns(lines, edges[i], edges[i + 1] - edges[i]);
      fits = (i >= CHARGE || lines->text[edges[i]] == ' ') &&
             !memchr(fields[i].text, ' ', (size_t)fields[i].length);
      blank |= i > RESID && fields[i].length == 0;
    }
    double number;
    if (fits && blank && parse_resid(fields[RESID], &(tug_atom){0}) &&
        tug_field_number(fields[CHARGE], &number) && tug_field_number(fields[MASS], &number))
      return true;
  }
  return false;
}

static tug_status parse_atom(const tug_lines *lines, tug_atom *atom, tug_error *error) {
  const char *cursor = lines->text;
  tug_field words[FIELD_COUNT + 1], *fields = words + 1;
  bool by_columns = cut_columns(lines, fields);
  for (int i = 0; !by_columns && i <= FIELD_COUNT; i++)
    words[i] = tug_field_next(&cursor);
  if (!parse_resid(fields[RESID], atom)) {
    /* The segment may be blank. */
    if (!parse_resid(fields[SEGMENT], atom))
      return TUG_BAD_LINE(lines, error, "'%.*s' is not a residue number", fields[RESID].length,
                          fields[RESID].text);
    fields = words;
    fields[SEGMENT].length = 0;
  }
  char *labels[] = {[SEGMENT] = atom->segname,
                    [RESNAME] = atom->resname,
                    [NAME] = atom->name,
                    [TYPE] = atom->type};
  for (int i = SEGMENT; i <= TYPE; i++)
    if (labels[i] && !tug_field_label(fields[i], labels[i]))
      return TUG_BAD_LINE(lines, error, "'%.*s' is longer than %d characters", fields[i].length,
                          fields[i].text, TUG_LABEL_SIZE - 1);
  if (!tug_field_number(fields[CHARGE], &atom->charge) ||
      !tug_field_number(fields[MASS], &atom->mass) || atom->mass < 0)
    return TUG_BAD_LINE(lines, error, "'%.*s' and '%.*s' are not a charge and a mass",
                        fields[CHARGE].length, fields[CHARGE].text, fields[MASS].length,
                        fields[MASS].text);
  atom->chain[0] = atom->segname[0]; /* as in VMD */
  return TUG_OK;
}

static tug_status read_atoms(tug_lines *lines, tug_builder *builder, tug_error *error) {
  int64_t count;
  TUG_TRY(find_section(lines, "NATOM", &count, error));
  if (count < 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a PSF file: it has no line 'COUNT !NATOM'");
  builder->structure->has = TUG_HAS_NAMES | TUG_HAS_CHARGES;
  for (int64_t i = 0; i < count; i++) {
    tug_atom atom = {0};
    TUG_TRY(next_entry(lines, "atoms", i, count, error));
    TUG_TRY(parse_atom(lines, &atom, error));
    TUG_TRY(tug_builder_add_atom(builder, &atom, NULL, error));
    if (atom.mass > 0)
      builder->structure->has |= TUG_HAS_MASSES;
  }
  return TUG_OK;
}

/* After a section comes another or nothing: more entries mean that its count was wrong. */
static tug_status end_section(tug_lines *lines, const char *items, tug_error *error) {
  do
    TUG_TRY(tug_lines_next(lines, error));
  while (lines->text && lines->length == 0);
  if (lines->text && !strchr(lines->text, '!') &&
      isdigit((unsigned char)*tug_lines_columns(lines, 0, lines->length).text))
    return TUG_BAD_LINE(lines, error, "more %s than the section's count", items);
  lines->again = true;
  return TUG_OK;
}

static tug_status read_bonds(tug_lines *lines, tug_builder *builder, tug_error *error) {
  tug_structure *structure = builder->structure;
  int64_t count, ends[2] = {0};
  TUG_TRY(find_section(lines, "NBOND", &count, error));
  const char *cursor = "";
  for (int64_t i = 0; i < 2 * count; i++) {
    if (!*cursor) {
      TUG_TRY(next_entry(lines, "bonds", i / 2, count, error));
      cursor = lines->text;
    }
    tug_field word = tug_field_next(&cursor);
    int64_t *end = &ends[i % 2];
    if (!tug_field_integer(word, end) || *end < 1 || *end > structure->atom_count)
      return TUG_BAD_LINE(lines, error, "a bond names atom '%.*s', not one of 1 to %d", word.length,
                          word.text, structure->atom_count);
    if (i % 2 && ends[0] != ends[1])
      TUG_TRY(tug_builder_add_bond(builder, (int32_t)ends[0] - 1, (int32_t)ends[1] - 1, error));
  }
  if (*cursor)
    return TUG_BAD_LINE(lines, error, "more bonds than the section's count");
  if (count > 0)
    structure->has |= TUG_HAS_BONDS;
  return end_section(lines, "bonds", error);
}

static tug_status read_sections(tug_lines *lines, tug_builder *builder, tug_error *error) {
  TUG_TRY(read_atoms(lines, builder, error));
  TUG_TRY(end_section(lines, "atoms", error));
  return read_bonds(lines, builder, error);
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  return tug_text_structure_read(input, read_sections, builder, error);
}

static bool recognises(const tug_head *head) {
  return strncmp(head->text, "PSF", 3) == 0 && strstr(head->text, "!NTITLE");
}

const tug_format tug_psf_format = {"PSF",
                                   " psf ",
                                   recognises,
                                   read_structure,
                                   NULL,
                                   tug_psf_print,
                                   TUG_WRITES_LABELS | TUG_WRITES_ANY_CELL};

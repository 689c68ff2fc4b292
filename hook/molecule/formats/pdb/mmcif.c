/* mmCIF: the cell, and the first model of the loop of _atom_site. Where the file has both, names
 * and numbers are the authors', which are those of the same entry's PDB file. */
#include "hook/base/log.h"
#include "hook/molecule/formats/text_frames.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/elements.h"

#include <strings.h>

enum { MOST_COLUMNS = 128 };

/* An author's column follows the one that it replaces. */
typedef enum role {
  NAME,
  AUTHOR_NAME,
  RESNAME,
  AUTHOR_RESNAME,
  CHAIN,
  AUTHOR_CHAIN,
  RESID,
  AUTHOR_RESID,
  ALTLOC,
  INSERTION,
  ELEMENT,
  X,
  Y,
  Z,
  OCCUPANCY,
  BETA,
  MODEL,
  ROLE_COUNT
} role;

static const char *const COLUMNS[ROLE_COUNT] = {
    "label_atom_id",  "auth_atom_id",      "label_comp_id", "auth_comp_id", "label_asym_id",
    "auth_asym_id",   "label_seq_id",      "auth_seq_id",   "label_alt_id", "pdbx_PDB_ins_code",
    "type_symbol",    "Cartn_x",           "Cartn_y",       "Cartn_z",      "occupancy",
    "B_iso_or_equiv", "pdbx_PDB_model_num"};
static const char *const CELL_TAGS[6] = {"_cell.length_a",   "_cell.length_b",
                                         "_cell.length_c",   "_cell.angle_alpha",
                                         "_cell.angle_beta", "_cell.angle_gamma"};

typedef struct cif_reader {
  tug_lines *lines;
  const char *rest; /* of the line */
  tug_field token;  /* its text is NULL at the file's end */
  bool quoted;
  char values[ROLE_COUNT][32], first_model[32]; /* of one row, which may span lines */
  bool later_models;
} cif_reader;

/* A text field runs from a line that starts with ';' to the next. None is used, so it is empty. */
static tug_status next_line(cif_reader *r, bool *is_text, tug_error *error) {
  TUG_TRY(tug_lines_next(r->lines, error));
  *is_text = r->lines->text && *r->lines->text == ';';
  for (bool inside = *is_text; inside; inside = r->lines->text && *r->lines->text != ';')
    TUG_TRY(tug_lines_next(r->lines, error));
  r->rest = r->lines->text ? r->lines->text + *is_text : NULL;
  return TUG_OK;
}

static tug_status next_token(cif_reader *r, tug_error *error) {
  r->quoted = false;
  while (r->rest && !r->quoted && (!*(r->rest += strspn(r->rest, " \t")) || *r->rest == '#'))
    TUG_TRY(next_line(r, &r->quoted, error));
  if (!r->rest || r->quoted) {
    r->token = (tug_field){r->rest, 0};
    return TUG_OK;
  }
  char quote = *r->rest;
  r->quoted = quote == '"' || quote == '\'';
  if (!r->quoted) {
    r->token = tug_field_next(&r->rest);
    return TUG_OK;
  }
  const char *start = r->rest + 1, *end = start; /* only a quote before a blank ends it */
  while (*end && !(*end == quote && (!end[1] || end[1] == ' ' || end[1] == '\t')))
    end++;
  r->token = (tug_field){start, (int)(end - start)};
  r->rest = end + (*end != 0);
  return TUG_OK;
}

static bool starts_with(const cif_reader *r, const char *text) {
  return r->token.text && !r->quoted && strncasecmp(r->token.text, text, strlen(text)) == 0;
}

static bool is_tag(const cif_reader *r, size_t skipped, const char *name) {
  return (size_t)r->token.length == skipped + strlen(name) &&
         strncasecmp(r->token.text + skipped, name, strlen(name)) == 0;
}

static bool is_value(const cif_reader *r) {
  return r->token.text && !starts_with(r, "_") && !starts_with(r, "loop_") &&
         !starts_with(r, "data_");
}

static tug_field value_of(const cif_reader *r, role which) {
  const char *text = r->values[which];
  if (which < ALTLOC && *r->values[which + 1])
    text = r->values[which + 1];
  return (tug_field){text, (int)strlen(text)};
}

static tug_status add_atom(cif_reader *r, tug_builder *builder, tug_error *error) {
  tug_structure *structure = builder->structure;
  if (!structure->atom_count)
    memcpy(r->first_model, r->values[MODEL], sizeof r->first_model);
  r->later_models |= strcmp(r->first_model, r->values[MODEL]) != 0;
  if (strcmp(r->first_model, r->values[MODEL]) != 0)
    return TUG_OK;
  tug_atom atom = {.altloc = *r->values[ALTLOC], .insertion = *r->values[INSERTION]};
  double position[3], flags[2] = {0};
  int64_t resid = 0;
  for (int c = 0; c < 3; c++)
    if (!tug_field_number(value_of(r, X + c), &position[c]))
      return TUG_BAD_LINE(r->lines, error, "%s is '%s', not a number", COLUMNS[X + c],
                          r->values[X + c]);
  if (!tug_field_label(value_of(r, NAME), atom.name) ||
      !tug_field_label(value_of(r, RESNAME), atom.resname) ||
      !tug_field_label(value_of(r, CHAIN), atom.chain))
    return TUG_BAD_LINE(r->lines, error, "a name is longer than %d characters", TUG_LABEL_SIZE - 1);
  if (value_of(r, RESID).length && !tug_field_integer(value_of(r, RESID), &resid))
    return TUG_BAD_LINE(r->lines, error, "'%s' is not a residue number", value_of(r, RESID).text);
  for (int i = 0; i < 2; i++)
    if (*r->values[OCCUPANCY + i] && !tug_field_number(value_of(r, OCCUPANCY + i), &flags[i]) &&
        !structure->bad_beta_line)
      structure->bad_beta_line = r->lines->number;
  atom.resid = (int32_t)resid;
  atom.occupancy = (float)flags[0];
  atom.beta = (float)flags[1];
  memcpy(atom.type, atom.name, sizeof atom.type);
  tug_element_set(&atom, tug_element_find(r->values[ELEMENT], strlen(r->values[ELEMENT])));
  return tug_builder_add_atom(builder, &atom, position, error);
}

/* From the loop's first tag to the token after its last value. */
static tug_status read_atoms(cif_reader *r, tug_builder *builder, tug_error *error) {
  role roles[MOST_COLUMNS];
  int count = 0, column = 0;
  for (; starts_with(r, "_atom_site."); count++) {
    if (count == MOST_COLUMNS)
      return TUG_BAD_LINE(r->lines, error, "more than %d columns", MOST_COLUMNS);
    for (roles[count] = 0;
         roles[count] < ROLE_COUNT && !is_tag(r, strlen("_atom_site."), COLUMNS[roles[count]]);)
      roles[count]++;
    TUG_TRY(next_token(r, error));
  }
  for (; count && is_value(r); column = (column + 1) % count) {
    bool absent = !r->quoted && r->token.length == 1 && strchr(".?", *r->token.text);
    if (roles[column] < ROLE_COUNT)
      snprintf(r->values[roles[column]], sizeof *r->values, "%.*s", absent ? 0 : r->token.length,
               r->token.text);
    if (column + 1 == count)
      TUG_TRY(add_atom(r, builder, error));
    TUG_TRY(next_token(r, error));
  }
  return column ? TUG_BAD_LINE(r->lines, error, "the atoms end inside a row") : TUG_OK;
}

static tug_status read_items(cif_reader *r, tug_builder *builder, tug_error *error) {
  double cell[6] = {0, 0, 0, 90, 90, 90};
  TUG_TRY(next_token(r, error));
  while (r->token.text && !(starts_with(r, "data_") && builder->structure->atom_count)) {
    if (starts_with(r, "_atom_site.")) {
      TUG_TRY(read_atoms(r, builder, error));
      continue;
    }
    int which = 0;
    while (which < 6 && !(starts_with(r, "_cell.") && is_tag(r, 0, CELL_TAGS[which])))
      which++;
    TUG_TRY(next_token(r, error));
    double number;
    if (which < 6 && is_value(r) && tug_field_number(r->token, &number))
      cell[which] = number;
  }
  tug_structure *structure = builder->structure;
  structure->has = TUG_HAS_NAMES | (structure->bad_beta_line ? 0 : TUG_HAS_BETA);
  if (!structure->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it has no loop of _atom_site.Cartn_x: a small molecule's CIF is not mmCIF");
  return tug_cell_from_degrees(cell, cell + 3, structure->cell)
             ? TUG_OK
             : TUG_FAIL(error, TUG_ERROR_INPUT, "_cell does not hold a cell's lengths and angles");
}

static tug_status read_structure(const tug_input *input, tug_builder *builder, tug_error *error) {
  cif_reader reader = {.rest = ""};
  TUG_TRY(tug_lines_of(input, &reader.lines, error));
  tug_status status = read_items(&reader, builder, error);
  tug_lines_close(reader.lines);
  if (reader.later_models)
    tug_note("%s: only the first model is used", input->path);
  return status;
}

static bool recognises(const tug_head *head) {
  return (strncmp(head->text, "data_", 5) == 0 || strstr(head->text, "\ndata_")) &&
         strstr(head->text, "\n_");
}

const tug_format tug_mmcif_format = {"mmCIF", " cif mmcif pdbx ", recognises, read_structure,
                                     .reader = &tug_lone_frame_reader};

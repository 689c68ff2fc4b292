#include "hook/analysis/table.h"

#include "hook/analysis/breaks.h"
#include "hook/molecule/formats/lines.h"
#include "hook/molecule/model/array.h"

#include <math.h>
#include <strings.h>

enum { VERSION = 1 };
enum { STEP, TIME, POSITION, TARGET, FORCE, ENERGY, WORK, COLUMNS };

static const struct column {
  const char *name, *unit; /* NULL for a column in the variable's unit, which may hold NaN */
  size_t offset;
} columns[COLUMNS] = {
    {"step", "", offsetof(tug_row, step)},
    {"time", "[ps]", offsetof(tug_row, time)},
    {"position", NULL, offsetof(tug_row, position)},
    {"target", NULL, offsetof(tug_row, target)},
    {"force", NULL, offsetof(tug_row, force)},
    {"energy", "[kcal/mol]", offsetof(tug_row, energy)},
    {"work", "[kcal/mol]", offsetof(tug_row, work)},
};

typedef struct reader {
  tug_lines *lines;
  tug_table *table;
  bool titled;
  int width;          /* of a row; 0 until the columns have been named */
  int place[COLUMNS]; /* in a row, or -1 */
  bool has_unit;      /* a header has given one */
  double largest_force, period;
  bool states_breaks;   /* the writer of the rows being read is one that does */
  size_t unstated_rows; /* the first rows, from a writer that does not */
} reader;

static bool spells(const char *text, size_t length, const char *word) {
  return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

typedef struct heading {
  char text[TUG_UNIT_SIZE + 32];
} heading;

static heading heading_of(int column, const char *unit) {
  heading made;
  const char *name = columns[column].name;
  if (columns[column].unit)
    snprintf(made.text, sizeof made.text, "%s%s", name, columns[column].unit);
  else if (column == FORCE)
    snprintf(made.text, sizeof made.text, "%s[kcal/mol%s%s]", name, *unit ? "/" : "", unit);
  else
    snprintf(made.text, sizeof made.text, "%s[%s]", name, unit);
  return made;
}

/* A pure number's unit may be written as [1], as [] or not at all. */
static tug_status read_unit(reader *self, tug_field position, tug_error *error) {
  char unit[TUG_UNIT_SIZE] = "";
  int start = (int)strlen(columns[POSITION].name) + 1, length = position.length - start - 1;
  if (length >= TUG_UNIT_SIZE)
    return TUG_BAD_LINE(self->lines, error, "the unit is longer than %d characters",
                        TUG_UNIT_SIZE - 1);
  if (length > 0 && !spells(position.text + start, (size_t)length, "1"))
    memcpy(unit, position.text + start, (size_t)length);
  if (self->has_unit && strcasecmp(unit, self->table->unit) != 0)
    return TUG_BAD_LINE(self->lines, error, "the unit changes from '%s' to '%s'", self->table->unit,
                        unit);
  self->has_unit = true;
  memcpy(self->table->unit, unit, sizeof unit);
  return TUG_OK;
}

static tug_status check_heading(const reader *self, int column, tug_field field, tug_error *error) {
  const char *unit = self->table->unit;
  heading wanted = heading_of(column, unit);
  size_t length = (size_t)field.length;
  if (!field.length)
    return TUG_BAD_LINE(self->lines, error, "no column is named '%s'", wanted.text);
  bool is_pure = !*unit && !columns[column].unit &&
                 (spells(field.text, length, heading_of(column, "1").text) ||
                  (column != FORCE && spells(field.text, length, columns[column].name)));
  if (!is_pure && !spells(field.text, length, wanted.text))
    return TUG_BAD_LINE(self->lines, error, "the column '%.*s' should be '%s'", field.length,
                        field.text, wanted.text);
  return TUG_OK;
}

/* Returns in `several` whether some column is named like `phi.position`. */
static tug_status find_columns(reader *self, const char *cursor, tug_field fields[COLUMNS],
                               bool *several, tug_error *error) {
  static const char suffix[] = ".position";
  for (int c = 0; c < COLUMNS; c++)
    self->place[c] = -1;
  for (tug_field field; (field = tug_field_next(&cursor)).length; self->width++) {
    size_t length = strcspn(field.text, "[ \t");
    *several |= length > strlen(suffix) &&
                spells(field.text + length - strlen(suffix), strlen(suffix), suffix);
    for (int c = 0; c < COLUMNS; c++) {
      if (!spells(field.text, length, columns[c].name))
        continue;
      if (self->place[c] >= 0)
        return TUG_BAD_LINE(self->lines, error, "two columns are named '%s'", columns[c].name);
      self->place[c] = self->width;
      fields[c] = field;
    }
  }
  return TUG_OK;
}

static tug_status read_names(reader *self, const char *cursor, tug_error *error) {
  tug_field fields[COLUMNS] = {0};
  bool several = false;
  TUG_TRY(find_columns(self, cursor, fields, &several, error));
  if (fields[STEP].length && !fields[FORCE].length && !fields[ENERGY].length &&
      !fields[WORK].length)
    return TUG_BAD_LINE(self->lines, error,
                        "the table has no force, energy or work to draw: it holds only "
                        "variables, as 'record' writes them; give the table of a bias");
  several &= !fields[POSITION].length;
  self->table->several_variables |= several;
  if (!several && !fields[POSITION].length)
    return TUG_BAD_LINE(self->lines, error, "no column is named 'position'");
  if (!several)
    TUG_TRY(read_unit(self, fields[POSITION], error));
  for (int c = 0; c < COLUMNS; c++)
    if (fields[c].length || (c != TIME && (columns[c].unit || !several)))
      TUG_TRY(check_heading(self, c, fields[c], error));
  return TUG_OK;
}

/* The number after `key:` in a YAML flow mapping on one line, or NaN. */
static double number_at(const char *mapping, const char *key) {
  size_t length = strlen(key);
  for (const char *at = mapping; (at = strpbrk(at, "{,"));) {
    at += 1 + strspn(at + 1, " \t");
    if (strncasecmp(at, key, length) != 0 || at[length] != ':')
      continue;
    at += length + 1 + strspn(at + length + 1, " \t");
    double value;
    return tug_field_number((tug_field){at, (int)strcspn(at, ",} \t")}, &value) ? value : NAN;
  }
  return NAN;
}

/* A comment of the form `word: {...}`. Words that are not known here are plain comments. */
static tug_status read_statement(reader *self, const char *text, tug_error *error) {
  tug_field word = tug_field_next(&text);
  size_t length = (size_t)word.length;
  if (!self->lines->ended || text[strspn(text, " \t")] != '{')
    return TUG_OK;
  if (spells(word.text, length, "variable:"))
    self->period = number_at(text, "period");
  self->states_breaks |= spells(word.text, length, "bias:");
  bool gap = spells(word.text, length, "gap:");
  if (!gap && !spells(word.text, length, "reset:"))
    return TUG_OK;
  tug_break found = {gap ? TUG_GAP : TUG_WORK_RESET, number_at(text, gap ? "first" : "step"),
                     number_at(text, gap ? "last" : "step"), self->lines->number};
  if (!(found.first <= found.last))
    return TUG_BAD_LINE(self->lines, error, "%s",
                        gap ? "a gap needs its 'first' and its 'last' step, in that order"
                            : "a reset needs its 'step'");
  return tug_breaks_add(self->table, found, error);
}

/* The names follow the title. Both come again where tables were joined end to end. */
static tug_status read_comment(reader *self, const char *text, tug_error *error) {
  static const char title[] = "mdtug table, version ";
  text += strspn(text, " \t");
  if (strncasecmp(text, title, strlen(title)) != 0)
    return self->titled && !self->width ? read_names(self, text, error)
                                        : read_statement(self, text, error);
  text += strlen(title);
  tug_field field = tug_field_next(&text);
  int64_t version;
  if (!tug_field_integer(field, &version) || version != VERSION)
    return TUG_BAD_LINE(self->lines, error, "the table has version %.*s, and this mdtug reads %d",
                        field.length, field.text, VERSION);
  self->titled = true;
  self->states_breaks = false;
  self->width = 0;
  return TUG_OK;
}

static bool parse_value(tug_field field, int column, double *value) {
  if (tug_field_number(field, value))
    return column != STEP || *value == floor(*value);
  *value = NAN;
  int sign = *field.text == '-';
  return !columns[column].unit && spells(field.text + sign, (size_t)(field.length - sign), "nan");
}

/* Whether the rest of a line is the beginning of a value. */
static bool is_cut_short(const char *text) {
  text += *text == '-';
  size_t length = strlen(text);
  if (length < 3 && strncmp(text, "nan", length) == 0)
    return true;
  return strspn(text, "0123456789.e+-") == length && strchr("e+-", text[length - 1]);
}

/* A writer that dies leaves part of a row, and the next one ends that line and goes on below. */
static tug_status parse_row(const reader *self, tug_row *row, bool *torn, tug_error *error) {
  const char *cursor = self->lines->text;
  int count = 0;
  *torn = true;
  for (tug_field field; (field = tug_field_next(&cursor)).length; count++)
    for (int c = 0; c < COLUMNS; c++) {
      double value;
      if (self->place[c] != count)
        continue;
      if (parse_value(field, c, &value))
        memcpy((char *)row + columns[c].offset, &value, sizeof value);
      else if (is_cut_short(field.text))
        return TUG_OK;
      else
        return TUG_BAD_LINE(self->lines, error, "the %s, '%.*s', is not a %s number",
                            columns[c].name, field.length < 40 ? field.length : 40, field.text,
                            c == STEP ? "whole" : "finite");
    }
  if (count > self->width)
    return TUG_BAD_LINE(self->lines, error, "%d values, but the header names %d columns", count,
                        self->width);
  *torn = count < self->width || !self->lines->ended;
  return TUG_OK;
}

/* Whether the work changes by more than the spring could have done. */
static bool work_jumps(const reader *self, const tug_row *from, const tug_row *to) {
  return fabs(to->work - from->work) > 2 * self->largest_force * fabs(to->target - from->target);
}

/* The target goes on from the row before, and the position is the image nearest to the target. */
static void unwrap(double period, const tug_row *before, tug_row *row) {
  if (before && isfinite(before->target))
    row->target -= period * round((row->target - before->target) / period);
  if (isfinite(row->target))
    row->position -= period * round((row->position - row->target) / period);
}

/* `row` replaces all rows but the first `kept`. */
static tug_status note_restart(const reader *self, size_t kept, const tug_row *row,
                               tug_error *error) {
  tug_table *table = self->table;
  tug_break found = {kept ? TUG_WORK_JUMP : TUG_STEP_RESET, row->step, row->step,
                     self->lines->number};
  bool broken = kept ? work_jumps(self, &table->rows[kept - 1], row)
                     : table->rows[table->count - 1].work != 0;
  bool stated = table->break_count && table->breaks[table->break_count - 1].first == row->step;
  return broken && !stated && !self->states_breaks ? tug_breaks_add(table, found, error) : TUG_OK;
}

static tug_status read_row(reader *self, tug_error *error) {
  tug_table *table = self->table;
  if (!self->width)
    return TUG_BAD_LINE(self->lines, error, "%s",
                        self->titled ? "a row comes before the line that names the columns"
                                     : "not a table: '# mdtug table, version 1' should come first; "
                                       "give the file that a client's 'table' key names");
  tug_row row = {.position = NAN, .target = NAN, .force = NAN};
  bool torn;
  TUG_TRY(parse_row(self, &row, &torn, error));
  if (torn) {
    if (table->torn++ == 0)
      table->first_torn = self->lines->number;
    return TUG_OK;
  }
  size_t kept = table->count;
  while (kept && table->rows[kept - 1].step >= row.step)
    kept--;
  self->largest_force = fmax(self->largest_force, fabs(row.force));
  if (self->period > 0)
    unwrap(self->period, kept ? &table->rows[kept - 1] : NULL, &row);
  if (kept < table->count) {
    tug_breaks_rewind(table, row.step);
    TUG_TRY(note_restart(self, kept, &row, error));
  }
  if (!self->states_breaks)
    self->unstated_rows = kept + 1;
  else if (self->unstated_rows > kept)
    self->unstated_rows = kept;
  table->replaced += (int64_t)(table->count - kept);
  TUG_TRY(tug_reserve(&table->rows, &table->capacity, kept + 1, sizeof row, error));
  table->rows[kept] = row;
  table->count = kept + 1;
  return TUG_OK;
}

static tug_status read_lines(reader *self, tug_error *error) {
  for (;;) {
    TUG_TRY(tug_lines_next(self->lines, error));
    const char *text = self->lines->text;
    if (!text)
      break;
    text += strspn(text, " \t");
    if (*text)
      TUG_TRY(*text == '#' ? read_comment(self, text + 1, error) : read_row(self, error));
  }
  if (!self->table->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the table has no %srows",
                    self->table->torn ? "complete " : "");
  /* One row more, since a break may lie where the one writer took over from the other. */
  size_t count = self->unstated_rows + (self->unstated_rows < self->table->count);
  return tug_breaks_infer(self->table, count, error);
}

tug_status tug_table_read(const char *path, tug_table *table, tug_error *error) {
  *table = (tug_table){0};
  reader self = {.table = table};
  TUG_TRY(tug_lines_open(path, &self.lines, error));
  tug_status status = read_lines(&self, error);
  tug_lines_close(self.lines);
  return status;
}

void tug_table_free(tug_table *table) {
  free(table->rows);
  free(table->breaks);
}

#include "hook/analysis/table.h"

#include "hook/molecule/formats/lines.h"
#include "hook/molecule/model/array.h"

#include <math.h>
#include <strings.h>

enum { VERSION = 1, STEP = 0, TIME = 1, COLUMNS = 7 };

static const struct column {
  const char *name, *unit;
  size_t offset;
  bool nullable;
} columns[COLUMNS] = {
    {"step", "", offsetof(tug_row, step), false},
    {"time", "[ps]", offsetof(tug_row, time), false},
    {"position", "[A]", offsetof(tug_row, position), true},
    {"target", "[A]", offsetof(tug_row, target), true},
    {"force", "[kcal/mol/A]", offsetof(tug_row, force), true},
    {"energy", "[kcal/mol]", offsetof(tug_row, energy), false},
    {"work", "[kcal/mol]", offsetof(tug_row, work), false},
};

typedef struct reader {
  tug_lines *lines;
  tug_table *table;
  bool titled;
  int width;          /* of a row; 0 until the columns have been named */
  int place[COLUMNS]; /* in a row, or -1 */
  double largest_force;
} reader;

static bool spells(const char *text, size_t length, const char *word) {
  return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static tug_status read_names(reader *self, const char *cursor, tug_error *error) {
  for (int c = 0; c < COLUMNS; c++)
    self->place[c] = -1;
  for (tug_field field; (field = tug_field_next(&cursor)).length; self->width++) {
    size_t length = strcspn(field.text, "[ \t");
    for (int c = 0; c < COLUMNS; c++) {
      if (!spells(field.text, length, columns[c].name))
        continue;
      if (!spells(field.text + length, (size_t)field.length - length, columns[c].unit))
        return TUG_BAD_LINE(self->lines, error, "the column '%.*s' should be '%s%s'", field.length,
                            field.text, columns[c].name, columns[c].unit);
      if (self->place[c] >= 0)
        return TUG_BAD_LINE(self->lines, error, "two columns are named '%s'", columns[c].name);
      self->place[c] = self->width;
    }
  }
  for (int c = 0; c < COLUMNS; c++)
    if (self->place[c] < 0 && c != TIME)
      return TUG_BAD_LINE(self->lines, error, "no column is named '%s%s'", columns[c].name,
                          columns[c].unit);
  return TUG_OK;
}

/* The names follow the title. Both come again where tables were joined end to end. */
static tug_status read_comment(reader *self, const char *text, tug_error *error) {
  static const char title[] = "mdtug table, version ";
  text += strspn(text, " \t");
  if (strncasecmp(text, title, strlen(title)) != 0)
    return self->titled && !self->width ? read_names(self, text, error) : TUG_OK;
  text += strlen(title);
  tug_field field = tug_field_next(&text);
  int64_t version;
  if (!tug_field_integer(field, &version) || version != VERSION)
    return TUG_BAD_LINE(self->lines, error, "the table has version %.*s, and this mdtug reads %d",
                        field.length, field.text, VERSION);
  self->titled = true;
  self->width = 0;
  return TUG_OK;
}

static bool parse_value(tug_field field, int column, double *value) {
  if (tug_field_number(field, value))
    return column != STEP || *value == floor(*value);
  *value = NAN;
  int sign = *field.text == '-';
  return columns[column].nullable &&
         spells(field.text + sign, (size_t)(field.length - sign), "nan");
}

/* Whether the rest of a line is the beginning of a value. */
static bool is_stump(const char *text) {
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
      else if (is_stump(field.text))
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

static tug_status read_row(reader *self, tug_error *error) {
  tug_table *table = self->table;
  if (!self->width)
    return TUG_BAD_LINE(self->lines, error, "%s",
                        self->titled ? "a row comes before the line that names the columns"
                                     : "not a table: '# mdtug table, version 1' should come first; "
                                       "give the file that a client's 'table' key names");
  tug_row row = {0};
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
  if (kept && kept < table->count && !table->first_jump &&
      work_jumps(self, &table->rows[kept - 1], &row))
    table->first_jump = self->lines->number;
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
  return TUG_OK;
}

tug_status tug_table_read(const char *path, tug_table *table, tug_error *error) {
  *table = (tug_table){0};
  reader self = {.table = table};
  TUG_TRY(tug_lines_open(path, &self.lines, error));
  tug_status status = read_lines(&self, error);
  tug_lines_close(self.lines);
  return status;
}

/* The line that names a table's columns. */
#include "hook/analysis/table_reader.h"
#include "hook/base/error.h"

static const struct column {
  const char *name, *unit; /* NULL for a column in the variable's unit */
} columns[COLUMNS] = {{"step", ""},          {"time", "[ps]"}, {"position", NULL},
                      {"target", NULL},      {"force", NULL},  {"energy", "[kcal/mol]"},
                      {"work", "[kcal/mol]"}};

const char *tug_table_slot_name(int slot) {
  return slot < COLUMNS ? columns[slot].name : "value of a variable";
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

/* `field` is like `phi[deg]`, and its first `length` characters are the name. A pure number's unit
 * may be written as [1], as [] or not at all. */
static tug_status name_variable(tug_table_reader *self, int index, tug_field field, size_t length,
                                tug_error *error) {
  tug_quantity found = {0}, *known = &self->table->variables[index].quantity;
  int start = (int)strcspn(field.text, "[ \t") + 1, unit_length = field.length - start - 1;
  if (unit_length >= TUG_UNIT_SIZE)
    return TUG_BAD_LINE(self->lines, error, "the unit is longer than %d characters",
                        TUG_UNIT_SIZE - 1);
  if (unit_length > 0 && !tug_spells(field.text + start, (size_t)unit_length, "1"))
    memcpy(found.unit, field.text + start, (size_t)unit_length);
  snprintf(found.name, sizeof found.name, "%.*s", (int)length, field.text);
  if (!self->has_unit)
    *known = found;
  if (strcasecmp(found.unit, known->unit) != 0)
    return TUG_BAD_LINE(self->lines, error, "the unit changes from '%s' to '%s'", known->unit,
                        found.unit);
  if (length && strcmp(found.name, known->name) != 0)
    return TUG_BAD_LINE(self->lines, error, "the variable changes from '%s' to '%s'", known->name,
                        found.name);
  return TUG_OK;
}

static tug_status check_heading(const tug_table_reader *self, int column, tug_field field,
                                tug_error *error) {
  const char *unit = self->table->variables->quantity.unit;
  heading wanted = heading_of(column, unit);
  size_t length = (size_t)field.length;
  if (!field.length)
    return TUG_BAD_LINE(self->lines, error, "no column is named '%s'", wanted.text);
  bool is_pure = !*unit && !columns[column].unit &&
                 (tug_spells(field.text, length, heading_of(column, "1").text) ||
                  (column != FORCE && tug_spells(field.text, length, columns[column].name)));
  if (!is_pure && !tug_spells(field.text, length, wanted.text))
    return TUG_BAD_LINE(self->lines, error, "the column '%.*s' should be '%s'", field.length,
                        field.text, wanted.text);
  return TUG_OK;
}

static tug_status split(tug_table_reader *self, const char *cursor, tug_field fields[MOST_COLUMNS],
                        tug_error *error) {
  self->width = 0;
  for (tug_field field; (field = tug_field_next(&cursor)).length; self->width++) {
    if (self->width == MOST_COLUMNS)
      return TUG_BAD_LINE(self->lines, error, "more than %d columns", MOST_COLUMNS);
    self->slot[self->width] = -1;
    fields[self->width] = field;
  }
  return TUG_OK;
}

static size_t name_length(tug_field field) {
  return strcspn(field.text, "[ \t");
}

/* Tables that are joined end to end must have the same variables. */
static tug_status set_layout(tug_table_reader *self, int variable_count, int stride,
                             tug_error *error) {
  tug_table *table = self->table;
  if (self->has_unit && (variable_count != table->variable_count || stride != table->stride))
    return TUG_BAD_LINE(self->lines, error, "the variables are not those of the rows before");
  table->variable_count = variable_count;
  table->stride = stride;
  self->has_unit = true;
  self->described = 0;
  return TUG_OK;
}

/* Each column that has no slot yet is a variable. */
static tug_status take_recorded(tug_table_reader *self, const tug_field *fields, tug_error *error) {
  int count = 0;
  for (int i = 0; i < self->width; i++) {
    if (self->slot[i] >= 0)
      continue;
    if (count == TUG_MOST_VARIABLES)
      return TUG_BAD_LINE(self->lines, error, "more than %d variables; cut out those to draw",
                          TUG_MOST_VARIABLES);
    TUG_TRY(name_variable(self, count, fields[i], name_length(fields[i]), error));
    self->slot[i] = COLUMNS + count++;
  }
  if (!count)
    return TUG_BAD_LINE(self->lines, error, "no column holds a variable");
  self->table->recorded = self->states_breaks = true;
  return set_layout(self, count, count, error);
}

/* Finds a column like `phi.target`, by the name with its dot. */
static int find_dotted(const tug_table_reader *self, const tug_field *fields, const char *name,
                       size_t length, int column) {
  for (int i = 0; i < self->width; i++)
    if (name_length(fields[i]) > length && strncmp(fields[i].text, name, length) == 0 &&
        tug_spells(fields[i].text + length, name_length(fields[i]) - length, columns[column].name))
      return i;
  return -1;
}

static tug_status take_several(tug_table_reader *self, const tug_field *fields, tug_error *error) {
  static const char suffix[] = ".position";
  int count = 0;
  for (int i = 0; i < self->width && count < TUG_MOST_VARIABLES; i++) {
    size_t length = name_length(fields[i]) - strlen(suffix);
    if (name_length(fields[i]) <= strlen(suffix) ||
        !tug_spells(fields[i].text + length, strlen(suffix), suffix))
      continue;
    TUG_TRY(name_variable(self, count, fields[i], length, error));
    for (int c = POSITION; c <= FORCE; c++) {
      int found = find_dotted(self, fields, fields[i].text, length + 1, c);
      if (found >= 0)
        self->slot[found] = COLUMNS + 3 * count + c - POSITION;
    }
    count++;
  }
  if (!count)
    return TUG_BAD_LINE(self->lines, error, "no column is named 'position'");
  self->table->several_variables = true;
  return set_layout(self, count, 3 * count, error);
}

static tug_status find_columns(tug_table_reader *self, const tug_field *fields, int wanted,
                               tug_field found[COLUMNS], tug_error *error) {
  for (int i = 0; i < self->width; i++)
    for (int c = 0; c < wanted; c++) {
      if (!tug_spells(fields[i].text, name_length(fields[i]), columns[c].name))
        continue;
      if (found[c].length && wanted == COLUMNS)
        return TUG_BAD_LINE(self->lines, error, "two columns are named '%s'", columns[c].name);
      if (!found[c].length) {
        self->slot[i] = c;
        found[c] = fields[i];
      }
    }
  return TUG_OK;
}

/* Only a bias has a unit with a slash, as kcal/mol has. The names do not tell, since a recorded
 * variable may be called `energy` or `position`. */
static bool is_of_a_bias(const tug_table_reader *self, const tug_field *fields) {
  for (int i = 0; i < self->width; i++)
    if (memchr(fields[i].text, '/', (size_t)fields[i].length))
      return true;
  return false;
}

tug_status tug_table_read_names(tug_table_reader *self, const char *text, tug_error *error) {
  tug_field fields[MOST_COLUMNS], found[COLUMNS] = {0};
  TUG_TRY(split(self, text, fields, error));
  bool biased = is_of_a_bias(self, fields);
  TUG_TRY(find_columns(self, fields, biased ? COLUMNS : POSITION, found, error));
  bool single = found[POSITION].length;
  if (single) {
    TUG_TRY(name_variable(self, 0, found[POSITION], 0, error));
    TUG_TRY(set_layout(self, 1, 0, error));
  }
  for (int c = 0; c < (biased ? COLUMNS : POSITION); c++)
    if (found[c].length || (c != TIME && (columns[c].unit || single)))
      TUG_TRY(check_heading(self, c, found[c], error));
  if (single)
    return TUG_OK;
  return biased ? take_several(self, fields, error) : take_recorded(self, fields, error);
}

tug_status tug_table_read_fields(tug_table_reader *self, const char *text, tug_error *error) {
  tug_field fields[MOST_COLUMNS];
  TUG_TRY(split(self, text, fields, error));
  if (!self->width || !tug_spells(fields->text, (size_t)fields->length, "time"))
    return TUG_BAD_LINE(self->lines, error,
                        "the first of PLUMED's fields is not 'time', as in a COLVAR file");
  self->slot[0] = TIME;
  self->table->from_plumed = true;
  return take_recorded(self, fields, error);
}

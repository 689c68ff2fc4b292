/* A table's comments: its title, and what it states of the variables, the bias and its breaks. */
#include "hook/analysis/breaks.h"
#include "hook/analysis/table_reader.h"
#include "hook/base/error.h"

#include <math.h>

enum { VERSION = 1 };

/* The word after `key:` in a YAML flow mapping on one line; empty if there is none. */
static tug_field word_at(const char *mapping, const char *key) {
  size_t length = strlen(key);
  for (const char *at = mapping; (at = strpbrk(at, "{,"));) {
    at += 1 + strspn(at + 1, " \t");
    if (strncasecmp(at, key, length) != 0 || at[length] != ':')
      continue;
    at += length + 1 + strspn(at + length + 1, " \t");
    return (tug_field){at, (int)strcspn(at, ",} \t")};
  }
  return (tug_field){"", 0};
}

static double number_at(const char *mapping, const char *key) {
  double value;
  return tug_field_number(word_at(mapping, key), &value) ? value : NAN;
}

/* The statements come again at each restart, and must then say the same. */
static tug_status take_word(const tug_table_reader *self, const char *mapping, const char *key,
                            const char *what, char known[TUG_QUANTITY_SIZE], tug_error *error) {
  tug_field word = word_at(mapping, key);
  if (word.length && *known && !tug_spells(word.text, (size_t)word.length, known))
    return TUG_BAD_LINE(self->lines, error, "the %s changes from '%s' to '%.*s'", what, known,
                        word.length, word.text);
  if (!*known)
    snprintf(known, TUG_QUANTITY_SIZE, "%.*s", word.length, word.text);
  return TUG_OK;
}

static tug_status read_variable(tug_table_reader *self, const char *text, tug_error *error) {
  tug_table *table = self->table;
  tug_table_variable *variable = &table->variables[self->described++ % table->variable_count];
  variable->quantity.period = fmax(0, number_at(text, "period"));
  TUG_TRY(take_word(self, text, "name", "variable", variable->quantity.name, error));
  return take_word(self, text, "type", "variable", variable->type, error);
}

static tug_status read_bias(tug_table_reader *self, const char *text, tug_error *error) {
  tug_table *table = self->table;
  double kelvin = number_at(text, "temperature");
  self->states_breaks = true;
  if (kelvin > 0 && table->temperature > 0 && kelvin != table->temperature &&
      !table->later_temperature)
    table->later_temperature = kelvin;
  if (kelvin > 0 && !table->temperature)
    table->temperature = kelvin;
  return take_word(self, text, "type", "bias", table->bias, error);
}

/* A comment of the form `word: {...}`. Words that are not known here are plain comments. */
static tug_status read_statement(tug_table_reader *self, const char *text, tug_error *error) {
  tug_field word = tug_field_next(&text);
  size_t length = (size_t)word.length;
  if (!self->lines->ended || text[strspn(text, " \t")] != '{')
    return TUG_OK;
  if (self->width && tug_spells(word.text, length, "variable:"))
    return read_variable(self, text, error);
  if (tug_spells(word.text, length, "bias:"))
    return read_bias(self, text, error);
  bool gap = tug_spells(word.text, length, "gap:");
  if (!gap && !tug_spells(word.text, length, "reset:"))
    return TUG_OK;
  tug_break found = {gap ? TUG_GAP : TUG_WORK_RESET, number_at(text, gap ? "first" : "step"),
                     number_at(text, gap ? "last" : "step"), self->lines->number};
  if (!(found.first <= found.last))
    return TUG_BAD_LINE(self->lines, error, "%s",
                        gap ? "a gap needs its 'first' and its 'last' step, in that order"
                            : "a reset needs its 'step'");
  return tug_breaks_add(self->table, found, error);
}

/* PLUMED gives an angle's bounds as `#! SET min_phi -pi` and `#! SET max_phi pi`. */
static void read_plumed_bound(tug_table *table, const char *text) {
  tug_field key = tug_field_next(&text), bound = tug_field_next(&text);
  for (int v = 0; v < table->variable_count && strncmp(key.text, "max_", 4) == 0; v++)
    if (tug_spells(key.text + 4, (size_t)key.length - 4, table->variables[v].quantity.name) &&
        tug_spells(bound.text, (size_t)bound.length, "pi"))
      table->variables[v].quantity.period = 2 * M_PI;
}

static tug_status read_plumed(tug_table_reader *self, const char *text, tug_error *error) {
  tug_field word = tug_field_next(&text);
  if (tug_spells(word.text, (size_t)word.length, "SET"))
    read_plumed_bound(self->table, text);
  return self->lines->ended && tug_spells(word.text, (size_t)word.length, "FIELDS")
             ? tug_table_read_fields(self, text, error)
             : TUG_OK;
}

/* The names follow the title. Both come again where tables were joined end to end. */
tug_status tug_table_read_comment(tug_table_reader *self, const char *text, tug_error *error) {
  static const char title[] = "mdtug table, version ";
  if (*text == '!' && !self->titled)
    return read_plumed(self, text + 1, error);
  text += strspn(text, " \t");
  if (strncasecmp(text, title, strlen(title)) != 0)
    return self->titled && !self->width ? tug_table_read_names(self, text, error)
                                        : read_statement(self, text, error);
  if (self->table->from_plumed)
    return TUG_BAD_LINE(self->lines, error, "a table of mdtug's follows PLUMED's rows");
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

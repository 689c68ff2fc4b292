/* A tool of the build: writes conf/reference.yaml from the tables of keys. The file is a valid
 * config, in which each key has its default. A key with no default has its example, which is
 * commented out unless the key is required or its client is not valid without it. */
#include "hook/sidecar/config/config.h"
#include "hook/sidecar/variables/variable.h"

#include <stdio.h>
#include <string.h>

enum { COMMENT_COLUMN = 30, WIDTH = 100 };

static const char heading[] =
    "# Every key of a config, under each type of variable and of client.\n"
    "#\n"
    "# A value is the default, unless its comment says \"required\" or \"example\". A key that is\n"
    "# commented out is optional. Paths are relative to the config. A group is a selection.\n"
    "# Units are angstrom (A), degrees, kcal/mol and amu, and U is the unit of the variable.\n"
    "# With a list of variables, a bias's numbers may be lists too, with one for each variable.\n"
    "#\n"
    "# This file is made from the program's own tables: cmake --build build --target reference\n";

/* A set of the keys in one table, with a bit for each. */
typedef uint64_t key_set;

/* NULL if it has none. */
static const char *default_of(const tug_key *key) {
  if (key->required || key->fallback)
    return key->fallback;
  return key->kind == TUG_KEY_CHOICE                    ? key->choices[0]
         : key->kind == TUG_KEY_SWITCH                  ? "false"
         : key->kind == TUG_KEY_NUMBER && !key->example ? "0"
                                                        : NULL;
}

/* Ends a line that is `used` columns long with a comment, which goes on below if it must. */
static void write_comment(FILE *to, int used, const char *text) {
  int column = used + 2 > COMMENT_COLUMN ? used + 2 : COMMENT_COLUMN;
  for (; *text; text += strspn(text, " "), used = 0) {
    int room = WIDTH - column - 2, length = (int)strlen(text);
    if (length > room)
      for (length = room; length > 0 && text[length] != ' ';)
        length--;
    length = length > 0 ? length : (int)strcspn(text, " ");
    fprintf(to, "%*s# %.*s\n", column - used, "", length, text);
    text += length;
  }
}

static void append(char *text, size_t size, const char *before, const char *words) {
  size_t used = strlen(text);
  snprintf(text + used, size - used, "%s%s", used ? before : "", words);
}

static void describe(const tug_key *key, bool needed, char *text, size_t size) {
  *text = 0;
  if (key->required || needed || key->kind == TUG_KEY_SECTION)
    append(text, size, "", key->required ? "required" : needed ? "example" : "optional");
  if (needed && default_of(key))
    append(text, size, ", by default ", default_of(key));
  if (key->unit) {
    append(text, size, ", ", "in");
    append(text, size, " ", key->unit);
  }
  for (const char *const *choice = key->choices; choice && *choice; choice++)
    append(text, size, choice == key->choices ? ", " : " | ", *choice);
  append(text, size, ": ", key->help);
}

static void write_key(FILE *to, int indent, const tug_key *key, bool needed) {
  const char *value = needed ? NULL : default_of(key);
  bool opens = key->kind == TUG_KEY_SECTION || key->kind == TUG_KEY_OTHER;
  bool live = value || needed || key->required || opens;
  char comment[1024];
  int used = fprintf(to, "%*s%s%s:", indent, "", live ? "" : "# ", key->name);
  if (!opens)
    used += fprintf(to, " %s", value ? value : key->example);
  describe(key, needed, comment, sizeof comment);
  write_comment(to, used, comment);
}

static void write_keys(FILE *to, int indent, const tug_key *keys, key_set needed) {
  for (int i = 0; keys[i].name; i++) {
    if (keys[i].kind != TUG_KEY_OTHER)
      write_key(to, indent, &keys[i], needed >> i & 1);
    if (keys[i].kind == TUG_KEY_SECTION)
      write_keys(to, indent + 2, keys[i].keys, 0);
  }
}

/* Commented out, so that the file stays the config of one simulation. */
static void write_replicas(FILE *to) {
  write_comment(to, fprintf(to, "# replicas:"), tug_key_named(tug_config_keys, "replicas")->help);
  for (const tug_key *key = tug_replicas_keys; key->name; key++)
    write_comment(
        to, fprintf(to, "#   %s: %s", key->name, key->fallback ? key->fallback : key->example),
        key->help);
  fputc('\n', to);
}

/* Each variable is named after its type, and the examples of other keys use those names. */
static void write_config(FILE *to, int client_count, const key_set *needed) {
  fprintf(to, "%s\n", heading);
  write_keys(to, 0, tug_config_keys, 0);
  fputc('\n', to);
  write_replicas(to);
  write_key(to, 0, tug_key_named(tug_config_keys, "variables"), false);
  for (const tug_variable_type *const *type = tug_variable_types; *type; type++) {
    const tug_schema *schema = &(*type)->schema;
    fprintf(to, "  %s:\n", schema->name);
    write_comment(to, fprintf(to, "    type: %s", schema->name), schema->help);
    write_keys(to, 4, schema->keys, 0);
    fputc('\n', to);
  }
  write_key(to, 0, tug_key_named(tug_config_keys, "clients"), false);
  for (int i = 0; i < client_count; i++) {
    const tug_schema *schema = &tug_client_types[i]->schema;
    fputs(i ? "\n" : "", to);
    write_comment(to, fprintf(to, "  - type: %s", schema->name), schema->help);
    write_keys(to, 4, schema->keys, needed[i]);
  }
}

/* Writes the file as far as that many clients, and reads it back as `mdtug check` does. */
static tug_status try_config(const char *path, int client_count, const key_set *needed,
                             tug_error *error) {
  FILE *file = fopen(path, "w");
  if (file)
    write_config(file, client_count, needed);
  if (!file || fclose(file) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write %s", path);
  tug_config config;
  tug_status status = tug_config_read(path, tug_client_types, &config, error);
  tug_config_free(&config);
  return status;
}

/* Some clients need one of several keys. This finds the first one or two whose examples do. */
static tug_status add_client(const char *path, int index, key_set *needed, tug_error *error) {
  const tug_key *keys = tug_client_types[index]->schema.keys;
  tug_status status = try_config(path, index + 1, needed, error);
  for (int pair = 0; status != TUG_OK && pair < 2; pair++)
    for (int a = 0; keys[a].name; a++)
      for (int b = a + pair; keys[b].name && (pair || b == a); b++) {
        needed[index] = (key_set)1 << a | (key_set)1 << b;
        if (keys[a].example && keys[b].example &&
            try_config(path, index + 1, needed, &(tug_error){0}) == TUG_OK)
          return TUG_OK;
      }
  return status;
}

static tug_status check_keys(const char *owner, const char *help, const tug_key *keys,
                             tug_error *error) {
  if (!help || !*help)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' has no help", owner);
  for (const tug_key *key = keys; key && key->name; key++) {
    bool opens = key->kind == TUG_KEY_SECTION || key->kind == TUG_KEY_OTHER;
    if (!opens && !default_of(key) && !key->example)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: '%s' has no default and no example", owner,
                      key->name);
    if (check_keys(key->name, key->help, key->keys, error) != TUG_OK) {
      tug_error_prefix(error, "%s", owner);
      return TUG_ERROR_INPUT;
    }
  }
  return TUG_OK;
}

static tug_status check_schema(const tug_schema *schema, tug_error *error) {
  return check_keys(schema->name, schema->help, schema->keys, error);
}

static tug_status write_reference(const char *path, tug_error *error) {
  key_set needed[TUG_MAX_CLIENTS] = {0};
  TUG_TRY(check_keys("the top level", heading, tug_config_keys, error));
  for (const tug_variable_type *const *type = tug_variable_types; *type; type++)
    TUG_TRY(check_schema(&(*type)->schema, error));
  for (int i = 0; tug_client_types[i]; i++) {
    TUG_TRY(check_schema(&tug_client_types[i]->schema, error));
    TUG_TRY(add_client(path, i, needed, error));
  }
  return TUG_OK;
}

int main(int argc, char **argv) {
  tug_error error = {0};
  if (argc == 2 && write_reference(argv[1], &error) == TUG_OK)
    return 0;
  fprintf(stderr, "tug_reference: %s\n", argc == 2 ? error.message : "give the file to write");
  return 1;
}

#include "hook/cli/placeholders.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

/* Whether `at` starts {NAME}. A shell's ${NAME} is left to the shell. */
static bool is_placeholder(const char *word, const char *at, const char *name) {
  size_t length = strlen(name);
  return *at == '{' && (at == word || at[-1] != '$') && strncasecmp(at + 1, name, length) == 0 &&
         at[length + 1] == '}';
}

/* `values` are name, value, name, value. Other braces stay, as scripts and programs have them. */
static char *fill_word(const char *word, const tug_texts *values) {
  char *text = NULL;
  size_t bytes = 0;
  FILE *to = open_memstream(&text, &bytes);
  if (!to)
    return NULL;
  for (const char *at = word; *at; at++) {
    int i = 0;
    while (i < values->count && !is_placeholder(word, at, values->items[i]))
      i += 2;
    if (i < values->count) {
      fputs(values->items[i + 1], to);
      at += strlen(values->items[i]) + 1;
    } else {
      fputc(*at, to);
    }
  }
  if (fclose(to) == 0)
    return text;
  free(text);
  return NULL;
}

tug_status tug_placeholders_fill(const tug_config *config, int slot, char *const *command,
                                 char ***filled, tug_error *error) {
  const tug_replica *replica = &config->replica;
  char number[16], seed[24], place[16];
  snprintf(number, sizeof number, "%d", replica->number);
  snprintf(seed, sizeof seed, "%" PRId64, replica->seed);
  snprintf(place, sizeof place, "%d", slot);
  tug_texts values = {
      8, {"replica", number, "seed", seed, "slot", place, "simulation", config->simulation}};
  for (int i = 0; i < replica->window.count; i++)
    values.items[values.count++] = replica->window.items[i];
  size_t count = 0;
  while (command[count])
    count++;
  char **words = *filled = (char **)calloc(count + 1, sizeof *words);
  if (!words || setenv("MDTUG_REPLICA", number, 1) != 0 || setenv("MDTUG_SEED", seed, 1) != 0)
    return TUG_NO_MEMORY(error);
  for (size_t i = 0; i < count; i++) {
    words[i] = fill_word(command[i], &values);
    if (!words[i])
      return TUG_NO_MEMORY(error);
  }
  return TUG_OK;
}

void tug_placeholders_free(char **filled) {
  for (char **word = filled; word && *word; word++)
    free(*word);
  free((void *)filled);
}

static bool has_placeholder(char *const *command, const char *name) {
  for (char *const *word = command; *word; word++)
    for (const char *at = *word; *at; at++)
      if (is_placeholder(*word, at, name))
        return true;
  return false;
}

bool tug_placeholders_tell_apart(const tug_config *config, char *const *command) {
  return config->replica.total == 1 || has_placeholder(command, "replica") ||
         has_placeholder(command, "simulation") || has_placeholder(command, "seed");
}

tug_window_text tug_window_describe(const tug_replica *replica) {
  tug_window_text made = {""};
  for (int i = 0; i < replica->window.count; i += 2) {
    size_t used = strlen(made.text);
    snprintf(made.text + used, sizeof made.text - used, " %s=%s", replica->window.items[i],
             replica->window.items[i + 1]);
  }
  for (char *c = made.text; *c; c++)
    if (iscntrl((unsigned char)*c))
      *c = '?';
  return made;
}

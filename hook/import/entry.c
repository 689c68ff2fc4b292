#include "hook/import/entry.h"

#include "hook/base/log.h"
#include "hook/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static void decide(tug_entry *entry, tug_entry_fate fate, const char *format, va_list arguments) {
  if (!entry || entry->fate >= fate)
    return;
  entry->fate = fate;
  vsnprintf(entry->remark, sizeof entry->remark, format, arguments);
}

void tug_entry_refuse(tug_entry *entry, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  decide(entry, TUG_ENTRY_REFUSED, format, arguments);
  va_end(arguments);
}

void tug_entry_note(tug_entry *entry, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  decide(entry, TUG_ENTRY_NOTED, format, arguments);
  va_end(arguments);
}

bool tug_entry_is(const tug_entry *entry, const char *keys) {
  for (size_t length; (length = strcspn(keys, " ")); keys += length + (keys[length] == ' '))
    if (strncasecmp(entry->key, keys, length) == 0 && !entry->key[length])
      return true;
  return false;
}

tug_entry *tug_entry_next(tug_entry *from, const char *keys) {
  while (from && !tug_entry_is(from, keys))
    from = from->next;
  if (from && from->fate == TUG_ENTRY_UNREAD)
    from->fate = TUG_ENTRY_TAKEN;
  return from;
}

tug_entry *tug_entry_take(tug_entry *block, const char *key) {
  tug_entry *entry = tug_entry_next(block->first, key);
  for (tug_entry *again = entry; again && (again = tug_entry_next(again->next, key));)
    tug_entry_refuse(again, "it is also given on line %d", entry->line);
  return entry;
}

tug_entry *tug_entry_require(tug_entry *block, const char *key) {
  tug_entry *entry = tug_entry_take(block, key);
  if (!entry)
    tug_entry_refuse(block, "it needs '%s'", key);
  return entry;
}

void tug_entry_pass_over(tug_entry *block, const char *keys, const char *why) {
  for (tug_entry *entry = block->first; entry; entry = entry->next)
    if (entry->fate == TUG_ENTRY_UNREAD && tug_entry_is(entry, keys))
      tug_entry_note(entry, "left out: %s", why);
}

void tug_entry_insist(tug_entry *block, const char *keys, bool harmless, const char *why) {
  for (tug_entry *entry = block->first; (entry = tug_entry_next(entry, keys)); entry = entry->next)
    if (tug_entry_switch(entry, harmless) != harmless)
      tug_entry_refuse(entry, "%s", why);
}

bool tug_entry_numbers(tug_entry *entry, int count, double *values) {
  if (!entry)
    return false;
  int found = 0;
  for (const char *at = entry->value; *(at += strspn(at, TUG_BLANKS)); found++) {
    char word[128];
    tug_error error = {"a number is too long"};
    double value = 0;
    int length = snprintf(word, sizeof word, "%.*s", (int)strcspn(at, TUG_BLANKS), at);
    if (length >= (int)sizeof word || tug_parse_number(word, &value, &error) != TUG_OK) {
      tug_entry_refuse(entry, "%s", error.message);
      return false;
    }
    if (found < count)
      values[found] = value;
    at += length;
  }
  if (found != count)
    tug_entry_refuse(entry, "it needs %d number%s, and has %d", count, count == 1 ? "" : "s",
                     found);
  return found == count;
}

double tug_entry_number(tug_entry *entry, double fallback) {
  double value = fallback;
  return tug_entry_numbers(entry, 1, &value) ? value : fallback;
}

double tug_entry_positive(tug_entry *entry, double fallback) {
  double value = tug_entry_number(entry, fallback);
  if (value > 0 || !entry)
    return value;
  tug_entry_refuse(entry, "it must be above 0");
  return fallback;
}

int64_t tug_entry_count(tug_entry *entry, int64_t least, int64_t fallback) {
  double value = tug_entry_number(entry, (double)fallback);
  if (value >= (double)least && value < 1e15 && value == (double)(int64_t)value)
    return (int64_t)value;
  tug_entry_refuse(entry, "it must be a whole number, from %d up to 10^15", (int)least);
  return fallback;
}

/* A switch with no value is on. */
bool tug_entry_switch(tug_entry *entry, bool fallback) {
  static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1", NULL};
  tug_error error;
  int choice = 1;
  if (!entry)
    return fallback;
  if (!*entry->value || tug_parse_choice(entry->value, words, &choice, &error) == TUG_OK)
    return choice % 2;
  tug_entry_refuse(entry, "%s", error.message);
  return fallback;
}

bool tug_entry_vector(tug_entry *entry, bool direction, double values[3]) {
  if (!entry)
    return false;
  for (char *c = entry->value; (c = strpbrk(c, "()\r\n"));)
    *c = ' ';
  tug_error error;
  if ((direction ? tug_parse_direction : tug_parse_vector)(entry->value, values, &error) == TUG_OK)
    return true;
  tug_entry_refuse(entry, "%s", error.message);
  return false;
}

int tug_entry_report(const tug_entry *block, bool refusals) {
  int count = 0;
  for (const tug_entry *entry = block->first; entry; entry = entry->next) {
    bool unread = entry->fate == TUG_ENTRY_UNREAD;
    if (refusals ? unread || entry->fate == TUG_ENTRY_REFUSED : entry->fate == TUG_ENTRY_NOTED) {
      tug_note("%s: %s: line %d: %s: %s", refusals ? "refused" : "note", entry->file, entry->line,
               entry->key,
               unread ? "it has no equal in mdtug, or is misspelt or misplaced" : entry->remark);
      count++;
    }
    count += tug_entry_report(entry, refusals);
  }
  return count;
}

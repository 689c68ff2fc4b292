#include "hook/sidecar/config/keys.h"

#include "hook/base/digest.h"
#include "hook/base/error.h"
#include "hook/base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static tug_status add_number(const tug_key *key, const char *text, tug_numbers *numbers,
                             tug_error *error) {
  if (numbers->count == TUG_MAX_LISTED)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a list here takes 1 to %d numbers", TUG_MAX_LISTED);
  double *number = &numbers->items[numbers->count++];
  *number = NAN;
  if (key->word && strcasecmp(text, key->word) == 0)
    return TUG_OK;
  if (key->whole)
    TUG_TRY(tug_parse_integer(text, &(int64_t){0}, error));
  TUG_TRY(tug_parse_number(text, number, error));
  if (*number < key->least)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%.60s is less than %g", text, key->least);
  return TUG_OK;
}

/* A list needs its brackets, so that a decimal comma is refused and not read as two numbers. */
tug_status tug_key_parse_numbers(const tug_key *key, const char *text, tug_numbers *numbers,
                                 tug_error *error) {
  numbers->count = 0;
  size_t length = strlen(text);
  if (length < 2 || text[0] != '[' || text[length - 1] != ']')
    return add_number(key, text, numbers, error);
  for (const char *at = text; at < text + length - 1;) {
    at += 1 + strspn(at + 1, " \t");
    size_t span = strcspn(at, ",]"), used = span;
    while (used && strchr(" \t", at[used - 1]))
      used--;
    char item[128];
    snprintf(item, sizeof item, "%.*s", (int)used, at);
    TUG_TRY(add_number(key, item, numbers, error));
    at += span;
  }
  return TUG_OK;
}

const tug_key *tug_key_named(const tug_key *keys, const char *name) {
  while (keys->name && strcasecmp(keys->name, name) != 0)
    keys++;
  return keys->name ? keys : NULL;
}

static tug_numbers numbers_of(const tug_key *key, const void *member) {
  tug_numbers numbers = {.count = 1};
  switch (key->kind) {
  case TUG_KEY_NUMBERS:
    return *(const tug_numbers *)member;
  case TUG_KEY_TERMS:
    numbers.count = ((const tug_references *)member)->count;
    memcpy(numbers.items, ((const tug_references *)member)->coefficients, sizeof numbers.items);
    return numbers;
  case TUG_KEY_VECTOR:
  case TUG_KEY_DIRECTION:
    numbers.count = 3;
    memcpy(numbers.items, member, sizeof(double[3]));
    return numbers;
  default:
    numbers.items[0] = key->kind == TUG_KEY_NUMBER    ? *(const double *)member
                       : key->kind == TUG_KEY_INTEGER ? (double)*(const int64_t *)member
                       : key->kind == TUG_KEY_CHOICE  ? *(const int *)member
                       : key->kind == TUG_KEY_SWITCH  ? *(const bool *)member
                                                      : 0;
    return numbers;
  }
}

/* Where a word is the default, 0 is not, and so it counts. */
uint64_t tug_key_digest(uint64_t digest, const tug_key *key, const void *settings) {
  tug_numbers numbers = numbers_of(key, (const char *)settings + key->offset);
  for (int i = 0; i < numbers.count; i++) {
    const double entry[2] = {i, numbers.items[i] + 0};
    if (!isnan(entry[1]) && (entry[1] != 0 || key->word))
      digest = tug_digest(tug_digest(digest, key->name, strlen(key->name)), entry, sizeof entry);
  }
  return digest;
}

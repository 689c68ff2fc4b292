#include "hook/base/ranges.h"

#include "hook/base/error.h"
#include "hook/base/integers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

bool tug_ranges_print(const int32_t *ids, int32_t count, char text[TUG_RANGES_SIZE]) {
  enum { LONGEST_RANGE = 24 };
  int used = 0;
  *text = 0;
  for (int32_t first = 0, end = 0; first < count; first = end) {
    if (used > TUG_RANGES_SIZE - LONGEST_RANGE)
      return false;
    end = tug_ids_run_end(ids, count, first);
    used += snprintf(text + used, LONGEST_RANGE, "%s%d", first ? "," : "", ids[first]);
    if (end - first > 1)
      used += snprintf(text + used, LONGEST_RANGE / 2, "-%d", ids[end - 1]);
  }
  return true;
}

/* -1 if there is none. */
static long take_number(const char **at) {
  char *end;
  if (!isdigit((unsigned char)**at))
    return -1;
  long number = strtol(*at, &end, 10);
  *at = end;
  return number;
}

tug_status tug_ranges_parse(const char *text, int32_t atom_count, int32_t **ids, int32_t *count,
                            tug_error *error) {
  *count = 0;
  *ids = malloc(sizeof(int32_t) * (size_t)atom_count);
  if (!*ids)
    return TUG_NO_MEMORY(error);
  long least = 0;
  for (const char *at = text;; at++) {
    long first = take_number(&at), last = first;
    if (*at == '-') {
      at++;
      last = take_number(&at);
    }
    if (first < least || last < first || last >= atom_count || (*at && *at != ','))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "'%.40s' is not ascending atoms from 0 to %d, as in 0-21,40", text,
                      atom_count - 1);
    for (least = first; least <= last; least++)
      (*ids)[(*count)++] = (int32_t)least;
    if (!*at)
      return TUG_OK;
  }
}

#include "hook/base/text.h"

#include "hook/base/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* `end` is where the number stopped. */
static const char *advice(const char *text, const char *end) {
  if (strstr(text, "\u2212") || strstr(text, "\u2013"))
    return " (its minus is a typographic dash; type -)";
  if (end != text && (*end == ',' || *end == '_'))
    return " (write decimals with a point, and thousands unparted)";
  return end != text && *end ? " (write it bare, with no unit, as in 0.5 or 2e-5)" : "";
}

tug_status tug_parse_number(const char *text, double *value, tug_error *error) {
  char *end;
  double number = strtod(text, &end);
  if (end == text || end[strspn(end, " \t")] || !isfinite(number))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is not a finite number%s", text,
                    advice(text, end));
  *value = number;
  return TUG_OK;
}

tug_status tug_parse_integer(const char *text, int64_t *value, tug_error *error) {
  char *end;
  double number = strtod(text, &end);
  if (tug_parse_number(text, &number, NULL) != TUG_OK || number != floor(number) ||
      fabs(number) >= 0x1p53)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is not a whole number below 2^53%s", text,
                    advice(text, end));
  *value = (int64_t)number;
  return TUG_OK;
}

tug_status tug_parse_vector(const char *text, double value[3], tug_error *error) {
  const char *at = text + strspn(text, " \t");
  const char *ending = *at == '[' ? "]" : "";
  at += *at == '[';
  for (int c = 0; c < 3; c++) {
    char *end;
    value[c] = strtod(at, &end);
    size_t gap = strspn(end, " \t");
    gap += c < 2 && end[gap] == ',';
    if (end == at || !isfinite(value[c]) || (c < 2 ? gap == 0 : strcmp(end + gap, ending) != 0))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is not three numbers", text);
    at = end + gap;
  }
  return TUG_OK;
}

tug_status tug_parse_direction(const char *text, double value[3], tug_error *error) {
  TUG_TRY(tug_parse_vector(text, value, error));
  double squared = value[0] * value[0] + value[1] * value[1] + value[2] * value[2];
  if (!(squared > 0) || !isfinite(squared))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the direction has no length");
  return TUG_OK;
}

tug_status tug_parse_choice(const char *text, const char *const *choices, int *value,
                            tug_error *error) {
  char known[256] = "";
  for (int i = 0; choices[i]; i++) {
    if (strcasecmp(text, choices[i]) == 0) {
      *value = i;
      return TUG_OK;
    }
    size_t used = strlen(known);
    snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", choices[i]);
  }
  return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is not one of %s", text, known);
}

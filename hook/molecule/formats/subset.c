#include "hook/molecule/formats/subset.h"

#include <stdlib.h>
#include <string.h>

static const double POWERS[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};

void tug_print_column(double value, int width, int decimals, FILE *to) {
  if (isnan(value)) {
    fprintf(to, "%*s", width, "nan");
    return;
  }
  int digits = width - (value < 0);
  while (decimals > 0 && !(rint(fabs(value) * POWERS[decimals]) < POWERS[digits - 1]))
    decimals--;
  double scaled = rint(fabs(value) * POWERS[decimals]);
  int64_t rest = (int64_t)(scaled < POWERS[digits] ? scaled : POWERS[digits] - 1);
  char text[16], *at = text + width;
  memset(text, ' ', sizeof text);
  for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
    if (place == decimals && place > 0)
      *--at = '.';
    *--at = (char)('0' + rest % 10);
  }
  if (value < 0)
    *--at = '-';
  fwrite_unlocked(text, 1, (size_t)width, to);
}

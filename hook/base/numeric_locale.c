#include "hook/base/numeric_locale.h"

locale_t tug_numeric_locale_enter(void) {
  locale_t copy = duplocale(uselocale((locale_t)0));
  /* With no memory for a copy this gives the whole C locale, which glibc does not allocate. */
  locale_t ours = newlocale(LC_NUMERIC_MASK, "C", copy);
  if (ours)
    return uselocale(ours);
  if (copy)
    freelocale(copy);
  return (locale_t)0;
}

void tug_numeric_locale_leave(locale_t previous) {
  if (previous)
    freelocale(uselocale(previous));
}

#include "hook/base/error.h"

#include "hook/base/numeric_locale.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A precision such as %.60s counts bytes, and so can cut a UTF-8 character short. */
static void mend(char *text) {
  for (unsigned char *at = (unsigned char *)text; *at; at++) {
    int wanted = 1 + (*at >= 0xc0) + (*at >= 0xe0) + (*at >= 0xf0), found = 1;
    while (found < wanted && (at[found] & 0xc0) == 0x80)
      found++;
    if (found < wanted)
      memset(at, '?', (size_t)found);
  }
}

__attribute__((format(printf, 2, 0))) static void
write_message(tug_error *error, const char *format, va_list arguments) {
  locale_t previous = tug_numeric_locale_enter();
  vsnprintf(error->message, sizeof error->message, format, arguments);
  tug_numeric_locale_leave(previous);
}

void tug_error_format(tug_error *error, const char *format, ...) {
  if (!error)
    return;
  va_list arguments;
  va_start(arguments, format);
  write_message(error, format, arguments);
  va_end(arguments);
  mend(error->message);
}

void tug_error_prefix(tug_error *error, const char *format, ...) {
  if (!error)
    return;
  tug_error cause = *error, prefix;
  va_list arguments;
  va_start(arguments, format);
  write_message(&prefix, format, arguments);
  va_end(arguments);
  tug_error_format(error, "%s: %s", prefix.message, cause.message);
}

tug_status tug_struct_adopt(void *ours, size_t size, size_t least, const void *theirs,
                            const char *name, tug_error *error) {
  if (!theirs)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the %s is NULL", name);
  size_t given = *(const size_t *)theirs;
  if (given < least)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s.size is %zu: set it to sizeof(%s)", name, given,
                    name);
  memset(ours, 0, size);
  memcpy(ours, theirs, given < size ? given : size);
  return TUG_OK;
}

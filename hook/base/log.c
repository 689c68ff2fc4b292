#include "hook/base/log.h"

#include "hook/base/digest.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_REMEMBERED = 1024 };

static bool each_once;
static _Thread_local bool silent;

void tug_note_nothing_here(void) {
  silent = true;
}

void tug_note_each_once(void) {
  each_once = true;
}

static bool was_written(const char *line) {
  static uint64_t written[MOST_REMEMBERED];
  static int count;
  uint64_t digest = tug_digest(TUG_DIGEST_START, line, strlen(line));
  for (int i = 0; i < count; i++)
    if (written[i] == digest)
      return true;
  if (count < MOST_REMEMBERED)
    written[count++] = digest;
  return false;
}

void tug_note(const char *format, ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  for (char *c = line; *c; c++)
    if (iscntrl((unsigned char)*c))
      *c = '?';
  if (!silent && (!each_once || !was_written(line)))
    fprintf(stderr, "mdtug: %s\n", line);
}

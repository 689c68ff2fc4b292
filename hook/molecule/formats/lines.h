/* Text files, line by line, and the fields of a line. */
#ifndef TUG_MOLECULE_FORMATS_LINES_H
#define TUG_MOLECULE_FORMATS_LINES_H

#include "hook/molecule/model/structure.h"

#include <stdio.h>

enum { TUG_LINE_LIMIT = 65536 };

typedef struct tug_lines {
  FILE *file;
  char *text; /* without its ending and trailing blanks; NULL at the end of the file */
  size_t length;
  int64_t number; /* from 1 */
  bool ended;     /* whether a newline followed */
  bool again;     /* set it to get the same line from the next call */
  char buffer[TUG_LINE_LIMIT + 2];
} tug_lines;

/* Why a file that starts with `head` cannot be read as it is, or NULL. */
const char *tug_encoding_fault(const char *head);

tug_status tug_lines_open(const char *path, tug_lines **lines, tug_error *error);
void tug_lines_close(tug_lines *lines);
tug_status tug_lines_next(tug_lines *lines, tug_error *error);

/* TUG_FAIL for bad input on the current line. */
#define TUG_BAD_LINE(lines, error, ...)                                                            \
  (tug_error_format(error, __VA_ARGS__),                                                           \
   tug_error_prefix(error, "line %lld", (long long)(lines)->number), TUG_ERROR_INPUT)

/* Part of a line, with no blank at either end. Print it with "%.*s". */
typedef struct tug_field {
  const char *text;
  int length;
} tug_field;

/* `width` columns from `first`, counted from 0; empty past the line's end. */
tug_field tug_lines_columns(const tug_lines *lines, size_t first, size_t width);

/* The word at `*cursor`, which moves past it; empty at the line's end. */
tug_field tug_field_next(const char **cursor);

/* These are false unless the whole field fits. */
bool tug_field_integer(tug_field field, int64_t *value);
bool tug_field_number(tug_field field, double *value);
bool tug_field_label(tug_field field, char label[TUG_LABEL_SIZE]);

#endif

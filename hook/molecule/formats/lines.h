/* Text files, line by line, and the fields of a line. */
#ifndef TUG_MOLECULE_FORMATS_LINES_H
#define TUG_MOLECULE_FORMATS_LINES_H

#include "hook/molecule/formats/input.h"
#include "hook/molecule/model/structure.h"

#include <stdio.h>
#include <string.h>

enum { TUG_LINE_LIMIT = 65536 };

typedef struct tug_lines {
  FILE *file;
  char *text; /* without its ending and trailing blanks; NULL at the end of the file */
  size_t length;
  int64_t number;     /* from 1 */
  int64_t start, end; /* of the line, in bytes of the file */
  bool ended;         /* whether a newline followed */
  bool again;         /* set it to get the same line from the next call */
  char buffer[TUG_LINE_LIMIT + 2];
} tug_lines;

/* Why a file that starts with `head` cannot be read as it is, or NULL. */
const char *tug_encoding_fault(const char *head);

tug_status tug_lines_open(const char *path, tug_lines **lines, tug_error *error);
/* From the start of a file that is open already. One input serves one reader of lines at a time. */
tug_status tug_lines_of(const tug_input *input, tug_lines **lines, tug_error *error);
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

/* Cuts a line into at most `room` words, and returns how many it has in all. */
int tug_lines_words(const tug_lines *lines, tug_field *words, int room);

static inline bool tug_field_is(tug_field field, const char *word) {
  return strncmp(field.text, word, (size_t)field.length) == 0 && !word[field.length];
}

/* These are false unless the whole field fits. */
bool tug_field_integer(tug_field field, int64_t *value);
bool tug_field_number(tug_field field, double *value);
bool tug_field_label(tug_field field, char label[TUG_LABEL_SIZE]);

#endif

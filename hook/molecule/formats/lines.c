#include "hook/molecule/formats/lines.h"

#include "hook/molecule/model/array.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

static bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

const char *tug_encoding_fault(const char *head) {
  static const char *const faults[][2] = {
      {"\x1f\x8b", "the file is compressed with gzip: decompress it first"},
      {"BZh", "the file is compressed with bzip2: decompress it first"},
      {"\3757zXZ", "the file is compressed with xz: decompress it first"},
      {"\x89HDF", "the file is HDF5, as NetCDF-4 and H5MD are: convert it to NetCDF-3, XTC or DCD"},
      {"\xff\xfe", "the file is UTF-16 text: save it as ASCII or UTF-8"},
      {"\xfe\xff", "the file is UTF-16 text: save it as ASCII or UTF-8"}};
  for (size_t i = 0; i < TUG_LENGTH(faults); i++)
    if (strncmp(head, faults[i][0], strlen(faults[i][0])) == 0)
      return faults[i][1];
  return NULL;
}

tug_status tug_lines_open(const char *path, tug_lines **lines, tug_error *error) {
  tug_input input;
  tug_status status = tug_input_open(&input, path, error);
  if (status == TUG_OK)
    status = tug_lines_of(&input, lines, error);
  tug_input_close(&input);
  return status;
}

tug_status tug_lines_of(const tug_input *input, tug_lines **lines, tug_error *error) {
  int copy = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
  FILE *file = copy < 0 ? NULL : fdopen(copy, "r");
  if (!file) {
    tug_error_format(error, "cannot open: %s", strerror(errno));
    if (copy >= 0)
      close(copy);
    return TUG_ERROR_INPUT;
  }
  (void)fseek(file, 0, SEEK_SET); /* it fails only on a pipe, which needs none */
  *lines = calloc(1, sizeof **lines);
  if (!*lines) {
    fclose(file);
    return TUG_NO_MEMORY(error);
  }
  (*lines)->file = file;
  return TUG_OK;
}

void tug_lines_close(tug_lines *lines) {
  if (lines)
    fclose(lines->file);
  free(lines);
}

tug_status tug_lines_next(tug_lines *lines, tug_error *error) {
  if (lines->again) {
    lines->again = false;
    return TUG_OK;
  }
  char *text = fgets_unlocked(lines->buffer, sizeof lines->buffer, lines->file);
  lines->text = NULL;
  lines->length = 0;
  lines->start = lines->end;
  if (!text)
    return ferror(lines->file)
               ? TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot read: %s", strerror(errno))
               : TUG_OK;
  if (lines->number == 0 && tug_encoding_fault(text))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", tug_encoding_fault(text));
  if (++lines->number == 1 && strncmp(text, "\xef\xbb\xbf", 3) == 0)
    text += 3;
  size_t length = strlen(text);
  lines->end += text - lines->buffer + (int64_t)length;
  lines->ended = length > 0 && text[length - 1] == '\n';
  while (length > 0 && is_blank(text[length - 1]))
    length--;
  if (memchr(text, '\r', length))
    return TUG_BAD_LINE(lines, error, "lines end with CR alone: save the file with LF or CRLF");
  if (!lines->ended && !feof(lines->file))
    return TUG_BAD_LINE(lines, error, "not text, or longer than %d characters", TUG_LINE_LIMIT);
  text[length] = 0;
  lines->text = text;
  lines->length = length;
  return TUG_OK;
}

tug_field tug_lines_columns(const tug_lines *lines, size_t first, size_t width) {
  size_t end = first + width < lines->length ? first + width : lines->length;
  while (first < end && is_blank(lines->text[first]))
    first++;
  while (first < end && is_blank(lines->text[end - 1]))
    end--;
  return first < end ? (tug_field){lines->text + first, (int)(end - first)} : (tug_field){"", 0};
}

tug_field tug_field_next(const char **cursor) {
  const char *start = *cursor;
  while (*start == ' ' || *start == '\t')
    start++;
  const char *end = start;
  while (*end && *end != ' ' && *end != '\t')
    end++;
  *cursor = end;
  return (tug_field){start, (int)(end - start)};
}

int tug_lines_words(const tug_lines *lines, tug_field *words, int room) {
  const char *cursor = lines->text ? lines->text : "";
  int count = 0;
  for (tug_field word; (word = tug_field_next(&cursor)).length; count++)
    if (count < room)
      words[count] = word;
  return count;
}

/* Reads [sign]digits[.digits] of at most 15 digits, which a double holds exactly. `*decimals` is -1
 * if there is no point. */
static bool plain_decimal(tug_field field, int64_t *digits, int *decimals) {
  int at = field.length > 0 && (field.text[0] == '-' || field.text[0] == '+'), count = 0;
  int64_t sum = 0;
  *decimals = -1;
  for (; at < field.length; at++) {
    char c = field.text[at];
    if (c == '.' && *decimals < 0)
      *decimals = field.length - 1 - at;
    else if (c >= '0' && c <= '9' && ++count <= 15)
      sum = 10 * sum + (c - '0');
    else
      return false;
  }
  *digits = count > 0 && field.text[0] == '-' ? -sum : sum;
  return count > 0;
}

bool tug_field_integer(tug_field field, int64_t *value) {
  int decimals;
  return plain_decimal(field, value, &decimals) && decimals < 0;
}

bool tug_field_number(tug_field field, double *value) {
  static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  int64_t digits;
  int decimals;
  if (plain_decimal(field, &digits, &decimals)) {
    *value = (double)digits / powers[decimals < 0 ? 0 : decimals];
    return true;
  }
  char text[64] = "", *end;
  if (field.length == 0 || field.length >= (int)sizeof text)
    return false;
  memcpy(text, field.text, (size_t)field.length);
  *value = strtod(text, &end);
  return *end == 0 && fabs(*value) < 1e30;
}

bool tug_field_label(tug_field field, char label[TUG_LABEL_SIZE]) {
  if (field.length >= TUG_LABEL_SIZE)
    return false;
  memset(label, 0, TUG_LABEL_SIZE);
  for (int i = 0; i < field.length; i++)
    label[i] = field.text[i];
  return true;
}

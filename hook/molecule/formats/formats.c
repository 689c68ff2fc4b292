#include "hook/molecule/formats/formats.h"

#include "hook/molecule/formats/lines.h"
#include "hook/molecule/model/array.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#define ADDRESS_OF(name) &tug_##name##_format,
static const tug_format *const formats[] = {TUG_FORMATS(ADDRESS_OF)};

static bool serves(const tug_format *format, unsigned uses) {
  return (uses & TUG_READ_STRUCTURE && format->read_structure) ||
         (uses & TUG_READ_FRAMES && format->reader) ||
         (uses & TUG_WRITE && (format->print || format == &tug_dcd_format));
}

tug_format_names tug_formats_for(unsigned uses) {
  tug_format_names names = {""};
  size_t left = 0;
  for (size_t i = 0; i < TUG_LENGTH(formats); i++)
    left += serves(formats[i], uses);
  for (size_t i = 0; i < TUG_LENGTH(formats); i++) {
    if (!serves(formats[i], uses))
      continue;
    size_t used = strlen(names.text);
    left--;
    snprintf(names.text + used, sizeof names.text - used, "%s%s", formats[i]->name,
             left > 1 ? ", "
             : left   ? " or "
                      : "");
  }
  return names;
}

static size_t length_before_gz(const char *path) {
  size_t length = strlen(path);
  return length > 3 && strcasecmp(path + length - 3, ".gz") == 0 ? length - 3 : length;
}

const tug_format *tug_format_named(const char *path) {
  size_t length = length_before_gz(path);
  const char *dot = memrchr(path, '.', length);
  char word[24];
  if (!dot || memchr(dot, ' ', (size_t)(path + length - dot)) ||
      snprintf(word, sizeof word, " %.*s ", (int)(path + length - dot - 1), dot + 1) >=
          (int)sizeof word)
    return NULL;
  for (size_t i = 0; i < TUG_LENGTH(formats); i++)
    if (strcasestr(formats[i]->suffixes, word))
      return formats[i];
  return NULL;
}

tug_status tug_format_of(const tug_input *input, const tug_format **format, tug_error *error) {
  tug_head head = {.input = input};
  if (input->bytes == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file is empty");
  head.length = (size_t)fmin((double)input->bytes, sizeof head.text - 1);
  TUG_TRY(tug_input_read(input, head.text, head.length, 0, error));
  if (strncmp(head.text, "\xef\xbb\xbf", 3) == 0)
    memmove(head.text, head.text + 3, (head.length -= 3) + 1);
  for (size_t i = 0; i < TUG_LENGTH(formats); i++)
    if (formats[i]->recognises && formats[i]->recognises(&head)) {
      *format = formats[i];
      return TUG_OK;
    }
  if (tug_encoding_fault(head.text))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", tug_encoding_fault(head.text));
  *format = tug_format_named(input->path);
  if (!*format)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "unknown format: give a %s file",
                    tug_formats_for(TUG_READ_STRUCTURE | TUG_READ_FRAMES).text);
  return TUG_OK;
}

tug_status tug_format_open(const char *path, tug_input *input, const tug_format **format,
                           tug_error *error) {
  struct stat status;
  input->fd = -1;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a regular file");
  TUG_TRY(tug_input_open(input, path, error));
  return tug_format_of(input, format, error);
}

const tug_format *tug_format_for_output(const char *path) {
  const tug_format *format = tug_format_named(path);
  return format && format->print ? format : &tug_dcd_format;
}

static bool holds(const char *path, const tug_format *format) {
  tug_input input;
  const tug_format *found;
  bool same = tug_format_open(path, &input, &found, NULL) == TUG_OK && found == format;
  tug_input_close(&input);
  return same;
}

tug_status tug_format_check_output(const tug_format *format, const char *path, tug_error *error) {
  struct stat file;
  bool exists = stat(path, &file) == 0;
  if (exists && !S_ISREG(file.st_mode))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a regular file");
  if (tug_trajectory_is_open(path))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the output is also an input: choose another name");
  if (length_before_gz(path) < strlen(path))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "mdtug does not compress: leave out the .gz");
  char target[PATH_MAX];
  const tug_format *found = tug_format_named(realpath(path, target) ? target : path);
  if (found == format)
    return TUG_OK;
  if (found && !serves(found, TUG_WRITE))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "mdtug writes %s, not a %s file: choose another name",
                    tug_formats_for(TUG_WRITE).text, found->name);
  if (found)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the output is written as %s, not a %s file: choose another name", format->name,
                    found->name);
  if (exists && file.st_size > 0 && !holds(path, format))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "exists and is not a %s file: choose another name",
                    format->name);
  return TUG_OK;
}

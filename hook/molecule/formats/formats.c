#include "hook/molecule/formats/formats.h"

#include "hook/molecule/formats/lines.h"
#include "hook/molecule/model/array.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#define ADDRESS_OF(name) &tug_##name##_format,
static const tug_format *const formats[] = {TUG_FORMATS(ADDRESS_OF)};

static bool serves(const tug_format *format, unsigned uses) {
  return (uses & TUG_READ_STRUCTURE && format->read_structure) ||
         (uses & TUG_READ_FRAMES && format->reader);
}

static bool is_readable(const tug_format *format) {
  return format && serves(format, TUG_READ_STRUCTURE | TUG_READ_FRAMES);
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

const tug_format *tug_format_named(const char *path) {
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot && i < TUG_LENGTH(formats); i++)
    if (strcasecmp(dot + 1, formats[i]->name) == 0)
      return formats[i];
  return NULL;
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

tug_status tug_format_of(const char *path, const tug_format **format, tug_error *error) {
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a regular file");
  FILE *file = fopen(path, "re");
  if (!file)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot open: %s", strerror(errno));
  char head[8192] = "";
  size_t size = fread(head, 1, sizeof head - 1, file);
  fclose(file);
  if (size == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file is empty");
  if (tug_encoding_fault(head))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", tug_encoding_fault(head));

  if (memchr(head, 0, 4) && (starts_with(head + 4, "CORD") || starts_with(head + 8, "CORD")))
    *format = &tug_dcd_format;
  else if (starts_with(head, "PSF") && strstr(head, "!NTITLE"))
    *format = &tug_psf_format;
  else
    *format = tug_format_named(path);
  /* PDB files go by many suffixes: .ent, .coor, .ref, .pdb1. */
  if (!is_readable(*format) && !starts_with(head, "data_") &&
      (starts_with(head, "ATOM  ") || starts_with(head, "HEADER") || strstr(head, "\nATOM  ") ||
       strstr(head, "\nHETATM")))
    *format = &tug_pdb_format;
  if (!is_readable(*format))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "unknown format: give a %s file",
                    tug_formats_for(TUG_READ_STRUCTURE | TUG_READ_FRAMES).text);
  return TUG_OK;
}

const tug_format *tug_format_for_output(const char *path) {
  const tug_format *format = tug_format_named(path);
  return format && format->writer ? format : &tug_dcd_format;
}

tug_status tug_format_check_output(const tug_format *format, const char *path, tug_error *error) {
  struct stat file;
  bool exists = stat(path, &file) == 0;
  if (exists && !S_ISREG(file.st_mode))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "not a regular file");
  if (tug_trajectory_is_open(path))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the output is also an input: choose another name");
  char target[PATH_MAX];
  const tug_format *found = tug_format_named(realpath(path, target) ? target : path);
  if (found == format)
    return TUG_OK;
  if (is_readable(found))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the output is written as %s, not a %s file: choose another name", format->name,
                    found->name);
  if (exists && file.st_size > 0 &&
      (tug_format_of(path, &found, NULL) != TUG_OK || found != format))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "exists and is not a %s file: choose another name",
                    format->name);
  return TUG_OK;
}

#include "hook/molecule/formats/formats.h"

#include "hook/molecule/model/array.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { PSF, PDB, DCD };

static const tug_format formats[] = {
    [PSF] = {"PSF", tug_psf_read, NULL},
    [PDB] = {"PDB", tug_pdb_read, &tug_pdb_frames},
    [DCD] = {"DCD", NULL, &tug_dcd_frames},
    {"GRO", tug_gro_read, &tug_gro_frames},
    {"TPR", tug_tpr_read, NULL},
    {"XTC", NULL, &tug_xtc_frames},
    {"TRR", NULL, &tug_trr_frames},
};

const tug_format *tug_format_named(const char *path) {
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot && i < TUG_LENGTH(formats); i++)
    if (strcasecmp(dot + 1, formats[i].name) == 0)
      return &formats[i];
  return NULL;
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* What cannot be read as it is, by its first bytes. */
static const char *obstacle(const char *head) {
  if (starts_with(head, "\x1f\x8b") || starts_with(head, "BZh") || starts_with(head, "\3757zXZ"))
    return "the file is compressed: decompress it first";
  if (starts_with(head, "\xff\xfe") || starts_with(head, "\xfe\xff"))
    return "the file is UTF-16 text: save it as ASCII or UTF-8";
  return NULL;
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
  if (obstacle(head))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", obstacle(head));

  if (memchr(head, 0, 4) && (starts_with(head + 4, "CORD") || starts_with(head + 8, "CORD")))
    *format = &formats[DCD];
  else if (starts_with(head, "PSF") && strstr(head, "!NTITLE"))
    *format = &formats[PSF];
  else
    *format = tug_format_named(path);
  /* PDB files go by many suffixes: .ent, .coor, .ref, .pdb1. */
  if (!*format && !starts_with(head, "data_") &&
      (starts_with(head, "ATOM  ") || starts_with(head, "HEADER") || strstr(head, "\nATOM  ") ||
       strstr(head, "\nHETATM")))
    *format = &formats[PDB];
  if (!*format)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "unknown format: mdtug reads PSF, PDB, DCD, GRO, TPR, XTC and TRR");
  return TUG_OK;
}

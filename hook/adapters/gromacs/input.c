#include "input.h"

#include "failure.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 16 };
static const char BLANKS[] = " \t\r", FORM[] = "MDTUG NAME=name WAIT=seconds";

static tug_status parse_integrator(const char *name, tug_plumed_input *input, tug_error *error) {
  static const struct {
    const char *name;
    tug_integrator kind;
  } known[] = {{"md", TUG_INTEGRATOR_DYNAMICS},         {"md-vv", TUG_INTEGRATOR_DYNAMICS},
               {"md-vv-avek", TUG_INTEGRATOR_DYNAMICS}, {"sd", TUG_INTEGRATOR_DYNAMICS},
               {"bd", TUG_INTEGRATOR_BROWNIAN},         {"steep", TUG_INTEGRATOR_MINIMISER},
               {"cg", TUG_INTEGRATOR_MINIMISER},        {"l-bfgs", TUG_INTEGRATOR_MINIMISER}};
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (strcmp(name, known[i].name) == 0) {
      input->integrator = known[i].kind;
      return TUG_OK;
    }
  return REFUSE(
      error, "INTEGRATOR is '%.60s', not md, md-vv, md-vv-avek, sd, bd, steep, cg or l-bfgs", name);
}

static tug_status parse_word(const char *word, tug_plumed_input *input, tug_error *error) {
  if (strncmp(word, "NAME=", 5) == 0 && !input->name[0]) {
    snprintf(input->name, sizeof input->name, "%s", word + 5); /* the hook checks it */
    return TUG_OK;
  }
  if (strncmp(word, "INTEGRATOR=", 11) == 0 && !input->integrator)
    return parse_integrator(word + 11, input, error);
  if (strncmp(word, "WAIT=", 5) != 0 || input->wait_s > 0)
    return REFUSE(error, "'%.60s' is unknown or given twice; the form is '%s'", word, FORM);
  char *end;
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* the host's may want a comma */
  input->wait_s = strtod_l(word + 5, &end, plain);
  freelocale(plain);
  if (end == word + 5 || *end || !isfinite(input->wait_s) || input->wait_s < 0)
    return REFUSE(error, "'%.60s' does not give a number of seconds", word);
  return TUG_OK;
}

static tug_status parse_line(char *line, tug_plumed_input *input, tug_error *error) {
  char *rest;
  const char *word = strtok_r(strsep(&line, "#"), BLANKS, &rest);
  if (!word)
    return TUG_OK;
  if (strcmp(word, "MDTUG") != 0)
    return REFUSE(error,
                  "'%.60s' cannot be served: PLUMED_KERNEL names mdtug's adapter, whose input is "
                  "the one line '%s'. PLUMED's own input goes to the sidecar's 'plumed' client",
                  word, FORM);
  if (input->name[0])
    return REFUSE(error, "there is a second MDTUG line");
  while ((word = strtok_r(NULL, BLANKS, &rest)))
    TRY(parse_word(word, input, error));
  return input->name[0] ? TUG_OK : REFUSE(error, "NAME is missing; the form is '%s'", FORM);
}

tug_status tug_plumed_input_parse(const char *text, tug_plumed_input *input, tug_error *error) {
  char *copy = strdup(text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0)), *rest = copy;
  if (!copy)
    return NO_MEMORY(error);
  tug_status status = TUG_OK;
  while (status == TUG_OK && rest)
    status = parse_line(strsep(&rest, "\n"), input, error);
  free(copy);
  return status;
}

static tug_status read_text(FILE *file, char *text, tug_error *error) {
  size_t length = fread(text, 1, MOST_BYTES + 1, file);
  if (ferror(file))
    return REFUSE(error, "%s", strerror(errno));
  if (length > MOST_BYTES || memchr(text, 0, length))
    return REFUSE(error, "it is not UTF-8 text of at most %d bytes", MOST_BYTES);
  return TUG_OK;
}

tug_status tug_plumed_input_read(const char *path, tug_plumed_input *input, tug_error *error) {
  FILE *file = fopen(path, "re");
  if (!file)
    return REFUSE(error, "%.200s: %s", path, strerror(errno));
  tug_error cause;
  char *text = calloc(MOST_BYTES + 1, 1);
  tug_status status = text ? read_text(file, text, &cause) : NO_MEMORY(&cause);
  if (status == TUG_OK)
    status = tug_plumed_input_parse(text, input, &cause);
  free(text);
  fclose(file);
  return status == TUG_OK ? TUG_OK : FAIL(error, status, "%.200s: %.300s", path, cause.message);
}

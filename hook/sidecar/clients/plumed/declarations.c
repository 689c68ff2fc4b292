/* PLUMED refuses UNITS and RESTART after any other action, so the declarations go between the
 * input's opening lines and the rest. An INCLUDE among those lines may hold both kinds, and is
 * replaced by its text. */
#include "hook/sidecar/clients/plumed/declarations.h"

#include "hook/sidecar/variables/exported.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEEPEST_INCLUDE = 16 };
static const char BLANKS[] = " \t\r\n";

typedef struct rewriting {
  int folder;
  const tug_references *variables;
  const tug_plumed_setup *setup;
  FILE *copy, *probe;
  bool declared;
} rewriting;

/* One action: a line, or the lines from one that ends with "..." to one that starts with it. */
typedef struct action {
  char *text;
  size_t bytes;
  char name[16], file[PATH_MAX]; /* the latter is the value of FILE= */
} action;

/* Takes the line apart, and says whether the action goes on in the next. */
static bool read_words(char *line, bool continued, action *found) {
  char *rest = NULL;
  *strchrnul(line, '#') = 0;
  const char *word = strtok_r(line, BLANKS, &rest);
  if (continued && word && strcmp(word, "...") == 0)
    return false;
  for (; word; word = strtok_r(NULL, BLANKS, &rest))
    if (strcmp(word, "...") == 0)
      continued = true;
    else if (!*found->name && word[strlen(word) - 1] != ':')
      snprintf(found->name, sizeof found->name, "%s", word);
    else if (strncasecmp(word, "FILE=", strlen("FILE=")) == 0) {
      const char *value = word + strlen("FILE=");
      value += *value == '{';
      snprintf(found->file, sizeof found->file, "%.*s", (int)strcspn(value, "}"), value);
    }
  return continued;
}

/* Free its text even if this fails. The text is empty at the end of the file. */
static tug_status read_action(FILE *from, action *found, tug_error *error) {
  char *line = NULL;
  size_t room = 0;
  FILE *text = open_memstream(&found->text, &found->bytes);
  if (!text)
    return TUG_NO_MEMORY(error);
  for (bool continued = false; !feof(from) && !ferror(from) && getline(&line, &room, from) > 0;) {
    fprintf(text, "%.*s\n", (int)strcspn(line, "\n"), line);
    continued = read_words(line, continued, found);
    if (!continued)
      break;
  }
  free(line);
  return fclose(text) == 0 ? TUG_OK : TUG_NO_MEMORY(error);
}

static bool is_named(const action *found, const char *name) {
  return strcasecmp(found->name, name) == 0;
}

static bool is_opening(const action *found) {
  return !*found->name || is_named(found, "UNITS") || is_named(found, "RESTART") ||
         is_named(found, "LOAD") || is_named(found, "MOLINFO");
}

/* An EXTRACV cannot be periodic, but a COMBINE of it can. All periods are of 360 degrees. */
static void declare(rewriting *self) {
  for (int v = 0; v < self->variables->count; v++) {
    const char *name = self->variables->items[v]->name, *source = self->setup->sources[v];
    fprintf(self->copy, "%s: EXTRACV NAME=%s\n", source, source);
    if (strcmp(name, source) != 0)
      fprintf(self->copy, "%s: COMBINE ARG=%s PERIODIC=-pi,pi\n", name, source);
  }
  self->declared = true;
}

static tug_status rewrite(rewriting *self, const char *path, int depth, tug_error *error);

static tug_status pass_on(rewriting *self, const action *found, int depth, tug_error *error) {
  if (!self->declared && is_named(found, "INCLUDE") && *found->file)
    return rewrite(self, found->file, depth + 1, error);
  if (!self->declared && !is_opening(found))
    declare(self);
  if (!self->declared && is_named(found, "UNITS"))
    fputs(found->text, self->probe);
  fputs(found->text, self->copy);
  return TUG_OK;
}

static tug_status rewrite(rewriting *self, const char *path, int depth, tug_error *error) {
  if (depth > DEEPEST_INCLUDE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s includes itself, or lies more than %d INCLUDEs deep", path,
                    DEEPEST_INCLUDE);
  int file = openat(self->folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  FILE *from = file < 0 ? NULL : fdopen(file, "r");
  if (!from)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  tug_status status = TUG_OK;
  for (bool ended = false; !ended && status == TUG_OK;) {
    action found = {0};
    status = read_action(from, &found, error);
    ended = !found.bytes || is_named(&found, "ENDPLUMED");
    if (status == TUG_OK && !ended)
      status = pass_on(self, &found, depth, error);
    free(found.text);
  }
  if (status == TUG_OK && ferror(from))
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  fclose(from);
  return status;
}

static tug_status write_both(rewriting *self, const char *path, tug_error *error) {
  TUG_TRY(rewrite(self, path, 0, error));
  if (!self->declared)
    declare(self);
  fputs("q: EXTRACV NAME=q\nd: DISTANCE ATOMS=1,2 COMPONENTS NOPBC\n"
        "BIASVALUE ARG=q\nBIASVALUE ARG=d.x\n",
        self->probe);
  return fflush(self->copy) == 0 && fflush(self->probe) == 0 ? TUG_OK : TUG_NO_MEMORY(error);
}

tug_status tug_plumed_declare(tug_plumed_input *input, const tug_references *variables,
                              tug_plumed_setup *setup, tug_error *error) {
  if (!variables->count)
    return TUG_OK;
  setup->variable_count = variables->count;
  for (int v = 0; v < variables->count; v++)
    snprintf(setup->sources[v], sizeof setup->sources[v], "%s%s",
             tug_variable_traits_of(variables->items[v]).period ? "mdtug_" : "",
             variables->items[v]->name);
  input->declared = fdopen(memfd_create("plumed.dat", MFD_CLOEXEC), "w");
  input->probe = fdopen(memfd_create("probe.dat", MFD_CLOEXEC), "w");
  if (!input->declared || !input->probe)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot copy %s: %s", input->path, strerror(errno));
  rewriting self = {input->folder, variables, setup, input->declared, input->probe, false};
  TUG_TRY(write_both(&self, input->copy_path, error));
  snprintf(input->copy_path, sizeof input->copy_path, "/proc/self/fd/%d", fileno(input->declared));
  snprintf(setup->probe, sizeof setup->probe, "/proc/self/fd/%d", fileno(input->probe));
  return TUG_OK;
}

/* The probe's bias is q plus the distance along x, in the input's units. */
static double read_probe(tug_plumed *plumed, double q, double distance) {
  const int *ids = NULL;
  plumed->values[0] = q;
  plumed->positions[0][0] = 0;
  plumed->positions[1][0] = distance;
  tug_plumed_prepare(plumed, 0, &ids);
  return tug_plumed_calculate(plumed);
}

tug_status tug_plumed_measure_units(const tug_plumed_setup *setup, tug_plumed_units *units,
                                    tug_error *error) {
  tug_structure *pair = NULL;
  TUG_TRY(tug_structure_create(2, &pair, error));
  const tug_plumed_setup probe = {.input = setup->probe,
                                  .structure = pair,
                                  .log = setup->log,
                                  .variable_count = 1,
                                  .sources = {"q"}};
  tug_plumed plumed;
  tug_status status = tug_plumed_open(&plumed, &probe, error);
  if (status == TUG_OK) {
    double energy = read_probe(&plumed, 1, 0);
    units->force_energy = -energy / plumed.value_forces[0];
    units->angstrom = read_probe(&plumed, 0, 1) / energy;
    status = tug_plumed_verdict(&plumed, TUG_ERROR_INPUT, error);
  }
  tug_plumed_close(&plumed);
  tug_structure_destroy(pair);
  if (status == TUG_OK && !isnormal(units->force_energy * units->angstrom))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "this PLUMED gives no force on an EXTRACV");
  return status;
}

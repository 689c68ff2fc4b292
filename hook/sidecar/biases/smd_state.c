/* The file is a journal, so that a run restarted from an earlier checkpoint finds the work as it
 * was then. Each row ends with a mark, which a row torn by a crash lacks. */
#include "hook/sidecar/biases/smd_state.h"

#include <errno.h>
#include <inttypes.h>

enum { VERSION = 1, NUMBERS = 21 };

static void list_numbers(tug_smd_state *row, double *numbers[NUMBERS]) {
  tug_spring *spring = &row->course.spring;
  double *vectors[] = {spring->reference, spring->direction, row->images, row->center};
  double *scalars[] = {&spring->travel, &row->course.velocity, &spring->k,
                       &spring->k2,     row->configured,       row->configured + 1,
                       &row->travel,    &row->force,           &row->work};
  for (int i = 0; i < NUMBERS; i++)
    numbers[i] = i < 12 ? vectors[i / 3] + i % 3 : scalars[i - 12];
}

static bool parse_row(const char *line, tug_smd_state *row) {
  char *at;
  double *numbers[NUMBERS];
  list_numbers(row, numbers);
  row->step = strtoll(line, &at, 10);
  row->course.origin = strtoll(at, &at, 10);
  row->course.end = strtoll(at, &at, 10);
  for (int i = 0; i < NUMBERS; i++) {
    const char *start = at;
    *numbers[i] = strtod(start, &at);
    if (at == start || !isfinite(*numbers[i]))
      return false;
  }
  return at[strspn(at, " \t")] == ';';
}

static tug_status check_title(const char *path, const char *line, uint64_t identity,
                              tug_error *error) {
  static const char title[] = "# mdtug smd state, version ", pull[] = ", pull ";
  const char *found = strstr(line, title);
  char *at = NULL;
  long version = found ? strtol(found + strlen(title), &at, 10) : 0;
  const char *carriage = strchr(line, '\r');
  if (carriage && carriage[1] != '\n')
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s: lines end with CR alone: save the file with LF or CRLF", path);
  if (version > VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has version %ld, and this mdtug reads %d", path,
                    version, VERSION);
  if (version < 1 || strncmp(at, pull, strlen(pull)) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not an SMD state file", path);
  if (strtoull(at + strlen(pull), NULL, 16) != identity)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s belongs to a pull with other atoms, velocity, direction or steps; move it "
                    "away to start a new one",
                    path);
  return TUG_OK;
}

tug_status tug_smd_state_read(const char *path, uint64_t identity, int64_t step,
                              tug_smd_state *state, int64_t *rows, bool *found, tug_error *error) {
  *rows = 0;
  *found = false;
  FILE *file = fopen(path, "re");
  if (!file)
    return errno == ENOENT
               ? TUG_OK
               : TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  char line[1024];
  bool more = fgets(line, sizeof line, file) != NULL;
  tug_status status = more ? check_title(path, line, identity, error) : TUG_OK;
  for (int64_t number = 2; more && status == TUG_OK && fgets(line, sizeof line, file); number++) {
    tug_smd_state row;
    if (!parse_row(line, &row)) {
      if (*line != '#' && strchr(line, ';'))
        status = TUG_FAIL(error, TUG_ERROR_INPUT,
                          "%s: line %" PRId64 " is not %d numbers and a ';'; mend or remove it",
                          path, number, NUMBERS + 3);
      continue;
    }
    ++*rows;
    if (row.step <= step) {
      *state = row;
      *found = true;
    }
  }
  fclose(file);
  return status;
}

tug_status tug_smd_state_write(tug_resumable_file *out, uint64_t identity,
                               const tug_smd_state *state, tug_error *error) {
  if (tug_resumable_is_empty(out))
    TUG_TRY(tug_resumable_print(
        out, error,
        "# mdtug smd state, version %d, pull %016" PRIx64 "\n"
        "# step origin end reference[3] direction[3] images[3] center[3] "
        "origin_travel velocity k k2 configured_k configured_k2 travel force work\n",
        VERSION, identity));
  tug_smd_state row = *state;
  double *numbers[NUMBERS];
  char text[NUMBERS * 26] = "";
  list_numbers(&row, numbers);
  for (size_t i = 0, used = 0; out->path && i < NUMBERS; i++)
    used += (size_t)snprintf(text + used, sizeof text - used, " %.17g", *numbers[i]);
  return tug_resumable_print(out, error, "%" PRId64 " %" PRId64 " %" PRId64 "%s ;\n", row.step,
                             row.course.origin, row.course.end, text);
}

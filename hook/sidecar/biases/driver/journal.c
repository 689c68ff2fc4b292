/* The state file: a journal, so that a run that restarts from an earlier checkpoint finds the bias
 * as it was then. Each row ends with ';', which a row torn by a crash lacks. A file that release
 * 0.1.0 began keeps its rows, and goes on below a title of the present format. */
#include "hook/sidecar/biases/driver/driver.h"

#include <errno.h>

enum { VERSION = 1, MOST_NUMBER_BYTES = 26 };
static const char TITLE[] = "# mdtug bias state, version ",
                  RELEASED_TITLE[] = "# mdtug smd state, version ";
static const char REFERENCE[] = "reference", GAP[] = "# no bias from step ";

/* Visits the numbers of a row, after its three steps, in order. */
typedef bool number_visitor(double *number, void *context);

static bool each_of(double *numbers, size_t count, number_visitor *visit, void *context) {
  bool going = true;
  for (size_t i = 0; going && i < count; i++)
    going = visit(&numbers[i], context);
  return going;
}

static bool each_number(tug_driver *bias, number_visitor *visit, number_visitor *visit_parameter,
                        void *context) {
  size_t parameters = (size_t)bias->type->parameter_count;
  bool going = visit(&bias->kept->work, context);
  for (tug_bias_track *t = bias->kept->tracks; going && t < bias->kept->tracks + bias->count; t++)
    going = visit(&t->value, context) && visit(&t->memory, context) &&
            each_of(t->parameters, parameters, visit_parameter, context) &&
            each_of(t->configured, parameters, visit_parameter, context);
  return going &&
         each_of((double *)bias->images,
                 tug_variable_set_image_bytes(&bias->variables) / sizeof(double), visit, context) &&
         each_of(bias->reference_cell, bias->springs.count ? 9 : 0, visit, context);
}

static tug_status check_title(const tug_driver *bias, const char *line, bool *released,
                              tug_error *error) {
  const char *path = bias->state_path, *carriage = strchr(line, '\r');
  *released = strstr(line, RELEASED_TITLE);
  const char *title = *released ? RELEASED_TITLE : TITLE, *found = strstr(line, title);
  char *at = NULL;
  long version = found ? strtol(found + strlen(title), &at, 10) : 0;
  if (carriage && carriage[1] != '\n')
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s: lines end with CR alone: save the file with LF or CRLF", path);
  if (version > VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has version %ld, and this mdtug reads %d", path,
                    version, VERSION);
  if (version < 1 || strncmp(at, *released ? ", pull " : ", bias ", 7) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not a state file", path);
  if (strtoull(at + 7, NULL, 16) != bias->client->state.identity)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s belongs to a pull with other atoms, variables, target, velocity, direction "
                    "or steps, or to another type of bias; move it away to start anew",
                    path);
  return TUG_OK;
}

static tug_status bad_row(const tug_driver *bias, int64_t line, bool released, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "%s: line %" PRId64 " is not %s and a ';'; mend or remove it", bias->state_path,
                  line, released ? "24 numbers" : "this bias's numbers");
}

/* Only the row that is loaded is read in full, since a long run has millions. */
static tug_status scan(const tug_driver *bias, FILE *file, char **line, int64_t step,
                       tug_journal_row *found, tug_error *error) {
  tug_journal_row row = {.gap_from = INT64_MAX};
  size_t room = 0;
  for (ssize_t length; (length = getline(line, &room, file)) > 0; found->count = row.number) {
    row.start = row.end;
    row.end += length;
    if (!row.line++ || strncmp(*line, TITLE, strlen(TITLE)) == 0) {
      TUG_TRY(check_title(bias, *line, &row.released, error));
      row.title = row.start;
    }
    if (found->number == row.number && strncmp(*line, GAP, strlen(GAP)) == 0)
      found->gap_from = strtoll(*line + strlen(GAP), NULL, 10);
    if (**line == '#' || !strchr(*line, ';') || strncmp(*line, REFERENCE, strlen(REFERENCE)) == 0)
      continue;
    char *end;
    row.step = strtoll(*line, &end, 10);
    row.first_step = row.released ? row.step : strtoll(end, NULL, 10);
    row.number++;
    if (end == *line || fabs((double)row.step) > 0x1p62 ||
        (row.released && !tug_released_read_row((tug_driver *)bias, *line, false)))
      return bad_row(bias, row.line, row.released, error);
    if (row.step <= step)
      *found = row;
  }
  return TUG_OK;
}

tug_status tug_journal_find(const tug_driver *bias, int64_t step, tug_journal_row *row,
                            tug_error *error) {
  *row = (tug_journal_row){0};
  FILE *file = fopen(bias->state_path, "re");
  if (!file)
    return errno == ENOENT ? TUG_OK
                           : TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s",
                                      bias->state_path, strerror(errno));
  char *line = NULL;
  tug_status status = scan(bias, file, &line, step, row, error);
  free(line);
  fclose(file);
  return status;
}

static bool parse_parameter(double *number, void *cursor) {
  char *start = *(char **)cursor;
  *number = strtod(start, (char **)cursor);
  return *(char **)cursor != start && !(fabs(*number) > 1e100);
}

tug_status tug_journal_check_start(const tug_driver *bias, const tug_journal_row *row, int64_t step,
                                   tug_error *error) {
  if (row->count && !row->number)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s starts after step %" PRId64
                    ", where this run began; move it away to start anew",
                    bias->state_path, step);
  return TUG_OK;
}

static bool parse_number(double *number, void *cursor) {
  return parse_parameter(number, cursor) && !isnan(*number);
}

/* NaN stands for `none`. By the first row, `auto` has become a number. */
static bool has_parameters(const tug_driver *bias) {
  unsigned missing = 0, optional = 0;
  for (const tug_key *key = bias->client->type->schema.keys; key->name; key++)
    optional |= key->word && tug_bias_parameter_of(key) >= 0 ? 1U << tug_bias_parameter_of(key) : 0;
  for (int v = 0; v < bias->count; v++)
    for (int p = 0; p < bias->type->parameter_count; p++)
      missing |= isnan(bias->kept->tracks[v].parameters[p]) ? 1U << p : 0;
  return !(missing & (~optional | bias->type->automatic));
}

static bool parse_row(tug_driver *bias, char *at) {
  tug_bias_state *kept = bias->kept;
  kept->step = strtoll(at, &at, 10);
  kept->first_step = strtoll(at, &at, 10);
  kept->origin = strtoll(at, &at, 10);
  return each_number(bias, parse_number, parse_parameter, (void *)&at) &&
         at[strspn(at, " \t")] == ';' && has_parameters(bias);
}

static bool parse_references(tug_driver *bias, FILE *file, char **line, size_t *room) {
  for (int32_t j = 0; j < bias->springs.count;) {
    double x[3];
    if (getline(line, room, file) <= 0)
      return false;
    if (strncmp(*line, REFERENCE, strlen(REFERENCE)) != 0)
      continue;
    if (!each_of(x, 3, parse_number, (void *)&(char *){*line + strlen(REFERENCE)}))
      return false;
    tug_planar_put(bias->springs.references, bias->springs.count, j++, x);
  }
  bias->springs.reload = true;
  bias->client->state.tail_revision++;
  return true;
}

tug_status tug_journal_load(tug_driver *bias, const tug_journal_row *row, bool with_references,
                            tug_error *error) {
  tug_bias_state *kept = bias->kept;
  FILE *file = fopen(bias->state_path, "re");
  if (!file)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read %s: %s", bias->state_path,
                    strerror(errno));
  char *line = NULL;
  size_t room = 0;
  double reference_cell[9];
  memcpy(reference_cell, bias->reference_cell, sizeof reference_cell);
  bool referenced =
      !with_references || !bias->captures ||
      (fseek(file, row->title, SEEK_SET) == 0 && parse_references(bias, file, &line, &room));
  bool parsed = fseek(file, row->start, SEEK_SET) == 0 && getline(&line, &room, file) > 0 &&
                (row->released ? tug_released_read_row(bias, line, true) : parse_row(bias, line));
  free(line);
  fclose(file);
  if (!referenced)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s lacks some of its %d reference positions",
                    bias->state_path, bias->springs.count);
  if (!parsed)
    return bad_row(bias, row->line, row->released, error);
  if (!with_references)
    memcpy(bias->reference_cell, reference_cell, sizeof reference_cell);
  kept->begun = true;
  kept->captured |= with_references;
  kept->journal_titled = !row->released;
  kept->journal_step = kept->step;
  kept->journal_work = kept->work;
  return TUG_OK;
}

/* Gathers text, and writes it in pieces that each end with a whole number. */
typedef struct writer {
  tug_resumable_file *file;
  tug_error *error;
  size_t used;
  char text[1 << 14];
} writer;

static bool flush(writer *out) {
  size_t used = out->used;
  out->used = 0;
  return tug_resumable_write(out->file, out->text, used, out->error) == TUG_OK;
}

static bool put_text(writer *out, const char *text) {
  out->used = (size_t)(stpcpy(out->text + out->used, text) - out->text);
  return out->used < sizeof out->text / 2 || flush(out);
}

static bool put_number(double *number, void *out) {
  char text[MOST_NUMBER_BYTES];
  snprintf(text, sizeof text, " %.17g", *number);
  return put_text(out, isnan(*number) ? " nan" : text);
}

static bool put_title(const tug_driver *bias, writer *out) {
  char title[256];
  snprintf(title, sizeof title,
           "%s%d, bias %016" PRIx64 "\n# step first_step origin work, for each variable (value "
           "memory parameters configured), cell[9], for each group (images[3] center[3])\n",
           TITLE, VERSION, bias->client->state.identity);
  bool going = put_text(out, title);
  for (int32_t j = 0; going && bias->captures && j < bias->springs.count; j++) {
    double x[3];
    tug_planar_get(bias->springs.references, bias->springs.count, j, x);
    going = put_text(out, REFERENCE) && each_of(x, 3, put_number, out) && put_text(out, " ;\n");
  }
  return going;
}

tug_status tug_journal_write(tug_driver *bias, tug_error *error) {
  tug_bias_state *kept = bias->kept;
  if (!bias->journal.path)
    return TUG_OK;
  writer out = {.file = &bias->journal, .error = error};
  char steps[80], gap[48];
  snprintf(gap, sizeof gap, "%s%" PRId64 "\n", GAP, bias->arrival.gap_from);
  snprintf(steps, sizeof steps, "%" PRId64 " %" PRId64 " %" PRId64, kept->step, kept->first_step,
           kept->origin);
  bool written = (kept->journal_titled || put_title(bias, &out)) &&
                 put_text(&out, bias->arrival.gap_from < kept->step ? gap : "") &&
                 put_text(&out, steps) && each_number(bias, put_number, put_number, &out) &&
                 put_text(&out, " ;\n") && flush(&out);
  kept->journal_titled = true;
  kept->journal_step = kept->step;
  kept->journal_work = kept->work;
  return written ? TUG_OK : TUG_ERROR_RUNTIME;
}

/* mdtug pmf: a free-energy profile from the files of a run. Their first line tells the method. */
#include "hook/analysis/adaptive_profile.h"
#include "hook/analysis/profile_figure.h"
#include "hook/analysis/springs.h"
#include "hook/base/error.h"
#include "hook/base/text.h"
#include "hook/cli/results.h"
#include "hook/molecule/formats/lines.h"

#include <string.h>
#include <sys/stat.h>

typedef struct input_kind {
  const char *title; /* is in the first line of such a file; NULL ends the table */
  const char *what;
  /* The profile is empty but for the request's temperature. It is destroyed after a failure too. */
  tug_status (*estimate)(const tug_profile_request *request, tug_profile *profile,
                         tug_error *error);
} input_kind;

static const input_kind kinds[] = {
    {"mdtug table", "a table", tug_springs_profile},
    {"mdtug bias state", "a state file", tug_adaptive_profile},
    {"mdtug history", "a history", tug_adaptive_profile},
    {0},
};

enum { HEAD_SIZE = 256 };

static tug_status read_first_line(const char *path, char head[HEAD_SIZE], tug_error *error) {
  tug_lines *lines;
  TUG_TRY(tug_lines_open(path, &lines, error));
  tug_status status;
  do
    status = tug_lines_next(lines, error);
  while (status == TUG_OK && lines->text && !lines->length);
  snprintf(head, HEAD_SIZE, "%s", lines->text ? lines->text : "");
  tug_lines_close(lines);
  return status;
}

static tug_status recognise(const char *path, const input_kind **kind, tug_error *error) {
  char head[HEAD_SIZE];
  tug_status status = read_first_line(path, head, error);
  for (*kind = kinds; status == TUG_OK && (*kind)->title; ++*kind)
    if (strcasestr(head, (*kind)->title))
      return TUG_OK;
  if (status == TUG_OK)
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "%s",
                      strcasestr(head, "mdtug profile") ? "this is a profile already; leave it out"
                      : strstr(head, "#! FIELDS")
                          ? "PLUMED's files do not state their bias, so they give no profile here"
                          : "not the table of a spring, nor the state of an adaptive bias");
  tug_error_prefix(error, "%s", path);
  return status;
}

static tug_status check_distinct(char *const *paths, size_t last, tug_error *error) {
  struct stat file, other;
  if (stat(paths[last], &file) != 0)
    return TUG_OK;
  for (size_t i = 0; i < last; i++)
    if (stat(paths[i], &other) == 0 && file.st_dev == other.st_dev && file.st_ino == other.st_ino)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s and %s are the same file, given twice", paths[i],
                      paths[last]);
  return TUG_OK;
}

static tug_status choose_kind(const tug_profile_request *request, const input_kind **kind,
                              tug_error *error) {
  TUG_TRY(recognise(request->paths[0], kind, error));
  for (size_t i = 1; i < request->path_count; i++) {
    const input_kind *other;
    TUG_TRY(recognise(request->paths[i], &other, error));
    if (other != *kind)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is %s, but %s is %s; give files of one kind",
                      request->paths[0], (*kind)->what, request->paths[i], other->what);
    TUG_TRY(check_distinct(request->paths, i, error));
  }
  return TUG_OK;
}

static tug_status parse_bins(const tug_arguments *arguments, double bin[TUG_MOST_AXES],
                             tug_error *error) {
  if (arguments->repeat_count > TUG_MOST_AXES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give it once, or once for each variable");
  for (int a = 0; a < TUG_MOST_AXES && arguments->repeat_count; a++) {
    const char *text = arguments->repeats[a < arguments->repeat_count ? a : 0];
    TUG_TRY(tug_parse_number(text, &bin[a], error));
    if (!(bin[a] > 0))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not above 0", text);
  }
  return TUG_OK;
}

/* The shell turns `-o *.dat` into an output that is the first window, and is not an operand. */
static tug_status check_outputs(const tug_arguments *arguments, const char *output,
                                const char *picture, tug_error *error) {
  const input_kind *kind;
  tug_error ignored;
  TUG_TRY(tug_result_check(arguments, output, error));
  if (recognise(output, &kind, &ignored) == TUG_OK)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is %s, and would be lost; name another output",
                    output, kind->what);
  if (picture && strcmp(picture, output) == 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--output and --plot both name %s", output);
  return picture ? tug_result_check_picture(arguments, picture, error) : TUG_OK;
}

static void print_profile(FILE *file, const void *profile) {
  tug_profile_print(file, profile);
}

static void draw_profile(FILE *file, const void *profile) {
  tug_profile_draw(file, profile);
}

static tug_status estimate(const tug_arguments *arguments, tug_profile *profile, tug_error *error) {
  const char *output = tug_argument(arguments, "output");
  const char *picture = tug_argument(arguments, "plot");
  tug_profile_request request = {.paths = arguments->operands,
                                 .path_count = (size_t)arguments->operand_count};
  TUG_TRY(tug_argument_temperature(arguments, &request.temperature, error));
  if (parse_bins(arguments, request.bin, error) != TUG_OK) {
    tug_error_prefix(error, "--bin");
    return TUG_ERROR_INPUT;
  }
  TUG_TRY(check_outputs(arguments, output, picture, error));
  const input_kind *kind;
  TUG_TRY(choose_kind(&request, &kind, error));
  profile->temperature = request.temperature;
  TUG_TRY(kind->estimate(&request, profile, error));
  if (arguments->repeat_count > 1 && arguments->repeat_count != profile->axis_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--bin is given %d times, but the profile has %d %s",
                    arguments->repeat_count, profile->axis_count,
                    profile->axis_count == 1 ? "variable" : "variables");
  TUG_TRY(tug_result_save(output, print_profile, profile, error));
  return picture ? tug_result_save(picture, draw_profile, profile, error) : TUG_OK;
}

static tug_status run(const tug_arguments *arguments, tug_error *error) {
  tug_profile profile = {0};
  tug_status status = estimate(arguments, &profile, error);
  tug_profile_destroy(&profile);
  return status;
}

static const tug_flag flags[] = {
    {"output", 'o', "FILE", "the profile to write", true},
    {"temperature", 'T', "KELVIN", "of the runs; needed unless the files state it", false},
    {"bin", 0, "WIDTH...", "between the profile's points; once, or once for each variable", false},
    {"plot", 0, "FILE", "an SVG of the profile, the windows' overlap and the convergence", false},
    {0},
};

const tug_command tug_pmf_command = {
    .name = "pmf",
    .summary = "Estimate a free-energy profile from windows, pulls or an adaptive bias.",
    .operand = "FILE...",
    .flags = flags,
    .run = run};

#include "hook/cli/results.h"

#include "hook/base/error.h"
#include "hook/base/text.h"
#include "hook/molecule/formats/output.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

tug_status tug_argument_temperature(const tug_arguments *arguments, double *kelvin,
                                    tug_error *error) {
  const char *text = tug_argument(arguments, "temperature");
  if (!text)
    return TUG_OK;
  tug_status status = tug_parse_number(text, kelvin, error);
  if (status == TUG_OK && !(*kelvin >= 1e-3 && *kelvin <= 1e6))
    status = TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not from 0.001 to 1e6 kelvin", text);
  if (status != TUG_OK)
    tug_error_prefix(error, "--temperature");
  return status;
}

tug_status tug_result_check(const tug_arguments *arguments, const char *path, tug_error *error) {
  struct stat output, input;
  if (stat(path, &output) != 0)
    return TUG_OK;
  for (int i = 0; i < arguments->operand_count; i++)
    if (stat(arguments->operands[i], &input) == 0 && input.st_dev == output.st_dev &&
        input.st_ino == output.st_ino)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is also an input; name another output", path);
  if (!S_ISREG(output.st_mode))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not a regular file", path);
  return TUG_OK;
}

tug_status tug_result_check_picture(const tug_arguments *arguments, const char *path,
                                    tug_error *error) {
  TUG_TRY(tug_result_check(arguments, path, error));
  /* This also saves the first table of `-o *.dat`. */
  const char *ending = strrchr(path, '.');
  if (!ending || strcasecmp(ending, ".svg") != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: the plot is SVG, so its name must end with .svg",
                    path);
  return TUG_OK;
}

static tug_status fill(tug_output *output, tug_result_printer *print, const void *result,
                       tug_error *error) {
  FILE *file = tug_output_text(output);
  if (!file)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  print(file, result);
  bool failed = ferror(file);
  if (fclose(file) != 0 || failed)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  return tug_output_commit(output, error);
}

tug_status tug_result_save(const char *path, tug_result_printer *print, const void *result,
                           tug_error *error) {
  tug_output output;
  tug_status status = tug_output_open(&output, path, error);
  if (status == TUG_OK)
    status = fill(&output, print, result, error);
  tug_output_close(&output);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  return status;
}

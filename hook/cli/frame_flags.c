#include "hook/cli/frame_flags.h"

#include "hook/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Leaves `*ps` alone if the flag was not given. */
static tug_status read_time(const tug_arguments *arguments, const char *name, double *ps,
                            tug_error *error) {
  static const struct {
    const char *name;
    double ps;
  } units[] = {{"", 1}, {"fs", 1e-3}, {"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"\u00b5s", 1e6}};
  const char *text = tug_argument(arguments, name);
  if (!text)
    return TUG_OK;
  char *end;
  double number = strtod(text, &end);
  for (size_t i = 0; end != text && isfinite(number) && i < sizeof units / sizeof *units; i++)
    if (strcasecmp(end + strspn(end, " "), units[i].name) == 0) {
      *ps = number * units[i].ps;
      return TUG_OK;
    }
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "--%s: '%.40s' is not a time such as 250, which is in ps, or 2fs, 0.5ns or 1us",
                  name, text);
}

tug_status tug_argument_frames(const tug_arguments *arguments, tug_frame_choice *choice,
                               tug_error *error) {
  *choice = tug_all_frames(arguments->files, arguments->file_count);
  TUG_TRY(tug_argument_integer(arguments, "first", 0, &choice->first, error));
  TUG_TRY(tug_argument_integer(arguments, "last", choice->first, &choice->last, error));
  TUG_TRY(tug_argument_integer(arguments, "every", 1, &choice->every, error));
  TUG_TRY(read_time(arguments, "begin", &choice->begin, error));
  TUG_TRY(read_time(arguments, "end", &choice->end, error));
  TUG_TRY(read_time(arguments, "dt", &choice->dt, error));
  if (choice->end < choice->begin)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--end is before --begin");
  if (tug_argument(arguments, "dt") && !(choice->dt > 0 && choice->dt < 1e9))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--dt must be more than 0, and less than 1e9 ps");
  return TUG_OK;
}

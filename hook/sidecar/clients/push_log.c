#include "hook/sidecar/clients/push_log.h"

#include "hook/base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

void tug_push_log_name(tug_push_log *log, const tug_run *run, const char *source) {
  snprintf(log->path, sizeof log->path, "%s/%s.pushes.dat", run->folder ? run->folder : ".",
           run->simulation ? run->simulation : "mdtug");
  log->source = source;
}

tug_status tug_push_log_open(tug_push_log *log, tug_error *error) {
  struct stat status;
  log->file = fopen(log->path, "ae");
  if (!log->file || fstat(fileno(log->file), &status) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "pushes cannot be recorded in %s: %s", log->path,
                    strerror(errno));
  /* Whole lines, so that those of several clients do not mix. */
  setvbuf(log->file, NULL, _IOLBF, 0);
  if (!status.st_size)
    fputs("# mdtug pushes, version 1\n"
          "# step fx fy fz (kcal/mol/A) work (kcal/mol) source atoms\n",
          log->file);
  return TUG_OK;
}

void tug_push_log_close(tug_push_log *log) {
  if (log->file)
    fclose(log->file);
  log->file = NULL;
}

void tug_push_log_add(tug_push_log *log, int64_t step, const char *atoms, const double force[3],
                      double work) {
  tug_error error;
  if (log->failed)
    return;
  if (!log->file && tug_push_log_open(log, &error) != TUG_OK) {
    log->failed = true;
  } else if (fprintf(log->file, "%" PRId64 " %.9g %.9g %.9g %.9g %s %s\n", step, force[0], force[1],
                     force[2], work, log->source, atoms) < 0 ||
             ferror(log->file)) {
    tug_error_format(&error, "cannot write %s: %s", log->path, strerror(errno));
    log->failed = true;
  }
  if (log->failed)
    tug_note("warning: %s; pushes from step %" PRId64 " on are not recorded", error.message, step);
}

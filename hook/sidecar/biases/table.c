#include "hook/sidecar/biases/table.h"

#include <inttypes.h>

tug_status tug_table_open(tug_resumable_file *table, const char *path, const tug_run *run,
                          int64_t *mark, tug_error *error) {
  TUG_TRY(tug_resumable_open(table, path, run, mark, error));
  if (!tug_resumable_is_empty(table))
    return TUG_OK;
  return tug_resumable_print(table, error,
                             "# mdtug table, version 1\n# step time[ps] position[A] target[A] "
                             "force[kcal/mol/A] energy[kcal/mol] work[kcal/mol]\n");
}

tug_status tug_table_write(tug_resumable_file *table, const tug_event *event,
                           const tug_table_row *row, tug_error *error) {
  return tug_resumable_print(table, error, "%" PRId64 " %.12g %.12g %.12g %.12g %.12g %.12g\n",
                             event->step, event->time, row->position, row->target, row->force,
                             row->energy, row->work);
}

void tug_table_describe(const tug_table_row *row, tug_report *report) {
  static const char *const names[] = {"position", "target", "force", "energy", "work"};
  const double values[] = {row->position, row->target, row->force, row->energy, row->work};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++)
    if (!isnan(values[i]))
      tug_report_number(report, names[i], values[i]);
}

/* `plugin load`: reads the script's settings, and defines the fix. A process has one job at a time,
 * which lasts until the plugin is loaded again or the process ends. */
#include "job.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double KCAL_PER_MOL_PER_EV = 1.602176634e-19 * 6.02214076e23 / 4184;

static tug_lammps_job current;

__attribute__((destructor)) static void end_job(void) {
  tug_hook_destroy(current.hook);
  void *blocks[] = {current.name,         current.listed.data, current.held.data,
                    current.records.data, current.reply.data,  current.tags,
                    current.rows,         current.counts,      current.bonds,
                    current.ranges.data};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    free(blocks[i]);
  current = (tug_lammps_job){0};
}

static tug_lammps_job job_of(void *lammps) {
  tug_lammps_job job = {.lammps = lammps,
                        .rank = lammps_extract_setting(lammps, "world_rank"),
                        .ranks = lammps_extract_setting(lammps, "world_size")};
  if (job.ranks > 1)
    job.world = MPI_Comm_f2c(lammps_get_mpi_comm(lammps));
  return job;
}

static void on_forces(void *lammps, int64_t step, int count, int *tags, double **positions,
                      double **unused) {
  (void)unused;
  tug_lammps_job *job = &current;
  if (lammps != job->lammps) {
    tug_lammps_job replaced = job_of(lammps);
    tug_lammps_fail(&replaced, "mdtug: another LAMMPS instance in this process has the plugin");
  }
  /* rRESPA calls a `fix external` only when it sets up a run. */
  if ((!job->started || job->minimizing || step != job->step + 1) &&
      lammps_extract_global(lammps, "respa_levels"))
    tug_lammps_fail(job, "mdtug: run_style respa is not supported");
  if (!job->started)
    tug_lammps_start(job);
  if (*job->atom_count != job->options.atom_count)
    tug_lammps_fail(job,
                    "mdtug: the number of atoms has changed from %d to %" PRId64
                    "; load the plugin again after adding or deleting atoms",
                    job->options.atom_count, *job->atom_count);
  tug_lammps_evaluate(job, step, count, tags, positions);
}

static void read_units(tug_lammps_job *job) {
  const char *units = lammps_extract_global(job->lammps, "units");
  if (strcmp(units, "real") == 0)
    job->options.time_unit = 1e-3;
  else if (strcmp(units, "metal") == 0)
    job->options.energy_unit = KCAL_PER_MOL_PER_EV;
  else
    tug_lammps_fail(job, "mdtug: units %s are not supported; use real or metal", units);
}

static void read_variables(tug_lammps_job *job) {
  if (!lammps_has_id(job->lammps, "variable", "mdtug_name"))
    tug_lammps_fail(job,
                    "mdtug: name the simulation first, with 'variable mdtug_name string NAME'");
  job->options.name = job->name = lammps_expand(job->lammps, "${mdtug_name}");
  if (!lammps_has_id(job->lammps, "variable", "mdtug_wait"))
    return;
  char *text = lammps_expand(job->lammps, "${mdtug_wait}"), *end = NULL;
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* the host's may want a comma */
  double wait_s = text ? strtod_l(text, &end, plain) : NAN;
  freelocale(plain);
  if (!isfinite(wait_s) || wait_s < 0 || end == text || *end)
    tug_lammps_fail(job, "mdtug: mdtug_wait is '%.60s', not a number of seconds", text ? text : "");
  lammps_free(text);
  job->options.wait_s = wait_s;
}

static void point_into_lammps(tug_lammps_job *job) {
  void *lammps = job->lammps;
  job->atom_count = lammps_extract_global(lammps, "natoms");
  job->time_step = lammps_extract_global(lammps, "atimestep");
  job->time = lammps_extract_global(lammps, "atime");
  job->dt = lammps_extract_global(lammps, "dt");
  job->low = lammps_extract_global(lammps, "boxlo");
  job->high = lammps_extract_global(lammps, "boxhi");
  job->xy = lammps_extract_global(lammps, "xy");
  job->xz = lammps_extract_global(lammps, "xz");
  job->yz = lammps_extract_global(lammps, "yz");
  job->periodic = lammps_extract_global(lammps, "periodicity");
}

/* The fix's group is empty, which spares it a pass over every atom's force. */
static void define_fix(tug_lammps_job *job) {
  static const char *const commands[] = {
      "group mdtug_none empty", "fix " TUG_LAMMPS_FIX " mdtug_none external pf/callback 1 1"};
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    lammps_command(job->lammps, commands[i]);
    if (lammps_get_last_error_message(job->lammps, job->error.message, sizeof job->error.message))
      tug_lammps_fail(job, "mdtug: '%s' failed", commands[i]);
  }
  lammps_set_fix_external_callback(job->lammps, TUG_LAMMPS_FIX, on_forces, job->lammps);
}

TUG_API void lammpsplugin_init(void *lammps, void *library, void *register_style) {
  (void)library, (void)register_style;
  end_job();
  tug_lammps_job *job = &current;
  *job = job_of(lammps);
  if (lammps_extract_setting(lammps, "tagint") != sizeof(int))
    tug_lammps_fail(job, "mdtug: a LAMMPS with 64-bit atom IDs (bigbig) is not supported");
  if (!lammps_extract_setting(lammps, "box_exist"))
    tug_lammps_fail(job, "mdtug: load the plugin after read_data, read_restart or create_box");
  if (lammps_extract_setting(lammps, "kokkos_active") > 0 &&
      lammps_has_style(lammps, "fix", "external/kk"))
    tug_lammps_fail(job, "mdtug: this LAMMPS's fix external/kk never takes the host's forces back, "
                         "so the bias would be logged but not felt; run without '-k on'");
  job->options.size = sizeof job->options;
  job->counts = tug_lammps_allocate(job, 2 * (size_t)job->ranks, sizeof(int));
  read_units(job);
  read_variables(job);
  point_into_lammps(job);
  define_fix(job);
}

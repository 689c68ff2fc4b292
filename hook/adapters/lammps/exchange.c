/* One force evaluation. Rank 0 broadcasts what the hook needs, gathers those atoms, and
 * broadcasts the reply. Between migrations, and unless a frame is due, no rank looks at any other
 * atom. */
#include "job.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <string.h>

enum { LAMMPS_MINIMIZES = 2 }; /* from lammps_is_running */

typedef struct order {
  tug_status status;
  bool stop, everyone, check_whole;
  uint32_t fields;
  int32_t count;
  int32_t range_count, ranged_atoms; /* of a frame that holds only some atoms */
  uint64_t generation;
} order;

typedef struct reply {
  tug_status status;
  bool incomplete; /* some atoms did not arrive, and nothing was posted */
  double energy, virial[6];
  double forces[][3]; /* in the list's order */
} reply;

typedef struct own_atoms {
  int count;
  const int *tags;
  double **positions;
} own_atoms;

/* Two things between runs change a bias in a way that the script's author may not expect. A plugin
 * cannot prevent either: it is not told how long a run is, so `run 0` looks like the start of any
 * run, and its steps must be LAMMPS's own for a restart file to fit. */
static void warn_of_clock(const tug_lammps_job *job, int64_t number, bool minimizing) {
  if (minimizing && !job->minimizing && !job->integrated)
    tug_lammps_warn(job, "mdtug: 'run 0' has started the biases, from the positions before this "
                         "minimisation; to start them from its result, load the plugin after it");
  if (!minimizing && job->between_runs && number != job->last_run_step)
    tug_lammps_warn(job,
                    "mdtug: the step count has gone from %" PRId64 " to %" PRId64
                    " with no dynamics, "
                    "as by minimize or reset_timestep, and the biases' schedules follow it; "
                    "'reset_timestep %" PRId64 "' would continue them",
                    job->last_run_step, number, job->last_run_step);
}

/* LAMMPS's C library does not say which command is running, so its callers' names must. Those of
 * temper and its variants are the `command` of a class Temper, TemperNPT or TemperGrem. */
static bool is_tempering(void) {
  void *callers[16];
  for (int i = backtrace(callers, sizeof callers / sizeof *callers); i--;) {
    Dl_info caller;
    if (dladdr(callers[i], &caller) && caller.dli_sname && strstr(caller.dli_sname, "Temper") &&
        strstr(caller.dli_sname, "7command"))
      return true;
  }
  return false;
}

static void warn_of_temper(const tug_lammps_job *job) {
  if (job->rank == 0 && lammps_extract_setting(job->lammps, "universe_size") > job->ranks &&
      is_tempering())
    tug_lammps_warn(job, "mdtug: temper changes this partition's temperature, and no sidecar is "
                         "told; springs and walls are right, but a bias that has a 'temperature', "
                         "and any free energy from its tables, would be wrong");
}

/* A minimiser counts its iterations as steps, but must meet one unchanging energy function. */
static tug_step describe_step(tug_lammps_job *job, int64_t number) {
  bool minimizing = lammps_is_running(job->lammps) == LAMMPS_MINIMIZES;
  job->between_runs =
      job->evaluation++ && (minimizing != job->minimizing || number != job->step + 1);
  job->whole_in_doubt |= job->between_runs && job->options.flags & TUG_WHOLE_MOLECULES;
  if (job->steered)
    warn_of_clock(job, number, minimizing);
  if (!minimizing) {
    bool starts_run = job->evaluation == 1 || job->between_runs;
    if (starts_run)
      warn_of_temper(job);
    job->integrated |= !starts_run;
    job->last_run_step = number;
  }
  if (!minimizing || !job->minimizing)
    job->step = number;
  job->minimizing = minimizing;
  tug_step step = {.size = sizeof step,
                   .step = job->step,
                   .time = *job->time + (double)(job->step - *job->time_step) * *job->dt,
                   .dt = *job->dt,
                   .flags = minimizing ? TUG_STEP_TRIAL : 0};
  tug_lammps_cell(job, step.cell);
  if (job->rank == 0)
    tug_lammps_take_cell(job, step.cell);
  return step;
}

static order ask_hook(tug_lammps_job *job, const tug_step *step, tug_needs *needs) {
  order next = {0};
  while ((next.status = tug_hook_prepare(job->hook, step, needs, &job->error)) ==
         TUG_STOP_REQUESTED) {
    lammps_error(job->lammps, LMP_ERROR_WARNING, job->error.message);
    next.stop = true;
  }
  /* A sidecar relies on whole molecules when it sets up a bias, and a new list is the sign of that.
   */
  next.check_whole = job->whole_in_doubt && needs->count && needs->generation != job->generation;
  next.everyone = (needs->all_fields && !needs->range_count) || next.check_whole;
  next.range_count = next.everyone ? 0 : needs->range_count;
  for (ptrdiff_t i = 0; i < next.range_count; i++)
    next.ranged_atoms += needs->ranges[2 * i + 1] - needs->ranges[2 * i];
  next.fields = needs->fields | needs->all_fields | (next.check_whole ? TUG_NEED_POSITIONS : 0);
  next.count = needs->count;
  next.generation = needs->generation;
  return next;
}

static void broadcast_list(tug_lammps_job *job, const order *next, const tug_needs *needs) {
  size_t count = (size_t)next->count;
  int *listed = tug_lammps_reserve(job, &job->listed, count * sizeof(int));
  for (int32_t j = 0; j < needs->count; j++)
    listed[j] = job->tags[needs->ids[j]];
  tug_lammps_broadcast(job, listed, count * sizeof(int));
  tug_lammps_reserve(job, &job->held, count * sizeof(tug_lammps_place));
  job->listed_count = next->count;
  job->generation = next->generation;
}

static void broadcast_ranges(tug_lammps_job *job, const order *next, const tug_needs *needs) {
  size_t bytes = sizeof(int[2]) * (size_t)next->range_count;
  int *ends = tug_lammps_reserve(job, &job->ranges, bytes);
  for (int32_t i = 0; i < 2 * needs->range_count; i++)
    ends[i] = job->tags[needs->ranges[i] - i % 2];
  tug_lammps_broadcast(job, ends, bytes);
}

static bool is_in_range(const tug_lammps_job *job, const order *next, int tag) {
  const int *ends = job->ranges.data;
  for (ptrdiff_t i = 0; i < next->range_count; i++)
    if (tag <= ends[2 * i + 1])
      return tag >= ends[2 * i];
  return false;
}

static bool is_in_place(const tug_lammps_job *job, const own_atoms *own) {
  const int *listed = job->listed.data;
  const tug_lammps_place *held = job->held.data;
  for (int i = 0; i < job->held_count; i++)
    if (held[i].slot >= own->count || own->tags[held[i].slot] != listed[held[i].entry])
      return false;
  return true;
}

static void locate(tug_lammps_job *job, const own_atoms *own) {
  tug_lammps_place *held = job->held.data;
  job->held_count = 0;
  for (int slot = 0; slot < own->count && job->held_count < job->listed_count; slot++) {
    int entry = tug_lammps_find(job->listed.data, job->listed_count, own->tags[slot]);
    if (entry >= 0)
      held[job->held_count++] = (tug_lammps_place){entry, slot};
  }
}

/* A record is the tag, the packed image flags and the position, then the velocity and the force if
 * they are needed. */
static int width_of(uint32_t fields) {
  return 5 + (fields & TUG_NEED_VELOCITIES ? 3 : 0) + (fields & TUG_NEED_FORCES ? 3 : 0);
}

/* The listed atoms come first, and then the frame's. An atom that is both is sent twice. */
static int pack(tug_lammps_job *job, const order *next, const own_atoms *own) {
  int listed = next->everyone ? 0 : job->held_count, count = 0;
  int most = listed + (next->everyone || next->range_count ? own->count : 0);
  const tug_lammps_place *held = job->held.data;
  const int *images = lammps_extract_atom(job->lammps, "image");
  double **vectors[] = {
      own->positions,
      next->fields & TUG_NEED_VELOCITIES ? (double **)lammps_extract_atom(job->lammps, "v") : NULL,
      next->fields & TUG_NEED_FORCES ? (double **)lammps_extract_atom(job->lammps, "f") : NULL};
  double *at = tug_lammps_reserve(job, &job->records,
                                  sizeof(double) * (size_t)most * (size_t)width_of(next->fields));
  for (int i = 0; i < most; i++) {
    int slot = i < listed ? held[i].slot : i - listed;
    if (i >= listed && !next->everyone && !is_in_range(job, next, own->tags[slot]))
      continue;
    count++;
    *at++ = own->tags[slot];
    *at++ = images[slot];
    for (int v = 0; v < 3; v++)
      for (int c = 0; vectors[v] && c < 3; c++)
        *at++ = vectors[v][slot][c];
  }
  return count;
}

static bool unpack(tug_lammps_job *job, const order *next, int count) {
  int width = width_of(next->fields);
  const double *record = job->records.data;
  for (int i = 0; i < count; i++, record += width) {
    int id = tug_lammps_find(job->tags, job->options.atom_count, (int)record[0]);
    if (id < 0)
      return false;
    tug_lammps_row *row = &job->rows[id];
    tug_lammps_take_atom(job, row, record + 2, (int)record[1]);
    if (next->fields & TUG_NEED_VELOCITIES)
      memcpy(row->velocity, record + 5, sizeof row->velocity);
    if (next->fields & TUG_NEED_FORCES)
      memcpy(row->force, record + width - 3, sizeof row->force);
  }
  return count == (next->everyone ? job->options.atom_count : next->count + next->ranged_atoms);
}

/* A bias that is tied to a point in space has a net force, so its virial depends on the origin.
 * LAMMPS stretches the box about its centre, and tilts it about its lower corner. */
static void convert_virial(const tug_lammps_job *job, const tug_bias *bias, double virial[6]) {
  static const int axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
  for (int i = 0; i < 6; i++) {
    int a = axes[i][0], b = axes[i][1];
    double origin = a == b ? 0.5 * (job->low[b] + job->high[b]) : job->low[b];
    virial[i] = bias->virial[3 * a + b] - bias->net_force[a] * origin;
  }
}

static void run_hook(tug_lammps_job *job, const tug_step *step, const tug_needs *needs,
                     reply *answer) {
  tug_bias bias = {.size = sizeof bias};
  answer->status = tug_hook_post(job->hook, step, &job->error);
  if (answer->status == TUG_OK)
    answer->status = tug_hook_collect(job->hook, &bias, &job->error);
  job->steered |= bias.applied && !job->minimizing;
  answer->energy = bias.energy;
  convert_virial(job, &bias, answer->virial);
  for (int32_t j = 0; j < needs->count; j++) {
    double *force = job->rows[needs->ids[j]].bias;
    memcpy(answer->forces[j], force, sizeof answer->forces[j]);
    force[0] = force[1] = force[2] = 0;
  }
}

static void check_whole(tug_lammps_job *job) {
  int64_t bond = tug_lammps_split_bond(job);
  job->whole_in_doubt = false;
  if (bond >= 0)
    tug_lammps_warn(job,
                    "mdtug: since the plugin was loaded, the image flags have come to split the "
                    "bond of atoms %d and %d, "
                    "so a bias that starts now may misplace their molecule; use 'reset_atoms image "
                    "all', or load the plugin again",
                    job->tags[job->bonds[2 * bond]], job->tags[job->bonds[2 * bond + 1]]);
}

static void apply(const tug_lammps_job *job, reply *answer) {
  const tug_lammps_place *held = job->held.data;
  double **forces = (double **)lammps_extract_atom(job->lammps, "f");
  for (int i = 0; i < job->held_count; i++)
    for (int c = 0; c < 3; c++)
      forces[held[i].slot][c] += answer->forces[held[i].entry][c];
  lammps_fix_external_set_energy_global(job->lammps, TUG_LAMMPS_FIX, answer->energy);
  lammps_fix_external_set_virial_global(job->lammps, TUG_LAMMPS_FIX, answer->virial);
}

void tug_lammps_evaluate(tug_lammps_job *job, int64_t number, int count, const int *tags,
                         double **positions) {
  const own_atoms own = {count, tags, positions};
  tug_step step = describe_step(job, number);
  tug_needs needs = {.size = sizeof needs};
  order next = job->rank == 0 ? ask_hook(job, &step, &needs) : (order){0};
  tug_lammps_broadcast(job, &next, sizeof next);
  tug_lammps_check(job, next.status);
  if (next.stop)
    lammps_force_timeout(job->lammps);
  bool relisted = next.generation != job->generation;
  if (relisted)
    broadcast_list(job, &next, &needs);
  if (next.range_count)
    broadcast_ranges(job, &next, &needs);
  size_t bytes = sizeof(reply) + sizeof(double[3]) * (size_t)next.count;
  reply *answer = tug_lammps_reserve(job, &job->reply, bytes);
  /* A rank sees that its atoms have left or moved, but not that others have come. Rank 0 then
   * finds some missing, and all look again. */
  for (bool afresh = relisted || next.everyone;; afresh = true) {
    if (afresh || !is_in_place(job, &own))
      locate(job, &own);
    int arrived =
        next.fields ? tug_lammps_gather(job, pack(job, &next, &own), width_of(next.fields)) : 0;
    *answer = (reply){.incomplete = job->rank == 0 && !unpack(job, &next, arrived)};
    if (job->rank == 0 && !answer->incomplete)
      run_hook(job, &step, &needs, answer);
    tug_lammps_broadcast(job, answer, bytes);
    if (!answer->incomplete)
      break;
    if (afresh)
      tug_lammps_fail(job,
                      "mdtug: at step %" PRId64 ", atoms have been lost or have changed their IDs",
                      number);
  }
  tug_lammps_check(job, answer->status);
  if (job->rank == 0 && next.check_whole)
    check_whole(job);
  apply(job, answer);
}

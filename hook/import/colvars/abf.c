/* Colvars' ABF on colvars with extendedLagrangian, which is the form that mdtug has. Colvars gives
 * the extended coordinate's times in fs and ps, and mdtug in steps. */
#include "hook/import/colvars/colvars.h"

#include <math.h>

/* mdtug stores each sample, so it takes fewer than Colvars' one a step, but enough for a ramp. */
enum { LONGEST_PACE = 10, SAMPLES_IN_RAMP = 20 };
static const double UNDAMPED_STEPS = 1e15;

/* What mdtug has once for all variables of a bias. */
typedef struct dynamics {
  double kelvin, oscillation_fs, damping_per_ps;
} dynamics;

static dynamics read_dynamics(const tug_colvars *colvars, tug_entry *block) {
  tug_entry *own = tug_entry_take(block, "extendedTemp");
  tug_entry *damping = tug_entry_take(block, "extendedLangevinDamping");
  dynamics found = {tug_entry_positive(own, colvars->options.temperature),
                    tug_entry_positive(tug_entry_take(block, "extendedTimeConstant"), 200),
                    tug_entry_number(damping, 1)};
  if (colvars->options.temperature && found.kelvin != colvars->options.temperature)
    tug_entry_refuse(own, "mdtug's extended variables are at the thermostat's temperature");
  if (found.damping_per_ps < 0)
    tug_entry_refuse(damping, "it may not be negative");
  return found;
}

static void write_dynamics(const tug_colvars_bias *bias, tug_section client) {
  dynamics first = read_dynamics(bias->colvars, bias->on[0]->block);
  for (int v = 1; v < bias->count; v++) {
    dynamics other = read_dynamics(bias->colvars, bias->on[v]->block);
    if (other.kelvin != first.kelvin || other.oscillation_fs != first.oscillation_fs ||
        other.damping_per_ps != first.damping_per_ps)
      tug_entry_refuse(bias->block, "its colvars must have one extendedTemp, extendedTimeConstant "
                                    "and extendedLangevinDamping");
  }
  double step_fs = bias->colvars->options.timestep_fs;
  if (first.kelvin == 0 || step_fs == 0)
    tug_entry_refuse(bias->block, "it needs the engine's temperature and time step; give -T and "
                                  "--timestep");
  tug_section_number(client, "oscillation", round(first.oscillation_fs / step_fs));
  tug_section_number(client, "damping",
                     fmin(round(1000 / (first.damping_per_ps * step_fs)), UNDAMPED_STEPS));
  tug_section_number(client, "temperature", first.kelvin);
}

/* Colvars keeps the width, and moves the upper boundary to the nearest end of a bin. */
static void read_boundaries(const tug_colvar *colvar, double *lower, double *upper) {
  tug_entry *(*find)(tug_entry *, const char *) =
      colvar->measure.periodic ? tug_entry_take : tug_entry_require;
  tug_entry *ends[2] = {find(colvar->block, "lowerBoundary"), find(colvar->block, "upperBoundary")};
  *lower = colvar->measure.scale * tug_entry_number(ends[0], -180);
  double span = colvar->measure.scale * tug_entry_number(ends[1], 180) - *lower;
  if (span <= 0)
    tug_entry_refuse(colvar->block, "upperBoundary must lie above lowerBoundary");
  *upper = *lower + colvar->width * round(span / colvar->width);
  if (!colvar->measure.periodic || *upper - *lower < 360)
    tug_entry_note(ends[0] ? ends[0] : ends[1],
                   "mdtug's extended variable meets a soft wall at each boundary, which changes "
                   "only what happens outside the grid");
  tug_entry_pass_over(colvar->block, "reflectingLowerBoundary reflectingUpperBoundary",
                      "a soft wall takes its place");
}

static void write_grid(const tug_colvars_bias *bias, tug_section client) {
  double lower[TUG_MAX_LISTED], upper[TUG_MAX_LISTED], width[TUG_MAX_LISTED],
      coupling[TUG_MAX_LISTED];
  for (int v = 0; v < bias->count; v++) {
    const tug_colvar *colvar = bias->on[v];
    read_boundaries(colvar, &lower[v], &upper[v]);
    width[v] = colvar->width;
    coupling[v] = colvar->measure.scale *
                  tug_entry_positive(tug_entry_require(colvar->block, "extendedFluctuation"), 1);
  }
  tug_section_numbers(client, "lower", lower, bias->count);
  tug_section_numbers(client, "upper", upper, bias->count);
  tug_section_numbers(client, "width", width, bias->count);
  tug_section_numbers(client, "coupling", coupling, bias->count);
}

static void write_ramp(tug_entry *block, tug_section client) {
  int64_t full = tug_entry_count(tug_entry_take(block, "fullSamples"), 1, 200), half = full / 2;
  tug_entry *least = tug_entry_take(block, "minSamples");
  if (tug_entry_count(least, 0, half) != half)
    tug_entry_refuse(least, "mdtug's ramp starts at half of fullSamples");
  double pace = fmax(fmin(floor((double)full / SAMPLES_IN_RAMP), LONGEST_PACE), 1);
  tug_section_number(client, "pace", pace);
  tug_section_number(client, "ramp", (double)full);
  if (pace > 1)
    tug_entry_note(block, "mdtug takes a sample every %g steps; 'pace: 1' takes them all", pace);
}

/* Makes this bias the one that moves each extended coordinate. False if one has none. */
static bool claim_colvars(const tug_colvars_bias *bias) {
  bool all = true;
  for (int v = 0; v < bias->count; v++) {
    tug_colvar *colvar = bias->on[v];
    all &= colvar->extended;
    if (!colvar->extended)
      tug_entry_refuse(bias->block,
                       "mdtug has only the extended-system ABF; give '%.60s' "
                       "'extendedLagrangian on' and an extendedFluctuation",
                       colvar->given_name);
    else if (colvar->under_abf)
      tug_entry_refuse(bias->block, "another abf has the extended coordinate of '%.60s'",
                       colvar->given_name);
    colvar->under_abf = true;
  }
  return all;
}

void tug_colvars_abf(const tug_colvars_bias *bias) {
  tug_entry *block = bias->block;
  tug_section client = tug_colvars_adaptive_client(bias, "abf");
  if (claim_colvars(bias)) {
    write_grid(bias, client);
    write_dynamics(bias, client);
  }
  write_ramp(block, client);
  tug_colvars_walkers(client, "shared", "sharedFreq");
  tug_colvars_files(bias, client, true);
  tug_entry_insist(block, "applyBias updateBias", true, "mdtug's abf always learns and acts");
  tug_entry_insist(block, "hideJacobian bypassExtendedLagrangian", false,
                   "mdtug's abf acts on the extended variable, with the whole mean force");
  tug_entry_refuse(tug_entry_take(block, "inputPrefix"),
                   "mdtug cannot go on from Colvars' samples");
  tug_entry_pass_over(block,
                      "historyFreq CZARestimator writeCZARwindowFile UIestimator integrate "
                      "integrateMaxIterations integrateTol",
                      TUG_PROFILE_BY_PMF);
}

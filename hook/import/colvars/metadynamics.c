/* Colvars' metadynamics. Its hills shrink by exp(-U / k biasTemperature), so that
 *
 *   bias_factor = 1 + biasTemperature / T      sigma = hillWidth width / 2 */
#include "hook/import/colvars/colvars.h"

/* mdtug's largest, with which no hill shrinks measurably. */
static const double UNTEMPERED_BIAS_FACTOR = 1e15;
static const double ASSUMED_KELVIN = 300;

static void write_sigmas(const tug_colvars_bias *bias, tug_section client) {
  double sigmas[TUG_MAX_LISTED] = {0};
  tug_entry *listed = tug_entry_take(bias->block, "gaussianSigmas");
  tug_entry *widths = tug_entry_take(bias->block, "hillWidth");
  if (!listed == !widths)
    tug_entry_refuse(bias->block, "it needs hillWidth or gaussianSigmas, and not both");
  tug_colvars_values(bias, listed, sigmas);
  for (int v = 0; v < bias->count; v++)
    if (!listed)
      sigmas[v] = tug_entry_positive(widths, 1) * bias->on[v]->width / 2;
    else if (sigmas[v] <= 0)
      tug_entry_refuse(listed, "each must be above 0");
  tug_section_numbers(client, "sigma", sigmas, bias->count);
}

/* The forces depend on biasTemperature alone, so any T gives the same run. */
static void write_tempering(const tug_colvars_bias *bias, tug_section client) {
  tug_entry *block = bias->block;
  double kelvin = bias->colvars->options.temperature, factor = UNTEMPERED_BIAS_FACTOR;
  if (kelvin == 0) {
    kelvin = ASSUMED_KELVIN;
    tug_entry_note(block,
                   "%g K is taken. That changes no force, but a profile needs the true "
                   "temperature: give -T",
                   kelvin);
  }
  if (tug_entry_switch(tug_entry_take(block, "wellTempered"), false))
    factor = 1 + tug_entry_positive(tug_entry_require(block, "biasTemperature"), 1) / kelvin;
  tug_entry_pass_over(block, "biasTemperature", "wellTempered is not on");
  tug_section_number(client, "bias_factor", factor);
  tug_section_number(client, "temperature", kelvin);
}

void tug_colvars_metadynamics(const tug_colvars_bias *bias) {
  tug_entry *block = bias->block;
  tug_colvars_check_extended(bias, false);
  tug_section client = tug_colvars_adaptive_client(bias, "metadynamics");
  write_sigmas(bias, client);
  tug_section_number(client, "height",
                     bias->colvars->energy *
                         tug_entry_positive(tug_entry_require(block, "hillWeight"), 1));
  tug_section_number(client, "pace",
                     (double)tug_entry_count(tug_entry_take(block, "newHillFrequency"), 1, 1000));
  write_tempering(bias, client);
  tug_colvars_walkers(client, "multipleReplicas", "replicaUpdateFrequency");
  tug_colvars_files(bias, client, true);
  tug_entry_insist(block, "ebMeta", false, "mdtug's hills aim at no given distribution");
  tug_entry_pass_over(block, "replicaID replicasRegistry",
                      "walkers find each other in their folder");
  tug_entry_pass_over(block, "useGrids gridsUpdateFrequency rebinGrids keepHills",
                      "mdtug keeps every hill, and interpolates their sum on a grid of its own");
  tug_entry_pass_over(block,
                      "writeFreeEnergyFile dumpFreeEnergyFile keepFreeEnergyFiles "
                      "saveFreeEnergyFile writePartialFreeEnergyFile dumpPartialFreeEnergyFile "
                      "writeHillsTrajectory",
                      TUG_PROFILE_BY_PMF);
}

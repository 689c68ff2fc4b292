#include "hook/sidecar/clients/plumed/log.h"

#include "hook/base/error.h"
#include "hook/base/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tug_status tug_plumed_log_refuse(const char *log, int variable_count, tug_error *error) {
  static const char *const replicas = "replicas that run together, and a sidecar serves one run";
  const struct {
    const char *action, *need;
  } refusals[] = {
      {"ENERGY", "the potential energy, which the engine does not have when it asks for the bias"},
      {"EFFECTIVE_ENERGY_DRIFT", "the engine's own forces on all atoms"},
      {"ENSEMBLE", replicas},
      {"RANDOM_EXCHANGES", replicas}};
  for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
    char line[64];
    snprintf(line, sizeof line, "PLUMED: Action %s\n", refusals[i].action);
    if (strstr(log, line))
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s cannot be served: it needs %s",
                      refusals[i].action, refusals[i].need);
  }
  if (variable_count && strstr(log, "Geometry-based hills"))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "ADAPTIVE=GEOM cannot be served with 'variables': it needs their gradients by "
                    "each atom; ADAPTIVE=DIFF does not");
  for (const char *at = log; (at = strstr(at, "PLUMED: Action EXTRACV\n")); at++)
    if (--variable_count < 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "EXTRACV cannot be served: list a variable of the config in the client's "
                      "'variables', and use its name as a label");
  return TUG_OK;
}

/* From version 2.10 the cell is also a value, Box. */
bool tug_plumed_log_uses_cell(const char *log) {
  return strstr(log, "Action VOLUME\n") || strstr(log, "Action CELL\n") ||
         strstr(log, "Action LOAD\n") || strstr(log, "Action PY") || strstr(log, " Box");
}

bool tug_plumed_log_is_steady(const char *log) {
  return !strstr(log, "multiple time step") && !strcasestr(log, "neighbo") &&
         !strstr(log, "Action LOAD\n");
}

int64_t tug_plumed_log_bias_stride(const char *log) {
  static const char words[] = "multiple time step ";
  int64_t common = 1;
  while ((log = strstr(log, words))) {
    log += strlen(words);
    int64_t stride = strtoll(log, NULL, 10);
    common = stride > 0 ? tug_lcm(common, stride) : common;
  }
  return common;
}

const char *tug_plumed_log_next_stride(const char *log, int64_t *stride) {
  static const char words[] = " with stride ";
  char *end = NULL;
  log = strstr(log, words);
  if (log)
    *stride = strtoll(log + strlen(words), &end, 10);
  return end;
}

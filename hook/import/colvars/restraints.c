/* Colvars' restraints. Each divides its variable by the colvar's width w:
 *
 *   harmonic, harmonicWalls   U = k ((q - c) / w)^2 / 2        linear   U = k (q - c) / w */
#include "hook/import/colvars/colvars.h"

#include <math.h>

static double read_constant(tug_entry *entry, double fallback) {
  double k = tug_entry_number(entry, fallback);
  if (k < 0)
    tug_entry_refuse(entry, "it may not be negative");
  return k;
}

static void write_per_width(const tug_colvars_bias *bias, tug_section client, const char *key,
                            double k, int power) {
  double values[TUG_MAX_LISTED];
  for (int v = 0; v < bias->count; v++)
    values[v] = k * bias->colvars->energy / pow(bias->on[v]->width, power);
  tug_section_numbers(client, key, values, bias->count);
}

/* The number of steps that a change takes. `change` is NULL if there is none. */
static double read_schedule(tug_entry *block, tug_entry *change) {
  tug_entry *stages = tug_entry_take(block, "targetNumStages");
  if (tug_entry_number(stages, 0) != 0)
    tug_entry_refuse(stages, "mdtug moves a bias steadily; run each stage as a window of its own");
  tug_entry_insist(block, "decoupling", false, "mdtug cannot switch a restraint off by degrees");
  if (change)
    return (double)tug_entry_count(tug_entry_require(block, "targetNumSteps"), 1, 1);
  tug_entry_pass_over(block, "targetNumSteps", "no centre moves");
  return 0;
}

static void refuse_changing_constant(tug_entry *block) {
  tug_entry_refuse(tug_entry_take(block, "targetForceConstant"),
                   "mdtug changes this constant only by 'mdtug set'");
}

void tug_colvars_harmonic(const tug_colvars_bias *bias) {
  tug_entry *block = bias->block, *moving = tug_entry_take(block, "targetCenters");
  double centers[TUG_MAX_LISTED] = {0}, velocities[TUG_MAX_LISTED] = {0};
  double steps = read_schedule(block, moving);
  tug_colvars_check_extended(bias, false);
  refuse_changing_constant(block);
  tug_colvars_values(bias, tug_entry_require(block, "centers"), centers);
  tug_section client = tug_colvars_client(bias, "harmonic");
  write_per_width(bias, client, "k", read_constant(tug_entry_take(block, "forceConstant"), 1), 2);
  tug_section_numbers(client, "target", centers, bias->count);
  if (tug_colvars_values(bias, moving, velocities)) {
    for (int v = 0; v < bias->count; v++)
      velocities[v] = (velocities[v] - centers[v]) / steps;
    tug_section_numbers(client, "velocity", velocities, bias->count);
    tug_section_number(client, "steps", steps);
  }
  tug_colvars_files(bias, client, moving);
}

void tug_colvars_linear(const tug_colvars_bias *bias) {
  tug_entry *block = bias->block, *changing = tug_entry_take(block, "targetForceConstant");
  tug_entry *given = tug_entry_require(block, "centers");
  tug_entry *power = tug_entry_take(block, "lambdaExponent targetForceExponent");
  double centers[TUG_MAX_LISTED] = {0}, steps = read_schedule(block, changing);
  double k = tug_entry_number(tug_entry_take(block, "forceConstant"), 1);
  tug_colvars_check_extended(bias, false);
  if (tug_entry_number(power, 1) != 1)
    tug_entry_refuse(power, "mdtug changes a force at a steady rate");
  tug_colvars_values(bias, given, centers);
  for (int v = 0; v < bias->count; v++) {
    if (bias->on[v]->measure.periodic)
      tug_entry_refuse(block, "Colvars takes no periodic variable here");
    if (centers[v] != 0)
      tug_entry_note(given, "left out: it shifts the energy, and changes no force");
  }
  tug_section client = tug_colvars_client(bias, "force");
  write_per_width(bias, client, "force", -k, 1);
  if (changing) {
    write_per_width(bias, client, "velocity", (k - tug_entry_number(changing, k)) / steps, 1);
    tug_section_number(client, "steps", steps);
  }
  tug_colvars_files(bias, client, changing);
}

typedef struct wall {
  const char *key;
  bool given;
  double k, places[TUG_MAX_LISTED];
} wall;

/* mdtug's walls share one constant, so two that differ become two clients. */
static void write_walls(const tug_colvars_bias *bias, const wall sides[2]) {
  bool both = sides[0].given && sides[1].given, shared = both && sides[0].k == sides[1].k;
  for (int v = 0; v < bias->count; v++) {
    double gap = sides[1].places[v] - sides[0].places[v];
    if (both && !(gap > 0))
      tug_entry_refuse(bias->block, "each upper wall must lie above its lower wall");
    if (bias->on[v]->measure.periodic && (!shared || gap >= 360))
      tug_entry_refuse(bias->block, "a periodic variable needs two walls, less than a turn apart "
                                    "and with one constant");
  }
  for (const wall *side = sides; side < sides + 2 - shared; side++) {
    if (!side->given)
      continue;
    tug_section client = tug_colvars_client(bias, "wall");
    write_per_width(bias, client, "k", side->k, 2);
    for (int i = 0; i <= shared; i++)
      tug_section_numbers(client, side[i].key, side[i].places, bias->count);
    tug_colvars_files(bias, client, false);
  }
}

void tug_colvars_walls(const tug_colvars_bias *bias) {
  static const char *const keys[2][2] = {{"lowerWalls", "lowerWallConstant"},
                                         {"upperWalls", "upperWallConstant"}};
  tug_entry *block = bias->block;
  wall sides[2] = {{.key = "lower"}, {.key = "upper"}};
  double k = read_constant(tug_entry_take(block, "forceConstant"), 1);
  tug_colvars_check_extended(bias, true);
  refuse_changing_constant(block);
  read_schedule(block, NULL);
  for (int i = 0; i < 2; i++) {
    sides[i].given = tug_colvars_values(bias, tug_entry_take(block, keys[i][0]), sides[i].places);
    if (sides[i].given)
      sides[i].k = read_constant(tug_entry_take(block, keys[i][1]), k);
    tug_entry_pass_over(block, keys[i][1], "there is no such wall");
  }
  if (!tug_entry_next(block->first, "lowerWalls upperWalls"))
    tug_entry_refuse(block, "it needs lowerWalls, upperWalls or both");
  write_walls(bias, sides);
}

/* The older walls, within a colvar, have constants that are not divided by its width. */
void tug_colvars_own_walls(tug_colvars *colvars, tug_colvar *colvar) {
  static const char *const keys[2][2] = {{"lowerWall", "lowerWallConstant"},
                                         {"upperWall", "upperWallConstant"}};
  char name[TUG_MAX_NAME_BYTES + 8];
  snprintf(name, sizeof name, "%s_walls", colvar->name);
  tug_colvars_bias bias = {colvars, colvar->block, name, {colvar}, 1};
  wall sides[2] = {{.key = "lower"}, {.key = "upper"}};
  for (int i = 0; i < 2; i++) {
    tug_entry *constant = tug_entry_take(bias.block, keys[i][1]);
    if (constant)
      sides[i].given =
          tug_colvars_values(&bias, tug_entry_require(bias.block, keys[i][0]), sides[i].places);
    sides[i].k = read_constant(constant, 0) * pow(colvar->width / colvar->measure.scale, 2);
    tug_entry_pass_over(bias.block, keys[i][0], "it has no constant, and so no force");
  }
  if (sides[0].given || sides[1].given)
    write_walls(&bias, sides);
}

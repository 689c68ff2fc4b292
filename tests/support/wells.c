/* An engine whose free energies are known exactly: one particle in a double well, by Langevin
 * dynamics (BAOAB). wells.py runs it, and has the potentials' equations and the profiles.
 *
 *   tug_wells NAME plane|ring STEPS SEED KELVIN X Y FIRST_STEP
 *
 * Atom 1 moves. Atoms 2 to 4 stay still, so that the dihedral 2-3-4-1 is its angle about z. */
#include <mdtug/hook.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ATOMS = 4 };
static const double HEIGHT = 3, TILT = 0.5, STIFFNESS = 10, SHEAR = 0.5, RADIUS = 2;
/* The mass is 1, in the unit of time that follows from angstroms and kcal/mol. */
static const double DT = 0.04, FRICTION = 3;

static void plane(const double *r, double *force) {
  double across = STIFFNESS * (r[1] - SHEAR * r[0]);
  force[0] = -4 * HEIGHT * r[0] * (r[0] * r[0] - 1) - TILT + SHEAR * across;
  force[1] = -across;
  force[2] = -STIFFNESS * r[2];
}

static void ring(const double *r, double *force) {
  double radius = hypot(r[0], r[1]), phi = atan2(r[1], r[0]);
  double outward = -STIFFNESS * (radius - RADIUS) / radius;
  double around = (TILT * sin(phi) - HEIGHT * sin(2 * phi)) / (radius * radius);
  force[0] = outward * r[0] - around * r[1];
  force[1] = outward * r[1] + around * r[0];
  force[2] = -STIFFNESS * r[2];
}

static double gaussian(void) {
  double radius = sqrt(-2 * log(1 - drand48()));
  return radius * cos(2 * M_PI * drand48());
}

static tug_array interleaved(double (*values)[3]) {
  return (tug_array){
      .axis = {*values, *values + 1, *values + 2}, .stride = sizeof *values, .type = TUG_F64};
}

static tug_status simulate(tug_hook *hook, char **argv, tug_error *error) {
  static double r[ATOMS][3] = {{0}, {1, 0, -2}, {0, 0, -2}, {0, 0, -1}}, force[ATOMS][3];
  void (*potential)(const double *, double *) = strcmp(argv[2], "ring") == 0 ? ring : plane;
  int64_t first = strtoll(argv[8], NULL, 10), last = first + strtoll(argv[3], NULL, 10);
  double thermal = sqrt(0.0019872043 * strtod(argv[5], NULL)), kept = exp(-FRICTION * DT);
  srand48(strtol(argv[4], NULL, 10) * 2654435761);
  double v[3] = {thermal * gaussian(), thermal * gaussian(), thermal * gaussian()};
  r[0][0] = strtod(argv[6], NULL);
  r[0][1] = strtod(argv[7], NULL);
  tug_domain domain = {.size = sizeof domain,
                       .space = TUG_HOST,
                       .count = ATOMS,
                       .positions = interleaved(r),
                       .forces = {interleaved(force)}};
  tug_status status = tug_hook_set_domain(hook, 0, &domain, error);
  for (int64_t n = first; n <= last && status == TUG_OK; n++) {
    tug_step step = {.size = sizeof step, .step = n, .time = 0.002 * (double)n, .dt = 0.002};
    status = tug_hook_post(hook, &step, error);
    memset(force, 0, sizeof force);
    potential(r[0], force[0]);
    if (status == TUG_OK)
      status = tug_hook_collect(hook, NULL, error);
    for (int a = 0; a < 3; a++) {
      double kicked = v[a] + DT * force[0][a];
      v[a] = kept * kicked + sqrt(1 - kept * kept) * thermal * gaussian();
      r[0][a] += DT * (kicked + v[a]) / 2;
    }
  }
  return status;
}

int main(int argc, char **argv) {
  if (argc != 9) {
    fputs("usage: tug_wells NAME plane|ring STEPS SEED KELVIN X Y FIRST_STEP\n", stderr);
    return 2;
  }
  static const double masses[ATOMS] = {1, 1, 1, 1};
  static const char *const names[ATOMS] = {"P", "A", "B", "C"};
  tug_topology topology = {.size = sizeof topology, .masses = masses, .names = names};
  tug_hook_options options = {.size = sizeof options,
                              .name = argv[1],
                              .atom_count = ATOMS,
                              .topology = &topology,
                              .wait_s = 60};
  tug_hook *hook = NULL;
  tug_error error;
  tug_status status = tug_hook_create(&options, &hook, &error);
  if (status == TUG_OK)
    status = simulate(hook, argv, &error);
  tug_hook_destroy(hook);
  if (status != TUG_OK)
    fprintf(stderr, "tug_wells: %s\n", error.message);
  return status != TUG_OK;
}

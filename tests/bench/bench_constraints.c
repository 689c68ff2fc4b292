/* The constraint kernels against a copy of the bytes that they must move: each number that the
 * result depends on read once, and each result written once. Every run starts from the same
 * unconstrained step at 300 K and 2 fs, so M-SHAKE iterates as it would in a simulation. */
#include "tests/bench/against_copy.h"
#include "tests/support/support.h"

#include <mdtug/constraints.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double dt = 2 / 48.88821;

typedef struct sample {
  tug_constraints *solver;
  tug_rigid_atoms atoms;
  size_t plane; /* the doubles from one component to the next */
  /* Planar vectors. */
  double *old, *velocity, *moved; /* the inputs, kept */
  double *work, *result, *force;
  bool rattle;
  size_t parents, sites, grouped; /* atoms: O and H of water, lone pairs, those in groups */
} sample;

typedef struct draft {
  double *vectors, *mass; /* old, velocity and moved, in turn */
  size_t plane;
  int32_t count;
  uint64_t seed;
  double origin[3];
} draft;

static int32_t add_atom(draft *d, double mass, double x, double y, double z) {
  double arm[3] = {x, y, z}, top_speed = mass > 0 ? sqrt(3 * 0.596 / mass) : 0;
  for (int c = 0; c < 3; c++) {
    if (mass > 10) /* a heavy atom starts a molecule */
      d->origin[c] = test_uniform(&d->seed, 0, 400);
    double old = d->origin[c] + arm[c], velocity = test_uniform(&d->seed, -top_speed, top_speed);
    d->vectors[c * d->plane + d->count] = old;
    d->vectors[(3 + c) * d->plane + d->count] = velocity;
    d->vectors[(6 + c) * d->plane + d->count] = old + dt * velocity;
  }
  d->mass[d->count] = mass;
  return d->count++;
}

/* CH, CH2 and CH3 in the proportions 5 : 3 : 2. */
static tug_rigid_group add_group(draft *d) {
  double pick = test_uniform(&d->seed, 0, 10), side = 1.09 / sqrt(3);
  tug_rigid_group group = {1 + (pick > 5) + (pick > 8), add_atom(d, 12, 0, 0, 0), {0}, {0}};
  for (int k = 0; k < group.hydrogen_count; k++) {
    group.hydrogen[k] =
        add_atom(d, 1, k == 0 ? side : -side, k == 1 ? side : -side, k == 2 ? side : -side);
    group.length[k] = 1.09;
  }
  return group;
}

static int32_t add_water(draft *d, tug_water_model model) {
  int32_t oxygen = add_atom(d, 16, 0, 0, 0);
  for (int i = 0; model == TUG_WATER_SWM4 && i < 2; i++)
    add_atom(d, 0, 0, 0.24, 0);
  add_atom(d, 1, 0.75695033, 0.58588228, 0);
  add_atom(d, 1, -0.75695033, 0.58588228, 0);
  if (model == TUG_WATER_TIP4P)
    add_atom(d, 0, 0, 0.15, 0);
  return oxygen;
}

static sample make_sample(size_t count, tug_water_model model, double solute_share) {
  sample s = {.atoms = {.size = sizeof s.atoms}, .plane = count / 32 * 32 + 32};
  size_t vector = 3 * s.plane * sizeof(double);
  draft d = {test_calloc(3, vector), test_calloc(count, sizeof(double)), s.plane, .seed = 1};
  int32_t *waters = test_malloc(count / 3 * sizeof *waters);
  tug_rigid_group *groups =
      test_malloc((size_t)(solute_share * (double)count / 2 + 1) * sizeof *groups);
  while (d.count + 4 <= solute_share * (double)count)
    groups[s.atoms.group_count++] = add_group(&d);
  s.grouped = d.count;
  while ((size_t)d.count + 5 <= count)
    waters[s.atoms.water_count++] = add_water(&d, model);
  s.parents = 3 * (size_t)s.atoms.water_count;
  s.sites = model == TUG_WATER_TIP3P ? 0 : s.atoms.water_count;
  s.atoms.count = d.count;
  s.atoms.waters = test_upload(waters, s.atoms.water_count * sizeof *waters);
  s.atoms.groups = test_upload(groups, s.atoms.group_count * sizeof *groups);
  s.atoms.mass = test_upload(d.mass, count * sizeof *d.mass);
  s.old = test_upload(d.vectors, 3 * vector);
  s.velocity = s.old + 3 * s.plane;
  s.moved = s.old + 6 * s.plane;
  s.work = test_upload(d.vectors, 3 * vector);
  s.result = s.work + 3 * s.plane;
  s.force = s.work + 6 * s.plane;
  test_free(d.vectors);
  test_free(d.mass);
  test_free(waters);
  test_free(groups);
  tug_constraint_settings settings = {sizeof settings, test_space, model, .oxygen_mass = 16,
                                      .hydrogen_mass = 1};
  assert_ok(tug_constraints_create(&settings, &s.solver, &test_error));
  return s;
}

static void reset(void *context) {
  sample *s = context;
  bench_copy(s->work, s->rattle ? s->velocity : s->moved, 3 * s->plane * sizeof *s->work);
}

static void run(void *context) {
  sample *s = context;
  double *old[3] = {s->old, s->old + s->plane, s->old + 2 * s->plane};
  assert_ok(s->rattle ? tug_constraints_rattle(s->solver, &s->atoms, dt, &test_error)
                      : tug_constraints_shake(s->solver, &s->atoms, old, dt, &test_error));
}

static void measure(sample *s, const char *system, bool rattle, bool with_forces) {
  s->rattle = rattle;
  for (int c = 0; c < 3; c++) {
    s->atoms.position[c] = (rattle ? s->old : s->work) + c * s->plane;
    s->atoms.velocity[c] = (rattle ? s->work : s->result) + c * s->plane;
    s->atoms.force[c] = with_forces ? s->force + c * s->plane : NULL;
  }
  s->atoms.virial = with_forces ? test_upload(NULL, 9 * sizeof(double)) : NULL;
  /* RATTLE reads x and v, and writes v. The position form reads two positions, and writes x and v.
   * A lone pair is read once. Forces are read and written. */
  size_t site_vectors = rattle ? 2 : 3, atom_vectors = site_vectors + (with_forces ? 3 : 1);
  size_t bytes = 24 * (atom_vectors * (s->parents + s->grouped) + site_vectors * s->sites) +
                 sizeof(int32_t) * s->atoms.water_count +
                 sizeof(tug_rigid_group) * s->atoms.group_count + sizeof(double) * s->grouped;
  char name[64];
  snprintf(name, sizeof name, "%s, %s%s", system, rattle ? "RATTLE-1" : "positions",
           with_forces ? ", force, virial" : "");
  bench_report(name, (double)bytes, reset, run, s);
  assert_ok(tug_constraints_check(s->solver, NULL, &test_error));
  test_release(s->atoms.virial);
}

int main(int argc, char **argv) {
  int count = bench_start(argc, argv);
  const struct {
    const char *name;
    tug_water_model model;
    double solute_share;
  } systems[] = {{"TIP3P", TUG_WATER_TIP3P, 0},
                 {"TIP3P + 20% groups", TUG_WATER_TIP3P, 0.2},
                 {"TIP4P", TUG_WATER_TIP4P, 0},
                 {"SWM4", TUG_WATER_SWM4, 0},
                 {"groups", TUG_WATER_TIP3P, 1}};
  for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
    sample s = make_sample(count, systems[i].model, systems[i].solute_share);
    measure(&s, systems[i].name, false, false);
    measure(&s, systems[i].name, true, false);
    measure(&s, systems[i].name, true, true);
    tug_constraints_destroy(s.solver);
    const void *arrays[] = {s.old, s.work, s.atoms.waters, s.atoms.groups, s.atoms.mass};
    for (int j = 0; j < 5; j++)
      test_release((void *)arrays[j]);
  }
  return 0;
}

#include "tests/kernels/rigid_system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct builder {
  rigid_system *system;
  uint64_t seed;
  double origin[3], axes[3][3]; /* of the molecule in hand */
  int32_t next;
} builder;

static void start_molecule(builder *b) {
  double normal[3], square = 0;
  for (int c = 0; c < 3; c++) {
    b->origin[c] = test_uniform(&b->seed, -60, 60);
    normal[c] = test_uniform(&b->seed, -1, 1);
    square += normal[c] * normal[c];
  }
  for (int i = 0; i < 9; i++) /* a reflection in a random plane */
    b->axes[i / 3][i % 3] = (i / 3 == i % 3) - 2 * normal[i / 3] * normal[i % 3] / square;
}

static int32_t add_atom(builder *b, double mass, double x, double y, double z) {
  int32_t slot = b->next++;
  b->system->mass[slot] = mass;
  for (int c = 0; c < 3; c++)
    b->system->old[c][slot] =
        b->origin[c] + x * b->axes[0][c] + y * b->axes[1][c] + z * b->axes[2][c];
  return slot;
}

static void add_bond(rigid_system *system, int32_t from, int32_t to, double length) {
  system->bonds[system->bond_count++] = (rigid_bond){from, to, length};
}

static int32_t add_water(builder *b) {
  rigid_system *s = b->system;
  tug_water_model model = s->settings.water;
  double across = 0.9572 * sin(52.26 * M_PI / 180), along = 0.9572 * cos(52.26 * M_PI / 180);
  start_molecule(b);
  rigid_site site = {.oxygen = add_atom(b, s->settings.oxygen_mass, 0, 0, 0)};
  if (model == TUG_WATER_SWM4) {
    add_atom(b, 0.4, 0.01, 0.02, 0.03);
    site.slot = add_atom(b, 0, 0, s->om_length, 0);
  }
  site.hydrogen = add_atom(b, s->settings.hydrogen_mass, across, along, 0);
  add_atom(b, s->settings.hydrogen_mass, -across, along, 0);
  if (model == TUG_WATER_TIP4P)
    site.slot = add_atom(b, 0, 0, s->om_length, 0);
  if (model != TUG_WATER_TIP3P)
    s->sites[s->site_count++] = site;
  add_bond(s, site.oxygen, site.hydrogen, 0.9572);
  add_bond(s, site.oxygen, site.hydrogen + 1, 0.9572);
  add_bond(s, site.hydrogen, site.hydrogen + 1, 2 * across);
  return site.oxygen;
}

/* The heavy atom comes last, and an unconstrained atom first. */
static tug_rigid_group add_group(builder *b, int hydrogens) {
  static const double corner[4][3] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
  tug_rigid_group group = {hydrogens, b->next + 1 + hydrogens, {-9, -9, -9, -9}, {0}};
  start_molecule(b);
  add_atom(b, 23, 2, 0, 0);
  for (int k = 0; k < hydrogens; k++) {
    group.length[k] = test_uniform(&b->seed, 0.95, 1.35);
    double side = group.length[k] / sqrt(3);
    group.hydrogen[k] = add_atom(b, test_uniform(&b->seed, 1, 4), side * corner[k][0],
                                 side * corner[k][1], side * corner[k][2]);
    add_bond(b->system, group.heavy, group.hydrogen[k], group.length[k]);
  }
  add_atom(b, test_uniform(&b->seed, 4, 32), 0, 0, 0);
  return group;
}

static void *zeros(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    abort();
  return memory;
}

static rigid_system *allocate(int32_t waters, int32_t groups, size_t count) {
  rigid_system *s = zeros(0, sizeof *s);
  s->atoms =
      (tug_rigid_atoms){sizeof s->atoms, (int32_t)count, waters, groups, .virial = s->virial};
  s->vectors = zeros(12 * count, sizeof *s->vectors);
  for (int c = 0; c < 3; c++) {
    s->old[c] = s->vectors + c * count;
    s->atoms.position[c] = s->old[c] + 3 * count;
    s->atoms.velocity[c] = s->old[c] + 6 * count;
    s->atoms.force[c] = s->old[c] + 9 * count;
  }
  s->atoms.waters = s->waters = zeros(waters, sizeof *s->waters);
  s->atoms.groups = s->groups = zeros(groups, sizeof *s->groups);
  s->atoms.mass = s->mass = zeros(count, sizeof *s->mass);
  s->atoms.ids = s->ids = zeros(count, sizeof *s->ids);
  s->fixed = zeros(count, 1);
  s->bonds = zeros(count, sizeof *s->bonds);
  s->sites = zeros(waters, sizeof *s->sites);
  return s;
}

rigid_system *rigid_make(tug_water_model model, int32_t waters, int32_t groups,
                         double fixed_share) {
  int32_t count = waters * (2 + (int32_t)model);
  for (int32_t i = 0; i < groups; i++)
    count += 3 + i % 4;
  rigid_system *s = allocate(waters, groups, count);
  s->settings = (tug_constraint_settings){sizeof s->settings,
                                          test_space,
                                          model,
                                          .oxygen_mass = model == TUG_WATER_SWM4 ? 15.6 : 15.9994,
                                          .hydrogen_mass = 1.008,
                                          .tolerance = 1e-14};
  s->om_length = model == TUG_WATER_SWM4 ? 0.24034 : 0.15;
  s->atoms.fixed = fixed_share > 0 ? s->fixed : NULL;
  builder b = {s, .seed = 1 + (uint64_t)count};
  for (int32_t i = 0; i < waters || i < groups; i++) {
    if (i < groups)
      s->groups[i] = add_group(&b, 1 + i % 4);
    if (i < waters)
      s->waters[i] = add_water(&b);
  }
  for (int32_t slot = 0; slot < count; slot++) {
    s->ids[slot] = 1000000 - slot;
    s->fixed[slot] = test_uniform(&b.seed, 0, 1) < fixed_share;
    for (int c = 0; c < 3; c++) { /* a thermal hydrogen's speed is about 0.8 */
      s->atoms.velocity[c][slot] = test_uniform(&b.seed, -2, 2);
      s->atoms.position[c][slot] = s->old[c][slot] + RIGID_DT * s->atoms.velocity[c][slot];
      s->atoms.force[c][slot] = test_uniform(&b.seed, -30, 30);
    }
  }
  for (int i = 0; i < 9; i++)
    s->virial[i] = NAN;
  return s;
}

void rigid_free(rigid_system *s) {
  void *blocks[] = {s->vectors, s->waters, s->groups, s->mass, s->ids,
                    s->fixed,   s->bonds,  s->sites,  s};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    free(blocks[i]);
}

tug_constraints *rigid_solver(const rigid_system *system) {
  tug_constraints *solver;
  assert_ok(tug_constraints_create(&system->settings, &solver, &test_error));
  return solver;
}

/* Each array has an allocation of its own, so that a sanitizer sees any access past its end. */
typedef struct mirror {
  int count;
  struct {
    void *host, *memory;
    size_t bytes;
  } arrays[20];
} mirror;

static void *send(mirror *m, const void *host, size_t bytes) {
  if (!host)
    return NULL;
  m->arrays[m->count].host = (void *)host;
  m->arrays[m->count].bytes = bytes;
  return m->arrays[m->count++].memory = test_upload(host, bytes);
}

void rigid_run(tug_constraints *solver, rigid_system *system, rigid_form form) {
  tug_rigid_atoms atoms = system->atoms;
  mirror m = {0};
  size_t count = atoms.count, plane = count * sizeof(double);
  double *old[3];
  for (int c = 0; c < 3; c++) {
    old[c] = send(&m, system->old[c], plane);
    atoms.position[c] = form == RIGID_RATTLE ? old[c] : send(&m, atoms.position[c], plane);
    atoms.velocity[c] = send(&m, atoms.velocity[c], plane);
    atoms.force[c] = send(&m, atoms.force[c], plane);
  }
  atoms.waters = send(&m, atoms.waters, atoms.water_count * sizeof *atoms.waters);
  atoms.groups = send(&m, atoms.groups, atoms.group_count * sizeof *atoms.groups);
  atoms.virial = send(&m, atoms.virial, sizeof system->virial);
  atoms.mass = send(&m, atoms.mass, plane);
  atoms.fixed = send(&m, atoms.fixed, count);
  atoms.ids = send(&m, atoms.ids, count * sizeof *atoms.ids);
  if (form == RIGID_SPREAD)
    assert_ok(tug_constraints_spread(solver, &atoms, &test_error));
  else if (form == RIGID_RATTLE)
    assert_ok(tug_constraints_rattle(solver, &atoms, RIGID_DT, &test_error));
  else
    assert_ok(tug_constraints_shake(solver, &atoms, form == RIGID_TIDY ? atoms.position : old,
                                    RIGID_DT, &test_error));
  for (int i = 0; i < m.count; i++) {
    test_download(m.arrays[i].host, m.arrays[i].memory, m.arrays[i].bytes);
    test_release(m.arrays[i].memory);
  }
}

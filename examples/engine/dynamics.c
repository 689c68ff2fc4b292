/* The parts of a step. On a GPU they only queue work, and the atoms stay where they are. */
#include "engine.h"

#define RELAXATION_PS 0.5
#define RELAXATION_FRICTION 25.0 /* 1/ps */

static void run_on_domains(engine *e, atom_kernel which) {
  for (int32_t i = 0; i < e->domain_count; i++)
    e->backend->run(e->stream, which, &e->world, &e->domains[i], e->domains[i].count);
}

/* Binning is cheap enough for every step, so there is no neighbour list to go stale. */
static tug_status make_cell_list(engine *e, tug_error *error) {
  world *w = &e->world;
  run_on_domains(e, PUBLISH);
  tug_points points = {.size = sizeof points,
                       .axis = {w->position[0], w->position[1], w->position[2]},
                       .count = w->atom_count};
  const tug_bins *bins;
  TRY(tug_binner_sort(e->binner, &w->cells.grid, &points, &bins, error));
  w->cells.bins = *bins;
  e->backend->run(e->stream, FILL_CELLS, w, e->domains, w->atom_count);
  return TUG_OK;
}

tug_status engine_forces(engine *e, tug_error *error) {
  TRY(make_cell_list(e, error));
  for (int32_t i = 0; i < e->domain_count; i++)
    e->backend->pairs(e->stream, &e->world, &e->domains[i]);
  run_on_domains(e, SPRINGS);
  return TUG_OK;
}

static tug_rigid_atoms rigid_atoms(const domain *d) {
  return (tug_rigid_atoms){.size = sizeof(tug_rigid_atoms),
                           .count = d->count,
                           .water_count = d->water_count,
                           .group_count = d->group_count,
                           .waters = d->waters,
                           .groups = d->groups,
                           .position = {d->position[0], d->position[1], d->position[2]},
                           .velocity = {d->velocity[0], d->velocity[1], d->velocity[2]},
                           .mass = d->mass,
                           .fixed = d->fixed,
                           .ids = d->id};
}

/* The forces include the bias by now, so a bias on a lone pair is spread with the rest. RATTLE
 * leaves velocities that keep the bonds rigid and the lone pairs in place through the drift. */
tug_status engine_kick(engine *e, tug_error *error) {
  for (int32_t i = 0; i < e->domain_count; i++) {
    const domain *d = &e->domains[i];
    tug_rigid_atoms atoms = rigid_atoms(d), with_forces = atoms;
    for (int c = 0; c < 3; c++)
      with_forces.force[c] = d->total_force[c];
    e->backend->run(e->stream, SUM_FORCES, &e->world, d, d->count);
    TRY(tug_constraints_spread(e->constraints, &with_forces, error));
    e->backend->run(e->stream, KICK, &e->world, d, d->count);
    TRY(tug_constraints_rattle(e->constraints, &atoms, e->world.dt, error));
  }
  return engine_check(e, error);
}

tug_status engine_drift(engine *e, tug_error *error) {
  run_on_domains(e, DRIFT);
  return ++e->world.step % MIGRATE_EVERY == 0 ? engine_migrate(e, error) : TUG_OK;
}

tug_status engine_check(engine *e, tug_error *error) {
  tug_error cause;
  if (tug_constraints_check(e->constraints, NULL, &cause) != TUG_OK ||
      tug_binner_check(e->binner, NULL, &cause) != TUG_OK)
    FAIL(TUG_ERROR_RUNTIME, "the run blew up by step %lld (is a bias too strong?): %.400s",
         (long long)e->world.step, cause.message);
  return TUG_OK;
}

/* Three for each atom that moves, less one for each rigid bond: three in a water. */
static int degrees_of_freedom(const model *m, int32_t id) {
  const atom *a = &m->atoms[id];
  if (a->role == HYDROGEN)
    return 2;
  if (a->role != HEAVY || a->fixed)
    return 0;
  return id < m->solute_count ? 3 : 2;
}

/* The sums go by id, so they do not depend on where the atoms are. */
tug_status engine_measure(engine *e, energies *sum, double *kelvin, tug_error *error) {
  run_on_domains(e, MEASURE);
  size_t bytes = (size_t)e->world.atom_count * sizeof(energies);
  TRY(e->backend->copy(e->stream, e->host_energy, e->world.energy, bytes, error));
  *sum = (energies){0};
  double freedom = 0;
  for (int32_t id = 0; id < e->world.atom_count; id++) {
    sum->potential += e->host_energy[id].potential;
    sum->kinetic += e->host_energy[id].kinetic;
    sum->thermal += e->host_energy[id].thermal;
    freedom += degrees_of_freedom(e->model, id);
  }
  *kelvin = 2 * sum->thermal / (freedom * BOLTZMANN);
  return engine_check(e, error);
}

tug_status engine_measure_early(engine *e, energies *sum, double *kelvin, tug_error *error) {
  run_on_domains(e, SUM_FORCES); /* which makes the velocities before the kick the present ones */
  return engine_measure(e, sum, kelvin, error);
}

/* The starting lattice releases heat as it melts, and heavy friction removes it. These steps are
 * numbered below 0, so that the run proper starts at 0. */
tug_status engine_relax(engine *e, tug_error *error) {
  world *w = &e->world;
  double friction = w->friction;
  w->friction = RELAXATION_FRICTION;
  for (w->step = -lround(RELAXATION_PS / w->dt); w->step < 0;) {
    TRY(engine_forces(e, error));
    TRY(engine_kick(e, error));
    TRY(engine_drift(e, error));
  }
  w->friction = friction;
  return TUG_OK;
}

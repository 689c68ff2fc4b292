/* All that an engine does to carry the hook, in the order that it happens. */
#include "steering.h"

#include <stdlib.h>

/* Optional: with masses, bonds and names, the sidecar needs no structure file. The hook copies
 * them, so these arrays are only borrowed. */
static tug_topology make_topology(const model *m, double *reals, int32_t *integers,
                                  const char **words) {
  size_t n = (size_t)m->atom_count;
  double *masses = reals, *charges = reals + n;
  int32_t *resids = integers, *bonds = integers + n;
  const char **names = words, **elements = words + n;
  const char **resnames = words + 2 * n, **segnames = words + 3 * n;
  int64_t bond_count = 0;
  for (int32_t id = 0; id < m->atom_count; id++) {
    const atom_label *label = &m->labels[id];
    masses[id] = label->kind->mass;
    charges[id] = label->kind->charge;
    names[id] = label->kind->name;
    elements[id] = label->kind->element;
    resids[id] = label->resid;
    resnames[id] = label->resname;
    segnames[id] = label->segname;
    if (label->parent >= 0) {
      bonds[2 * bond_count] = label->parent;
      bonds[2 * bond_count++ + 1] = id;
    }
  }
  return (tug_topology){.size = sizeof(tug_topology),
                        .masses = masses,
                        .charges = charges,
                        .bonds = bonds,
                        .bond_count = bond_count,
                        .resids = resids,
                        .names = names,
                        .elements = elements,
                        .resnames = resnames,
                        .segnames = segnames};
}

/* Optional: energies for viewers. A failure here is met again, and reported, in the kick. */
static void give_energies(void *user, tug_energies *given) {
  energies sum;
  double kelvin;
  tug_error ignored;
  if (engine_measure_early(user, &sum, &kelvin, &ignored) == TUG_OK)
    *given = (tug_energies){
        .temperature = kelvin, .total = sum.kinetic + sum.potential, .potential = sum.potential};
}

/* 1. Register the simulation. The engine's units are the hook's defaults. */
tug_status steering_start(engine *e, const char *name, double wait_s, tug_error *error) {
  size_t n = (size_t)e->model->atom_count;
  double *reals = calloc(n, 2 * sizeof *reals);
  int32_t *integers = calloc(n, 3 * sizeof *integers);
  const char **words = calloc(n, 4 * sizeof *words);
  tug_status status = TUG_ERROR_RUNTIME;
  if (reals && integers && words) {
    tug_topology topology = make_topology(e->model, reals, integers, words);
    tug_hook_options settings = {.size = sizeof settings,
                                 .name = name,
                                 .atom_count = e->model->atom_count,
                                 .domain_count = e->domain_count,
                                 .topology = &topology,
                                 .wait_s = wait_s,
                                 .flags = TUG_WHOLE_MOLECULES,
                                 .energies = give_energies,
                                 .energies_user = e};
    status = tug_hook_create(&settings, &e->hook, error);
  } else {
    snprintf(error->message, sizeof error->message, "no memory for the topology");
  }
  free(reals);
  free(integers);
  free(words);
  return status;
}

/* 2. On the CPU, take the domains' memory from the hook, so that the sidecar can map it. On a GPU,
 * any memory from cudaMalloc will do. */
tug_status steering_allocate(engine *e, size_t bytes, void **memory, tug_error *error) {
  if (e->backend->space == TUG_HOST)
    return tug_hook_alloc(e->hook, bytes, memory, error);
  return e->backend->allocate(bytes, memory, error);
}

static tug_array planar(double *const axis[3]) {
  return (tug_array){.axis = {axis[0], axis[1], axis[2]}, .type = TUG_F64};
}

/* 3. Describe each domain's arrays, as they are. The bias is added to forces[0]. */
tug_status steering_describe(engine *e, int32_t index, tug_error *error) {
  const domain *d = &e->domains[index];
  tug_domain arrays = {
      .size = sizeof arrays,
      .space = e->backend->space,
      .stream = e->stream,
      .count = d->count,
      .capacity = e->model->atom_count,
      .positions = planar(d->position),
      .velocities = planar(d->velocity),
      .forces = {planar(d->force[BONDED]), planar(d->force[LENNARD_JONES]),
                 planar(d->force[ELECTROSTATIC])},
      .images = {.axis = {d->transform[0], d->transform[1], d->transform[2]},
                 .type = TUG_I8,
                 .scale = -1},
      .ids = {.axis = {d->id}, .type = TUG_I32},
      .fixed = {.axis = {d->fixed}, .type = TUG_I8},
  };
  return tug_hook_set_domain(e->hook, index, &arrays, error);
}

/* 4. Say when atoms have changed slots or domains. */
tug_status steering_reorder(engine *e, int32_t index, tug_error *error) {
  return tug_hook_reorder(e->hook, index, e->domains[index].count, error);
}

/* 5. Put the engine's own forces between post and collect: the sidecar works meanwhile. */
tug_status steering_forces(engine *e, double *bias_energy, tug_error *error) {
  const world *w = &e->world;
  tug_step step = {.size = sizeof step,
                   .step = w->step,
                   .time = (double)w->step * w->dt,
                   .dt = w->dt,
                   .cell = {w->box, 0, 0, 0, w->box, 0, 0, 0, w->box}};
  tug_bias bias = {.size = sizeof bias};
  TRY(tug_hook_post(e->hook, &step, error));
  TRY(engine_forces(e, error));
  TRY(tug_hook_collect(e->hook, bias_energy ? &bias : NULL, error));
  if (bias_energy)
    *bias_energy = bias.energy;
  return TUG_OK;
}

/* 6. Destroy the hook before the arrays and the stream. It frees the memory that it gave. */
void steering_stop(engine *e) {
  tug_hook_destroy(e->hook);
  for (int32_t i = 0; i < e->domain_count && e->backend->space != TUG_HOST; i++)
    e->backend->release(e->domain_blocks[i]);
}

/* Makes and frees an engine. Nothing is allocated after this. */
#include "engine.h"
#include "steering.h"

#include <stdlib.h>
#include <string.h>

#define FRICTION 2.0 /* 1/ps */

static const backend *const backends[] = {
#if TUG_CUDA
    &cuda_backend,
#endif
    &cpu_backend, NULL};

static tug_status open_backend(engine *e, const char *name, tug_error *error) {
  bool any = strcmp(name, "auto") == 0;
  for (const backend *const *b = backends; *b; b++) {
    if (!any && strcmp(name, (*b)->name) != 0)
      continue;
    tug_status status = (*b)->open(&e->stream, error);
    if (status == TUG_OK)
      e->backend = *b;
    if (!any || status != TUG_ERROR_UNAVAILABLE)
      return status;
  }
  if (strcmp(name, "cuda") == 0)
    FAIL(TUG_ERROR_UNAVAILABLE, "this engine was built without CUDA");
  FAIL(TUG_ERROR_INPUT, "--backend takes auto, cpu or cuda, not '%s'", name);
}

/* Cuts arrays from one block. A first pass with no block finds its size. */
typedef struct block_layout {
  char *block;
  size_t used;
} block_layout;

static void *carve(block_layout *from, int32_t count, size_t size) {
  void *array = from->block ? from->block + from->used : NULL;
  from->used += ((size_t)count * size + 255) / 256 * 256;
  return array;
}

static void carve_vectors(block_layout *from, int32_t count, double *axis[3]) {
  for (int c = 0; c < 3; c++)
    axis[c] = carve(from, count, sizeof(double));
}

/* Each domain has room for all atoms, so migration never reallocates. */
static size_t lay_out_domain(engine *e, void *block, domain *d) {
  block_layout from = {block, 0};
  int32_t n = e->model->atom_count;
  carve_vectors(&from, n, d->position);
  carve_vectors(&from, n, d->velocity);
  for (int c = 0; c < 3; c++)
    d->transform[c] = carve(&from, n, sizeof(int8_t));
  d->id = carve(&from, n, sizeof *d->id);
  d->fixed = carve(&from, n, sizeof *d->fixed);
  d->mass = carve(&from, n, sizeof *d->mass);
  d->waters = carve(&from, n / 3, sizeof *d->waters);
  d->groups = carve(&from, e->model->solute_count, sizeof *d->groups);
  e->moving_bytes = from.used;
  for (int kind = 0; kind < FORCE_KINDS; kind++)
    carve_vectors(&from, n, d->force[kind]);
  carve_vectors(&from, n, d->total_force);
  carve_vectors(&from, n, d->velocity_before);
  d->potential = carve(&from, n, sizeof *d->potential);
  return from.used;
}

static size_t lay_out_world(const model *m, void *block, world *w) {
  block_layout from = {block, 0};
  int32_t n = m->atom_count, padded = n + LANES;
  w->atoms = carve(&from, n, sizeof *w->atoms);
  w->springs = carve(&from, m->spring_count, sizeof *w->springs);
  carve_vectors(&from, n, w->position);
  w->energy = carve(&from, n, sizeof *w->energy);
  carve_vectors(&from, padded, w->cells.position);
  w->cells.charge = carve(&from, padded, sizeof(double));
  w->cells.half_sigma = carve(&from, padded, sizeof(double));
  w->cells.root_epsilon = carve(&from, padded, sizeof(double));
  w->cells.id = carve(&from, padded, sizeof(double));
  w->cells.id_bit = carve(&from, padded, sizeof(uint64_t));
  return from.used;
}

static tug_status create_world(engine *e, bool nve, tug_error *error) {
  const model *m = e->model;
  const backend *b = e->backend;
  world *w = &e->world;
  *w = (world){.box = m->recipe.box,
               .dt = water_models[m->recipe.water].dt,
               .friction = nve ? 0 : FRICTION,
               .seed = m->recipe.seed,
               .step = m->step,
               .atom_count = m->atom_count};
  TRY(b->allocate(lay_out_world(m, NULL, w), &e->world_block, error));
  lay_out_world(m, e->world_block, w);
  TRY(b->copy(e->stream, w->atoms, m->atoms, m->atom_count * sizeof(atom), error));
  TRY(b->copy(e->stream, w->springs, m->springs, m->spring_count * sizeof(spring), error));
  e->host_energy = calloc((size_t)m->atom_count, sizeof *e->host_energy);
  if (!e->host_energy)
    FAIL(TUG_ERROR_RUNTIME, "no memory for the energies of %d atoms", m->atom_count);

  /* Bins of half the cutoff fit its sphere more closely than bins of the whole cutoff. */
  double cell[9] = {w->box, 0, 0, 0, w->box, 0, 0, 0, w->box};
  TRY(tug_grid_make(cell, NULL, NULL, CUTOFF / 2, m->atom_count, &w->cells.grid, error));
  return tug_binner_create(b->space, e->stream, &e->binner, error);
}

static tug_status create_constraints(engine *e, tug_error *error) {
  static const tug_water_model shapes[] = {
      [TIP3P] = TUG_WATER_TIP3P, [TIP4P] = TUG_WATER_TIP4P, [SWM4] = TUG_WATER_SWM4};
  const water_model *water = &water_models[e->model->recipe.water];
  tug_constraint_settings settings = {.size = sizeof settings,
                                      .space = e->backend->space,
                                      .stream = e->stream,
                                      .water = shapes[e->model->recipe.water],
                                      .oxygen_mass = water->sites[0].mass,
                                      .hydrogen_mass = WATER_HYDROGEN_MASS,
                                      .tolerance = 1e-10};
  return tug_constraints_create(&settings, &e->constraints, error);
}

static tug_status create_domains(engine *e, tug_error *error) {
  size_t bytes = lay_out_domain(e, NULL, &e->mirror);
  TRY(cpu_backend.allocate(bytes, &e->mirror_block, error));
  lay_out_domain(e, e->mirror_block, &e->mirror);
  TRY(tug_binner_create(TUG_HOST, NULL, &e->host_binner, error));
  for (int32_t i = 0; i < e->domain_count; i++) {
    TRY(steering_allocate(e, bytes, &e->domain_blocks[i], error));
    lay_out_domain(e, e->domain_blocks[i], &e->domains[i]);
    TRY(steering_describe(e, i, error));
  }
  return engine_upload(e, error);
}

tug_status engine_create(const options *o, model *m, engine *e, tug_error *error) {
  *e = (engine){.model = m, .domain_count = (int32_t)o->domain_count};
  TRY(open_backend(e, o->backend, error));
  TRY(steering_start(e, o->name, o->wait_s, error));
  TRY(create_world(e, o->nve, error));
  TRY(create_constraints(e, error));
  return create_domains(e, error);
}

void engine_destroy(engine *e) {
  if (!e->backend)
    return;
  steering_stop(e);
  tug_constraints_destroy(e->constraints);
  tug_binner_destroy(e->binner);
  tug_binner_destroy(e->host_binner);
  e->backend->release(e->world_block);
  e->backend->close(e->stream);
  free(e->host_energy);
  free(e->mirror_block);
}

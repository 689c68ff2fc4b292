/* Moves atoms between the model and the domains, which are equal slabs along z. A group stays in
 * one piece, in adjacent slots; the solute may span several domains and periodic images. */
#include "engine.h"
#include "steering.h"

static void put_atom(const model *m, int32_t id, domain *d) {
  int32_t slot = d->count++;
  for (int c = 0; c < 3; c++) {
    d->position[c][slot] = m->states[id].position[c];
    d->velocity[c][slot] = m->states[id].velocity[c];
    d->transform[c][slot] = (int8_t)m->states[id].transform[c];
  }
  d->id[slot] = id;
  d->fixed[slot] = m->atoms[id].fixed;
  d->mass[slot] = m->atoms[id].mass;
}

static void put_group(const model *m, int32_t leader, domain *d) {
  int32_t first = d->count, size = model_group_size(m, leader);
  for (int32_t i = 0; i < size; i++)
    put_atom(m, leader + i, d);
  if (leader >= m->solute_count) {
    d->waters[d->water_count++] = first;
  } else if (size > 1) {
    tug_rigid_group *group = &d->groups[d->group_count++];
    *group = (tug_rigid_group){.hydrogen_count = size - 1, .heavy = first};
    for (int32_t i = 1; i < size; i++) {
      group->hydrogen[i - 1] = first + i;
      group->length[i - 1] = m->labels[leader + i].kind->length;
    }
  }
}

static int32_t domain_of(const engine *e, int32_t leader) {
  double slab = e->model->states[leader].position[2] / e->world.box * e->domain_count;
  return (int32_t)fmin(fmax(slab, 0), e->domain_count - 1);
}

tug_status engine_upload(engine *e, tug_error *error) {
  const model *m = e->model;
  /* In the order of their bins, atoms that are close in space are close in memory. */
  const double *x = m->states->position;
  tug_points points = {.size = sizeof points,
                       .axis = {x, x + 1, x + 2},
                       .count = m->atom_count,
                       .stride = sizeof *m->states};
  const tug_bins *bins;
  TRY(tug_binner_sort(e->host_binner, &e->world.cells.grid, &points, &bins, error));
  for (int32_t i = 0; i < e->domain_count; i++) {
    domain *mirror = &e->mirror, *d = &e->domains[i];
    mirror->count = mirror->water_count = mirror->group_count = 0;
    for (int32_t place = 0; place < m->atom_count; place++) {
      int32_t id = bins->order[place];
      if (m->atoms[id].role == HEAVY && domain_of(e, id) == i)
        put_group(m, id, mirror);
    }
    d->count = mirror->count;
    d->water_count = mirror->water_count;
    d->group_count = mirror->group_count;
    TRY(e->backend->copy(e->stream, e->domain_blocks[i], e->mirror_block, e->moving_bytes, error));
    TRY(steering_reorder(e, i, error));
  }
  return TUG_OK;
}

tug_status engine_download(engine *e, tug_error *error) {
  const domain *mirror = &e->mirror;
  for (int32_t i = 0; i < e->domain_count; i++) {
    TRY(e->backend->copy(e->stream, e->mirror_block, e->domain_blocks[i], e->moving_bytes, error));
    for (int32_t slot = 0; slot < e->domains[i].count; slot++) {
      atom_state *state = &e->model->states[mirror->id[slot]];
      for (int c = 0; c < 3; c++) {
        state->position[c] = mirror->position[c][slot];
        state->velocity[c] = mirror->velocity[c][slot];
      }
    }
  }
  e->model->step = e->world.step;
  return engine_check(e, error);
}

static tug_status wrap_group(model *m, int32_t leader, int32_t size, tug_error *error) {
  atom_state *states = &m->states[leader];
  for (int c = 0; c < 3; c++) {
    double shift = -floor(states->position[c] / m->recipe.box);
    if (!(fabs((double)states->transform[c] + shift) <= INT8_MAX))
      FAIL(TUG_ERROR_RUNTIME,
           "at step %lld atom %d is more than %d boxes from its start, which an 8-bit transform "
           "cannot hold",
           (long long)m->step, leader, INT8_MAX);
    for (int32_t i = 0; i < size; i++) {
      states[i].position[c] += shift * m->recipe.box;
      states[i].transform[c] += (int64_t)shift;
    }
  }
  return TUG_OK;
}

tug_status engine_migrate(engine *e, tug_error *error) {
  TRY(engine_download(e, error));
  for (int32_t leader = 0, size; leader < e->model->atom_count; leader += size) {
    size = model_group_size(e->model, leader);
    TRY(wrap_group(e->model, leader, size, error));
  }
  return engine_upload(e, error);
}

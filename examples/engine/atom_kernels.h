/* The kernels of a step besides the pair loop, each for one atom. A back end adds the loop. */
#ifndef ENGINE_ATOM_KERNELS_H
#define ENGINE_ATOM_KERNELS_H

#include "arrays.h"
#include "random.h"

#define DRUDE_TEMPERATURE 1.0 /* K */
#define DRUDE_FRICTION 20.0   /* 1/ps */

typedef enum atom_kernel {
  PUBLISH,
  FILL_CELLS,
  SPRINGS,
  SUM_FORCES,
  KICK,
  MEASURE,
  DRIFT
} atom_kernel;

FORMULA void publish(const world *w, const domain *d, int32_t slot) {
  for (int c = 0; c < 3; c++)
    w->position[c][d->id[slot]] = d->position[c][slot];
}

FORMULA void fill_cells(const world *w, int32_t place) {
  const cell_list *cells = &w->cells;
  int32_t id = cells->bins.order[place];
  double x[3] = {w->position[0][id], w->position[1][id], w->position[2][id]};
  tug_grid_wrap(&cells->grid, cells->bins.bin[place], x);
  for (int c = 0; c < 3; c++)
    cells->position[c][place] = x[c];
  cells->charge[place] = w->atoms[id].charge;
  cells->half_sigma[place] = w->atoms[id].half_sigma;
  cells->root_epsilon[place] = w->atoms[id].root_epsilon;
  cells->id[place] = id;
  cells->id_bit[place] = exclusion_bit(id);
}

FORMULA void gather_springs(const world *w, const domain *d, int32_t slot) {
  const atom *a = &w->atoms[d->id[slot]];
  double force[3] = {0, 0, 0};
  for (int32_t i = 0; i < a->spring_count; i++) {
    const spring *s = &w->springs[a->first_spring + i];
    double delta[3];
    for (int c = 0; c < 3; c++) {
      delta[c] = w->position[c][s->partner] - d->position[c][slot];
      delta[c] -= w->box * floor(delta[c] / w->box + 0.5);
    }
    double r = sqrt(squared(delta)), stretch = r - s->length;
    for (int c = 0; c < 3 && r > 0; c++)
      force[c] += s->stiffness * stretch * delta[c] / r;
    d->potential[slot] += s->stiffness * stretch * stretch / 4; /* half at each end */
  }
  for (int c = 0; c < 3; c++)
    d->force[BONDED][c][slot] = force[c];
}

FORMULA void sum_forces(const domain *d, int32_t slot) {
  for (int c = 0; c < 3; c++) {
    d->total_force[c][slot] = d->force[BONDED][c][slot] + d->force[LENNARD_JONES][c][slot] +
                              d->force[ELECTROSTATIC][c][slot];
    d->velocity_before[c][slot] = d->velocity[c][slot];
  }
}

/* The exact solution of Langevin's equation over one step, with no force. */
FORMULA void thermalise(const world *w, int32_t id, double mass, double friction, double kelvin,
                        double v[3]) {
  double kept = exp(-friction * w->dt), noise[3];
  double spread = sqrt((1 - kept * kept) * KCAL * BOLTZMANN * kelvin / mass);
  random_normals(w->seed, w->step, id, noise);
  for (int c = 0; c < 3; c++)
    v[c] = kept * v[c] + spread * noise[c];
}

/* An oxygen and its Drude particle: their centre of mass is warm, and their vibration is kept cold
 * so that the dipole follows the field. */
FORMULA void thermalise_pair(const world *w, int32_t id, const double mass[2], double v[2][3]) {
  double total = mass[0] + mass[1], centre[3], relative[3];
  for (int c = 0; c < 3; c++) {
    centre[c] = (mass[0] * v[0][c] + mass[1] * v[1][c]) / total;
    relative[c] = v[1][c] - v[0][c];
  }
  thermalise(w, id, total, w->friction, TEMPERATURE, centre);
  thermalise(w, id + 1, mass[0] * mass[1] / total, DRUDE_FRICTION, DRUDE_TEMPERATURE, relative);
  for (int c = 0; c < 3; c++) {
    v[0][c] = centre[c] - relative[c] * mass[1] / total;
    v[1][c] = centre[c] + relative[c] * mass[0] / total;
  }
}

FORMULA double half_kick(const world *w, const domain *d, int32_t slot, int c) {
  return w->dt / 2 * KCAL * d->total_force[c][slot] / d->mass[slot];
}

/* Leapfrog, from half a step before the positions to half a step after, with the thermostat in the
 * middle. An oxygen moves its Drude particle too. */
FORMULA void kick(const world *w, const domain *d, int32_t slot) {
  int32_t id = d->id[slot];
  const atom *a = &w->atoms[id];
  if (a->fixed || a->role == LONE_PAIR || a->role == DRUDE)
    return;
  int count = a->has_drude ? 2 : 1;
  double v[2][3];
  for (int i = 0; i < count; i++)
    for (int c = 0; c < 3; c++)
      v[i][c] = d->velocity[c][slot + i] + half_kick(w, d, slot + i, c);
  if (w->friction > 0 && count == 2)
    thermalise_pair(w, id, &d->mass[slot], v);
  else if (w->friction > 0)
    thermalise(w, id, a->mass, w->friction, TEMPERATURE, v[0]);
  for (int i = 0; i < count; i++)
    for (int c = 0; c < 3; c++)
      d->velocity[c][slot + i] = v[i][c] + half_kick(w, d, slot + i, c);
}

/* The momentum at the time of the positions: the mean of those before and after the kick. */
FORMULA void add_momentum(const domain *d, int32_t slot, double momentum[3]) {
  for (int c = 0; c < 3; c++)
    momentum[c] += d->mass[slot] * (d->velocity_before[c][slot] + d->velocity[c][slot]) / 2;
}

FORMULA void measure(const world *w, const domain *d, int32_t slot) {
  const atom *a = &w->atoms[d->id[slot]];
  energies *energy = &w->energy[d->id[slot]];
  double momentum[3] = {0, 0, 0};
  add_momentum(d, slot, momentum);
  energy->potential = d->potential[slot];
  energy->kinetic = a->role == LONE_PAIR ? 0 : squared(momentum) / (2 * KCAL * a->mass);
  energy->thermal = a->role == DRUDE ? 0 : energy->kinetic;
  if (a->has_drude) {
    add_momentum(d, slot + 1, momentum);
    energy->thermal = squared(momentum) / (2 * KCAL * (a->mass + d->mass[slot + 1]));
  }
}

FORMULA void drift(const world *w, const domain *d, int32_t slot) {
  for (int c = 0; c < 3; c++)
    d->position[c][slot] += w->dt * d->velocity[c][slot];
}

/* `i` is a slot of the domain, except that FILL_CELLS takes a place in the cell list. */
FORMULA void run_atom_kernel(atom_kernel which, const world *w, const domain *d, int32_t i) {
  switch (which) {
  case PUBLISH:
    publish(w, d, i);
    break;
  case FILL_CELLS:
    fill_cells(w, i);
    break;
  case SPRINGS:
    gather_springs(w, d, i);
    break;
  case SUM_FORCES:
    sum_forces(d, i);
    break;
  case KICK:
    kick(w, d, i);
    break;
  case MEASURE:
    measure(w, d, i);
    break;
  case DRIFT:
    drift(w, d, i);
    break;
  }
}

#endif

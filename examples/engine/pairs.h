/* Lennard-Jones and reaction field (with a conducting surround), both zero at the cutoff c:
 *
 *   U = 4 epsilon [(sigma/r)^12 - (sigma/r)^6 - the same at c] + q q' (1/r + r^2/2c^3 - 3/2c)
 *
 * Each atom gathers its own force, so each pair is computed twice. In return nothing is shared, and
 * the order of every sum follows from the positions alone: runs repeat bit for bit. */
#ifndef ENGINE_PAIRS_H
#define ENGINE_PAIRS_H

#include "neighbours.h"

/* A CPU thread takes all of an atom's lanes, as one vector; a GPU thread takes one of them. */
#ifdef __CUDACC__
enum { OWN_LANES = 1 };
#else
enum { OWN_LANES = LANES };
#endif

typedef struct pair_sums {
  double lennard_jones[3][OWN_LANES], electrostatic[3][OWN_LANES], energy[OWN_LANES];
} pair_sums;

/* The atom whose force is being gathered. */
typedef struct probe {
  double charge, half_sigma, root_epsilon, id;
  uint64_t excluded;
  bool charge_only;
} probe;

FORMULA double cube(double x) {
  return x * x * x;
}

/* Adds the atom at `place` of the cell list. Lanes never branch apart, so they make a vector. */
FORMULA void add_pair(const cell_list *cells, const probe *self, const span *s, int64_t place,
                      int64_t lane, pair_sums *sums) {
  const double reach2 = 1 / (CUTOFF * CUTOFF), reach3 = 1 / cube(CUTOFF);
  double dx = s->seen[0] - cells->position[0][place];
  double dy = s->seen[1] - cells->position[1][place];
  double dz = s->seen[2] - cells->position[2][place];
  double r2 = dx * dx + dy * dy + dz * dz;
  bool nearby_id = fabs(cells->id[place] - self->id) < EXCLUSION_REACH;
  bool excluded = nearby_id & ((self->excluded & cells->id_bit[place]) != 0);
  double weight = ((place < s->end) & !excluded & (r2 < CUTOFF * CUTOFF)) ? 1 : 0;
  r2 += 1e-20; /* lost in rounding, except that an atom's term with itself stays finite */
  double inverse2 = 1 / r2, inverse = sqrt(r2) * inverse2;

  double charges = weight * self->charge * cells->charge[place];
  double push = charges * (inverse * inverse2 - reach3);
  sums->electrostatic[0][lane] += push * dx;
  sums->electrostatic[1][lane] += push * dy;
  sums->electrostatic[2][lane] += push * dz;
  sums->energy[lane] += charges * (inverse + r2 * (reach3 / 2) - 1.5 / CUTOFF);
  if (self->charge_only)
    return;

  double sigma = self->half_sigma + cells->half_sigma[place];
  double depth = weight * 4 * self->root_epsilon * cells->root_epsilon[place];
  double six = cube(sigma * sigma * inverse2), six_at_cutoff = cube(sigma * sigma * reach2);
  push = depth * six * inverse2 * (12 * six - 6);
  sums->lennard_jones[0][lane] += push * dx;
  sums->lennard_jones[1][lane] += push * dy;
  sums->lennard_jones[2][lane] += push * dz;
  sums->energy[lane] += depth * (six * (six - 1) - six_at_cutoff * (six_at_cutoff - 1));
}

/* Adds all neighbours of the atom in a slot. */
FORMULA void gather_pairs(const world *w, const domain *d, int32_t slot, int first_lane,
                          bool charge_only, pair_sums *sums) {
  const cell_list cells = w->cells; /* a copy, which the compiler knows that the sums leave alone */
  const atom *a = &w->atoms[d->id[slot]];
  probe self = {COULOMB * a->charge, a->half_sigma, a->root_epsilon,
                (double)d->id[slot], a->excluded,   charge_only};
  double x[3] = {d->position[0][slot], d->position[1][slot], d->position[2][slot]};
  span spans[MOST_SPANS];
  for (int i = 0, count = find_spans(w, x, spans); i < count; i++) {
    const span s = spans[i];
    for (int64_t place = s.first + first_lane; place < s.end; place += LANES) {
#ifndef __CUDACC__
#pragma omp simd
#endif
      for (int64_t lane = 0; lane < OWN_LANES; lane++)
        add_pair(&cells, &self, &s, place + lane, lane, sums);
    }
  }
}

FORMULA double sum_lanes(const double lanes[OWN_LANES]) {
  double sum = 0;
  for (int lane = 0; lane < OWN_LANES; lane++)
    sum += lanes[lane];
  return sum;
}

FORMULA void store_pairs(const domain *d, int32_t slot, const pair_sums *sums) {
  for (int c = 0; c < 3; c++) {
    d->force[LENNARD_JONES][c][slot] = sum_lanes(sums->lennard_jones[c]);
    d->force[ELECTROSTATIC][c][slot] = sum_lanes(sums->electrostatic[c]);
  }
  d->potential[slot] = sum_lanes(sums->energy) / 2;
}

#endif

/* What the global master does, per entry. See exchange.h for the roster. */
#ifndef TUG_KERNELS_STEERING_MATH_MASTER_H
#define TUG_KERNELS_STEERING_MATH_MASTER_H

#include "kernels/common/atoms.h"

/* A client's three lists: atoms it reads, atoms whose total force it reads, atoms it pushes. */
enum { TUG_READ, TUG_TOTAL, TUG_PUSH, TUG_LIST_COUNT };

/* A client's buffers, in the order of its lists. Vectors are planar: component c of atom j is at
 * j + c * count. Fields that the client did not ask for are NULL. */
typedef struct tug_buffers {
  int32_t counts[TUG_LIST_COUNT];
  int64_t stride;                                    /* see tug_impulse */
  double *positions, *velocities, *masses, *charges; /* of the read list */
  int32_t *images;                                   /* of the read list: x = wrapped + H n */
  double *totals;
  double *forces;
} tug_buffers;

/* One place in one client's list, and the roster entry that it stands for. */
typedef struct tug_route {
  int32_t entry, client, place;
} tug_route;

/* Each is set to an evaluation's sequence number, in this order. */
typedef struct tug_handover {
  uint32_t answered; /* by the host: the forces are there */
  uint32_t heard;    /* by the kernel, unless its time ran out first */
} tug_handover;

typedef struct tug_home {
  int32_t domain, slot; /* slot is -1 if no domain holds the atom */
} tug_home;

typedef struct tug_source {
  tug_atoms atoms;
  const int32_t
      *slots; /* by roster entry, -1 if elsewhere; NULL if the atoms are in roster order */
} tug_source;

/* The sums that come back with the forces. */
enum { TUG_SUM_VIRIAL = 0, TUG_SUM_FORCE = 9, TUG_SUM_POISON = 12, TUG_MASTER_SUMS = 13 };

typedef struct tug_master_job {
  const tug_source *sources;
  const tug_buffers *clients;
  const tug_route *copies;     /* all read lists, then all total-force lists */
  const tug_route *pushes;     /* by roster entry, then by client and place */
  const int32_t *first_pushes; /* entry_count + 1 offsets into pushes */
  tug_home *homes;             /* by roster entry */
  int32_t source_count, entry_count, capacity, read_count, copy_count;
  const int32_t *entries; /* if not NULL, `add` takes only these, and entry_count is their number */
  /* In the roster's order, and NULL if no client asks for sums. `add` clears the forces again. */
  double *sum_forces, *staged_positions;
  int32_t *staged_fixed;
  int64_t step;
  double cell[9];
  const double *totals;
  double *bias;
  double *sums;     /* TUG_MASTER_SUMS numbers that the host can read */
  int32_t *missing; /* set to a roster entry that not exactly one domain holds; host-readable */
} tug_master_job;

/* How many times a client's forces count at a step. */
TUG_INLINE double tug_impulse(int64_t stride, int64_t step) {
  return stride <= 1 ? 1 : step % stride == 0 ? (double)stride : 0;
}

TUG_INLINE void tug_master_find(const tug_master_job *job, int32_t entry) {
  tug_home home = {0, -1};
  int found = 0;
  for (int32_t d = 0; d < job->source_count; d++) {
    int32_t slot = job->sources[d].slots ? job->sources[d].slots[entry] : entry;
    if (slot >= 0) {
      home.domain = d;
      home.slot = slot;
      found++;
    }
  }
  job->homes[entry] = home;
  if (found != 1)
    *job->missing = entry;
}

TUG_INLINE void tug_master_copy(const tug_master_job *job, int32_t i) {
  tug_route route = job->copies[i];
  const tug_buffers *to = &job->clients[route.client];
  if (i < job->read_count) {
    tug_home home = job->homes[route.entry];
    tug_atoms_copy(&job->sources[home.domain].atoms, home.slot, job->cell, to->counts[TUG_READ],
                   route.place, to->positions, to->velocities, to->images);
  } else {
    double total[3];
    tug_planar_get(job->totals, job->capacity, route.entry, total);
    tug_planar_put(to->totals, to->counts[TUG_TOTAL], route.place, total);
  }
}

TUG_INLINE void tug_master_stage(const tug_master_job *job, int32_t entry) {
  tug_home home = job->homes[entry];
  const tug_atoms *atoms = &job->sources[home.domain].atoms;
  tug_atoms_copy(atoms, home.slot, job->cell, job->capacity, entry, job->staged_positions, NULL,
                 NULL);
  job->staged_fixed[entry] = tug_atoms_fixed(atoms, home.slot);
}

/* Writes one entry of the bias. The forces of the clients' lists also count in the sums here, of
 * which the poison turns NaN if any force is not finite, even one that is dropped. */
TUG_INLINE void tug_master_add(const tug_master_job *job, int32_t index, double *sums) {
  int32_t entry = job->entries ? job->entries[index] : index;
  double force[3] = {0, 0, 0}, part[3], x[3], n[3];
  const double none[3] = {0, 0, 0};
  for (int32_t i = job->first_pushes[entry]; i < job->first_pushes[entry + 1]; i++) {
    const tug_buffers *from = &job->clients[job->pushes[i].client];
    tug_planar_get(from->forces, from->counts[TUG_PUSH], job->pushes[i].place, part);
    double impulse = tug_impulse(from->stride, job->step);
    for (int c = 0; c < 3; c++)
      force[c] += impulse * part[c];
  }
  tug_home home = job->homes[entry];
  const tug_atoms *atoms = &job->sources[home.domain].atoms;
  bool fixed = tug_atoms_fixed(atoms, home.slot);
  sums[TUG_SUM_POISON] += 0 * (force[0] + force[1] + force[2]);
  if (!fixed && job->first_pushes[entry] < job->first_pushes[entry + 1]) {
    tug_atoms_position(atoms, home.slot, job->cell, x, n);
    for (int a = 0; a < 3; a++) {
      sums[TUG_SUM_FORCE + a] += force[a];
      for (int b = 0; b < 3; b++)
        sums[TUG_SUM_VIRIAL + 3 * a + b] += force[a] * x[b];
    }
  }
  if (job->sum_forces) {
    tug_planar_get(job->sum_forces, job->capacity, entry, part);
    tug_planar_put(job->sum_forces, job->capacity, entry, none);
    for (int c = 0; c < 3; c++)
      force[c] += part[c];
  }
  tug_planar_put(job->bias, job->capacity, entry, fixed ? none : force);
}

#endif

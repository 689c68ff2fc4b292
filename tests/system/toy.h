/* A scripted engine on the public header. A test sets its atoms by id, in angstrom and kcal/mol;
 * the toy lays them out as a real engine would, in the test's back end, and reads the bias back. */
#ifndef TUG_TEST_TOY_H
#define TUG_TEST_TOY_H

#include "tests/support/support.h"

#include <mdtug/hook.h>

typedef enum toy_layout {
  TOY_NAMD,   /* planar doubles, each its own allocation; 8-bit transforms; three force arrays */
  TOY_OPENMM, /* nm and kJ/mol; float4 with corrections; fixed-point forces; interior pointers */
  TOY_PRIVATE /* interleaved doubles in memory that cannot be exported: malloc, or a CUDA pool */
} toy_layout;

enum { TOY_MAX_DOMAINS = 3, TOY_ARRAYS = 9 };

typedef struct toy_atom {
  double x[3], v[3], images[3]; /* the unwrapped position is x + H images */
  double own[3];                /* the engine's own force */
  double fixed;
  double bias[3]; /* what the last evaluation added */
} toy_atom;

typedef struct toy_domain {
  tug_domain arrays;
  int32_t *ids; /* by slot, on the host */
  void *blocks[3 * TOY_ARRAYS];
  int block_count;
} toy_domain;

typedef struct toy {
  /* Set these, then call toy_start. */
  toy_layout layout;
  int32_t count, domain_count;
  double wait_s;
  /* Change these between evaluations. They start random, in a triclinic cell. */
  toy_atom *atoms;
  double cell[9];
  bool slow; /* it collects only once the reply has come */
  /* Read these. */
  tug_hook *hook;
  double *masses, *charges;
  tug_bias result; /* in kcal/mol and angstrom */
  double length_unit, energy_unit;
  toy_domain domains[TOY_MAX_DOMAINS];
  uint64_t seed;
} toy;

/* The simulation is named "toy". Each three atoms are a bonded molecule and a residue. */
void toy_start(toy *engine);
void toy_stop(toy *engine);

/* Moves the atoms a little, and some over the boundary, with their image counts. */
void toy_move(toy *engine);

/* Deals the atoms anew among the slots and domains. */
void toy_shuffle(toy *engine);
/* Gives its slot the next id, so that no domain holds it. */
void toy_lose_atom(toy *engine, int32_t id);
void toy_reallocate(toy *engine);

tug_status toy_evaluate(toy *engine, int64_t step, uint32_t flags);

/* Posts and collects `count` steps with the same positions and no look at the result, as a GPU
 * engine's host thread runs ahead. The bias is then the sum over those steps. */
tug_status toy_run_ahead(toy *engine, int64_t first_step, int count);

void toy_unwrapped(const toy *engine, int32_t id, double x[3]);

/* What the hook has logged since toy_start. It stays valid until the next call. */
const char *toy_log(void);

#endif

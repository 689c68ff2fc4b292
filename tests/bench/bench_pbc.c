/* Each periodic-boundary operation on planar floats, as a multiple of one copy of the positions.
 * The kernels do not write atoms that stay, so the inputs are such that nearly all atoms move. */
#include "hook/base/clock.h"
#include "hook/base/text.h"
#include "tests/support/support.h"

#include <math.h>
#include <mdtug/pbc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if TUG_CUDA
#include <cuda_runtime_api.h>
#endif

enum { RUNS = 15 };
enum { CUBE, DODECAHEDRON, CELLS };

/* Whole molecules, or single atoms, each lie in one of 125 images. Or the atoms are each wrapped
 * into the cell, which breaks the molecules at its faces, as engines' files do. */
enum { WHOLE, SCATTERED, CUT, INPUTS };

typedef struct sample {
  int32_t count, *ids, *bonds;
  int64_t bond_count;
  double *masses, cells[CELLS][9];
  float *inputs[CELLS][INPUTS], *work; /* in the back end's memory */
} sample;

typedef struct trial {
  const sample *atoms;
  tug_pbc *plan;
  int cell, input;
  bool follows;
} trial;

static size_t frame_bytes(const sample *atoms) {
  return (size_t)atoms->count * sizeof(float[3]);
}

/* A fast generator, since ten million atoms need many numbers. */
static double uniform(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) * 0x1p-53;
}

/* The first molecule has `first_size` atoms, and the rest `size`. All are chains. */
static bool starts_molecule(int32_t id, int32_t first_size, int32_t size) {
  return id == 0 || (id >= first_size && (id - first_size) % size == 0);
}

static float *place_atoms(const sample *atoms, const double cell[9], int input, int32_t first_size,
                          int32_t size) {
  float *xyz = malloc(frame_bytes(atoms));
  if (!xyz)
    abort();
  uint64_t walk_seed = 1, image_seed = 2;
  double x[3] = {0}, n[3] = {0};
  for (int32_t id = 0; id < atoms->count; id++) {
    bool starts = starts_molecule(id, first_size, size);
    for (int c = 0; c < 3; c++) {
      x[c] = starts ? cell[0] * uniform(&walk_seed) : x[c] + 2 * uniform(&walk_seed) - 1;
      if (starts || input == SCATTERED)
        n[c] = (int)(5 * uniform(&image_seed)) - 2;
    }
    if (input == CUT) {
      n[2] = -floor(x[2] / cell[8]);
      n[1] = -floor((x[1] + n[2] * cell[7]) / cell[4]);
      n[0] = -floor((x[0] + n[2] * cell[6]) / cell[0]);
    }
    for (int c = 0; c < 3; c++)
      xyz[id + (size_t)c * atoms->count] =
          (float)(x[c] + n[0] * cell[c] + n[1] * cell[3 + c] + n[2] * cell[6 + c]);
  }
  float *there = test_upload(xyz, frame_bytes(atoms));
  free(xyz);
  return there;
}

static sample sample_create(int32_t count, int32_t first_size, int32_t size) {
  double side = cbrt(10.0 * count), wide = side * pow(2, 1.0 / 6);
  sample atoms = {.count = count,
                  .ids = malloc(count * sizeof(int32_t)),
                  .bonds = malloc(count * sizeof(int32_t[2])),
                  .masses = malloc(count * sizeof(double)),
                  .cells = {{side, 0, 0, 0, side, 0, 0, 0, side},
                            {wide, 0, 0, 0, wide, 0, wide / 2, wide / 2, wide / M_SQRT2}}};
  if (!atoms.ids || !atoms.bonds || !atoms.masses)
    abort();
  for (int32_t id = 0; id < count; id++) {
    atoms.ids[id] = id;
    atoms.masses[id] = id % 3 == 1 ? 15.999 : 1.008;
    if (!starts_molecule(id, first_size, size)) {
      atoms.bonds[2 * atoms.bond_count] = id - 1;
      atoms.bonds[2 * atoms.bond_count++ + 1] = id;
    }
  }
  for (int cell = 0; cell < CELLS; cell++)
    for (int input = 0; input < INPUTS; input++)
      atoms.inputs[cell][input] = place_atoms(&atoms, atoms.cells[cell], input, first_size, size);
  atoms.work = test_upload(NULL, frame_bytes(&atoms));
  return atoms;
}

static void sample_destroy(sample *atoms) {
  for (int cell = 0; cell < CELLS; cell++)
    for (int input = 0; input < INPUTS; input++)
      test_release(atoms->inputs[cell][input]);
  test_release(atoms->work);
  free(atoms->ids), free(atoms->bonds), free(atoms->masses);
}

static void load(const trial *t, int input) {
  const float *from = t->atoms->inputs[t->cell][input];
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    assert_false(
        cudaMemcpyAsync(t->atoms->work, from, frame_bytes(t->atoms), cudaMemcpyDefault, 0));
    return;
  }
#endif
  memcpy(t->atoms->work, from, frame_bytes(t->atoms));
}

static void copy(const trial *t) {
  load(t, WHOLE);
}

static void apply(const trial *t) {
  float *x = t->atoms->work, *y = x + t->atoms->count, *z = y + t->atoms->count;
  tug_pbc_frame frame = {.size = sizeof frame, .positions = {.axis = {x, y, z}, .type = TUG_F32}};
  memcpy(frame.cell, t->atoms->cells[t->cell], sizeof frame.cell);
  assert_ok(tug_pbc_apply(t->plan, &frame, &test_error));
}

/* Gives `run` a fresh input, and times it alone. */
static double seconds_for(void (*run)(const trial *), const trial *t) {
  if (t->follows) {
    tug_pbc_restart(t->plan);
    copy(t);
    apply(t);
  }
  load(t, t->input);
  double seconds = -tug_now();
#if TUG_CUDA
  if (test_space == TUG_CUDA_DEVICE) {
    static cudaEvent_t marks[2];
    float milliseconds = NAN;
    assert_false(!marks[0] && (cudaEventCreate(&marks[0]) || cudaEventCreate(&marks[1])));
    assert_false(cudaEventRecord(marks[0], 0));
    run(t);
    assert_false(cudaEventRecord(marks[1], 0) || cudaEventSynchronize(marks[1]) ||
                 cudaEventElapsedTime(&milliseconds, marks[0], marks[1]));
    return milliseconds / 1e3;
  }
#endif
  run(t);
  return seconds + tug_now();
}

static double median_seconds(void (*run)(const trial *), const trial *t) {
  double sorted[RUNS];
  for (int count = 0; count < RUNS; count++) {
    double seconds = seconds_for(run, t);
    int place = count;
    for (; place && sorted[place - 1] > seconds; place--)
      sorted[place] = sorted[place - 1];
    sorted[place] = seconds;
  }
  return sorted[RUNS / 2];
}

static void row(const char *name, const sample *atoms, int input, tug_pbc_options options) {
  options.size = sizeof options;
  options.space = test_space;
  options.atom_count = atoms->count;
  options.masses = atoms->masses;
  options.center_selection = options.center_count ? atoms->ids : NULL;
  if (options.flags & TUG_PBC_FRAGMENTS) {
    options.bonds = atoms->bonds;
    options.bond_count = atoms->bond_count;
  }
  trial t = {.atoms = atoms, .input = input, .follows = options.operation == TUG_PBC_UNWRAP};
  assert_ok(tug_pbc_create(&options, &t.plan, &test_error));
  double copy_s = median_seconds(copy, &t);
  printf("%-46s %8.1f", name, 1e6 * copy_s);
  for (t.cell = 0; t.cell < CELLS; t.cell++) {
    double seconds = median_seconds(apply, &t);
    printf(" %9.1f %6.2f", 1e6 * seconds, seconds / copy_s);
  }
  printf("\n");
  fflush(stdout);
  tug_pbc_destroy(t.plan);
}

static void molecule_rows(const char *title, const sample *atoms, int32_t center_count) {
  printf("%s\n", title);
  tug_pbc_options options = {.flags = TUG_PBC_FRAGMENTS};
  row("  wrap whole molecules", atoms, WHOLE, options);
  row("  the same, broken at the faces", atoms, CUT, options);
  options.center_count = center_count;
  row("  join, centre and wrap", atoms, SCATTERED, options);
  row("  join", atoms, SCATTERED,
      (tug_pbc_options){.operation = TUG_PBC_JOIN, .flags = TUG_PBC_FRAGMENTS});
}

static void rows_of_size(int32_t count, int32_t size) {
  char title[80];
  snprintf(title, sizeof title, "molecules of %d atoms, centred on the first", size);
  sample atoms = sample_create(count, size, size);
  molecule_rows(title, &atoms, size < count ? size : count);
  sample_destroy(&atoms);
}

static void atom_rows(int32_t count) {
  sample atoms = sample_create(count, 3, 3);
  printf("%d atoms, each on its own\n", count);
  row("  wrap", &atoms, SCATTERED, (tug_pbc_options){0});
  row("  wrap, compact", &atoms, SCATTERED, (tug_pbc_options){.shape = TUG_PBC_COMPACT});
  row("  unwrap, lattice", &atoms, SCATTERED, (tug_pbc_options){.operation = TUG_PBC_UNWRAP});
  row("  unwrap, toroidal", &atoms, SCATTERED,
      (tug_pbc_options){.operation = TUG_PBC_UNWRAP, .scheme = TUG_PBC_TOROIDAL});
  row("  mass centre", &atoms, SCATTERED,
      (tug_pbc_options){.operation = TUG_PBC_CENTER, .center_count = count});
  molecule_rows("water, centred on all of it", &atoms, count);
  sample_destroy(&atoms);
  atoms = sample_create(count, 30000, 3);
  molecule_rows("water and a 30,000-atom molecule, centred on that", &atoms, 30000);
  sample_destroy(&atoms);
}

int main(int argc, char **argv) {
  int64_t wanted = 10000000, size = 0;
  if (argc < 2 || (argc > 2 && tug_parse_integer(argv[2], &wanted, NULL) != TUG_OK) ||
      (argc > 3 && tug_parse_integer(argv[3], &size, NULL) != TUG_OK) || wanted < 30000 ||
      wanted > 100000000 || size < 0 || size > wanted) {
    fprintf(stderr,
            "usage: %s cpu|cuda [ATOMS, from 3e4 to 1e8 [ATOMS IN A MOLECULE, or 1 for single "
            "atoms and water]]\n",
            argv[0]);
    return 2;
  }
  test_start(2, argv);
  int32_t count = (int32_t)wanted;
  printf("%-46s %8s %16s %16s\n", "", "copy", "cube", "dodecahedron");
  printf("%-46s %8s %9s %6s %9s %6s\n", "", "us", "us", "copies", "us", "copies");
  if (size <= 1)
    atom_rows(count);
  else
    rows_of_size(count, (int32_t)size);
  /* 130 fills a tile of small compounds worst, and 193 and 1025 those of large ones. */
  const int32_t sizes[] = {8, 32, 130, 193, 700, 1000, 1025, 30000, count};
  for (size_t i = 0; !size && i < sizeof sizes / sizeof *sizes; i++)
    rows_of_size(count, sizes[i]);
  return 0;
}

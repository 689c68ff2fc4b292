/* bench_files [ATOMS]: the readers, the writer and the distance searches on a box of water, at a
 * tenth of ATOMS and at all of them. Files lie in memory, and DCD is timed beside plain read() and
 * write() of the same bytes. */
#include "hook/base/clock.h"
#include "hook/molecule/formats/charmm/dcd_writer.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/select/select.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FRAMES = 10, ROUNDS = 3 };

typedef struct water_box {
  int32_t atoms;
  const char *psf, *pdb, *dcd;
  float *xyz;
  tug_structure *structure;
  tug_selection *selection;
} water_box;

static void write_structures(const water_box *box) {
  static const char *const names[] = {"OH2", "H1", "H2"};
  FILE *psf = fopen(box->psf, "w"), *pdb = fopen(box->pdb, "w");
  if (!psf || !pdb)
    abort();
  int side = (int)ceil(cbrt(box->atoms / 3.0));
  const double spacing = 3.1, edge = spacing * side;
  fprintf(psf, "PSF EXT\n\n%10d !NATOM\n", box->atoms);
  fprintf(pdb, "CRYST1%9.3f%9.3f%9.3f  90.00  90.00  75.00\n", edge, edge, edge);
  for (int i = 0; i < box->atoms; i++) {
    int water = i / 3, row = water / side % side, layer = water / side / side;
    fprintf(psf, "%10d WAT      %-8d TIP3     %-8s HT     %10.6f %13.4f %11d\n", i + 1, water + 1,
            names[i % 3], i % 3 ? 0.417 : -0.834, i % 3 ? 1.008 : 15.9994, 0);
    fprintf(pdb, "ATOM  %5d  %-3s TIP3W%4d    %8.3f%8.3f%8.3f  1.00  0.00      WAT\n",
            (i + 1) % 100000, names[i % 3], (water + 1) % 10000,
            spacing * (water % side + 0.259 * row) + 0.96 * (i % 3 == 1), spacing * 0.966 * row,
            spacing * layer + 0.96 * (i % 3 == 2));
  }
  fprintf(psf, "\n%10d !NBOND: bonds\n", box->atoms / 3 * 2);
  for (int i = 1; i < box->atoms; i += 3)
    fprintf(psf, "%10d%10d%10d%10d\n", i, i + 1, i, i + 2);
  fclose(psf);
  fclose(pdb);
}

static void read_structure(water_box *box, const char *path) {
  tug_structure_destroy(box->structure);
  assert_ok(tug_structure_read(path, &box->structure, &test_error));
}

static void read_psf(water_box *box) {
  read_structure(box, box->psf);
}

static void read_pdb(water_box *box) {
  read_structure(box, box->pdb);
}

static void derive_bonds(water_box *box) {
  box->structure->derived = 0;
  box->structure->bond_count = 0;
  assert_ok(tug_structure_need_bonds(box->structure, NULL, NULL, &test_error));
  assert_int_equal(box->structure->fragment_count, box->atoms / 3);
}

static void select_shell(water_box *box) {
  int32_t count;
  assert_ok(tug_selection_evaluate(box->selection, box->structure, NULL, NULL, (void *)box->xyz,
                                   &count, &test_error));
}

static void write_dcd(water_box *box) {
  tug_dcd_writer *writer;
  tug_trajectory_info info = {.atom_count = box->atoms};
  unlink(box->dcd);
  assert_ok(tug_dcd_create(box->dcd, TUG_DCD_WHOLE, &info, &writer, &test_error));
  for (int i = 0; i < FRAMES; i++)
    assert_ok(tug_dcd_write(writer, box->xyz, box->structure->cell, &test_error));
  assert_ok(tug_dcd_finish(writer, &test_error));
  tug_dcd_destroy(writer);
}

static void read_dcd(water_box *box) {
  tug_trajectory *trajectory;
  assert_ok(tug_trajectory_open(box->dcd, &trajectory, &(tug_trajectory_info){0}, &test_error));
  for (int i = 0; i < FRAMES; i++)
    assert_ok(tug_trajectory_read(trajectory, i, box->xyz, (double[9]){0}, &test_error));
  tug_trajectory_close(trajectory);
}

static void write_plain(water_box *box) {
  unlink(box->dcd);
  int fd = open(box->dcd, O_CREAT | O_WRONLY, 0600);
  for (int i = 0; i < FRAMES; i++)
    assert_true(write(fd, box->xyz, sizeof(float[3]) * (size_t)box->atoms) > 0);
  close(fd);
}

static void read_plain(water_box *box) {
  int fd = open(box->dcd, O_RDONLY);
  for (int i = 0; i < FRAMES; i++)
    assert_true(read(fd, box->xyz, sizeof(float[3]) * (size_t)box->atoms) > 0);
  close(fd);
}

static double best_ns_per_atom(void (*work)(water_box *), water_box *box) {
  double best = HUGE_VAL;
  for (int round = 0; round < ROUNDS; round++) {
    double start = tug_now();
    work(box);
    best = fmin(best, tug_now() - start);
  }
  return 1e9 * best / box->atoms;
}

static void measure(int32_t atoms) {
  water_box box = {.atoms = atoms,
                   .psf = test_path("a.psf"),
                   .pdb = test_path("a.pdb"),
                   .dcd = test_path("a.dcd"),
                   .xyz = calloc((size_t)atoms, sizeof(float[3]))};
  char shell[100];
  snprintf(shell, sizeof shell, "water and same residue as pbwithin 5 of index < %d", atoms / 10);
  assert_ok(tug_selection_parse(shell, &box.selection, &test_error));
  write_structures(&box);
  printf("%d atoms, ns per atom\n", atoms);
  printf("  read PSF       %7.1f\n", best_ns_per_atom(read_psf, &box));
  printf("  read PDB       %7.1f\n", best_ns_per_atom(read_pdb, &box));
  printf("  derive bonds   %7.1f\n", best_ns_per_atom(derive_bonds, &box));
  printf("  select a shell %7.1f\n", best_ns_per_atom(select_shell, &box));
  double plain = best_ns_per_atom(write_plain, &box), ours = best_ns_per_atom(write_dcd, &box);
  printf("  write a frame  %7.1f  %.2f times write()\n", ours / FRAMES, ours / plain);
  plain = best_ns_per_atom(read_plain, &box);
  ours = best_ns_per_atom(read_dcd, &box);
  printf("  read a frame   %7.1f  %.2f times read()\n", ours / FRAMES, ours / plain);
  tug_selection_destroy(box.selection);
  tug_structure_destroy(box.structure);
  free(box.xyz);
}

int main(int argc, char **argv) {
  long atoms = argc > 1 ? strtol(argv[1], NULL, 10) : 1500000;
  if (atoms < 3000 || atoms > 30000000) {
    fputs("usage: bench_files [ATOMS, from 3000 to 30000000]\n", stderr);
    return 2;
  }
  measure((int32_t)(atoms / 30 * 3));
  measure((int32_t)(atoms / 3 * 3));
  return 0;
}

/* Damaged structures and trajectories. What is read from them is written again, in every format. */
#include "hook/base/error.h"
#include "hook/molecule/formats/gromacs/index.h"
#include "hook/molecule/formats/sequence.h"
#include "hook/molecule/formats/writer.h"
#include "tests/readers/mutation.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_ATOMS = 8 * ROOM, SAMPLE_ATOMS = 40 };
static const tug_format *const LABELLED[] = {&tug_psf_format, &tug_pdb_format, &tug_gro_format,
                                             &tug_xyz_format};
static float arrays[3][3 * MOST_ATOMS];
static tug_draft draft;

static const char PSF[] = "PSF EXT\n\n1 !NTITLE\n* title\n\n6 !NATOM\n"
                          "1 A 1 GLY N NH1 -0.47 14.007 0\n2 A 1 GLY CA CT2 0.07 12.011 0\n"
                          "3 A 1 GLY C C 0.51 12.011 0\n4 A 1 GLY O O -0.51 15.999 0\n"
                          "5 W 2A TIP4 OH2 OT 0 15.999 0\n6 W 2A TIP4 OM LP -1.04 0 0\n\n"
                          "3 !NBOND: bonds\n1 2 2 3\n3 4\n\n0 !NTHETA\n";
static const char GRO[] = "water t= 1.0 step= 5\n 2\n"
                          "    1SOL     OW    1   0.126   1.624   1.679  0.1227 -0.0580  0.0434\n"
                          "    1SOL    HW1    2   0.190   1.661   1.747  0.8085  0.3191 -0.7791\n"
                          "   1.82   1.82   1.82   0 0 0.5 0 0.5 0.5\n";
static const char XYZ[] = "2\nLattice=\"9 0 0 1 9 0 0 0 9\" pbc=\"T T F\" step=5 time=0.1\n"
                          "O 1 2 3\n1 1.9 2 3\n2\ntime=0.2 step=10\nO 1 2 3\nH 1.9 2 3\n";

static void print_structure(const tug_format *format, const tug_structure *structure) {
  size_t count = (size_t)structure->atom_count;
  tug_frame frame = {.atom_count = structure->atom_count, .xyz = arrays[0]};
  memcpy(frame.cell, structure->cell, sizeof frame.cell);
  for (size_t i = 0; i < 3 * count; i++)
    frame.xyz[i / 3 + i % 3 * count] = (float)structure->positions[i];
  const tug_subset all = {structure, NULL, structure->atom_count, "", 0};
  assert_ok(tug_draft_print(&draft, format, &all, &frame, 1, &test_error));
}

static tug_status read_structure(const char *path, const char *text) {
  (void)text;
  tug_structure *structure;
  TUG_TRY(tug_structure_read(path, &structure, &test_error));
  int32_t count = structure->atom_count;
  bool sound = count > 0;
  for (int64_t i = 0; i < 2 * structure->bond_count; i++)
    sound &= structure->bonds[i] >= 0 && structure->bonds[i] < count;
  for (int32_t i = 0; i < 3 * count; i++)
    sound &= isfinite(structure->atoms[i / 3].mass + structure->atoms[i / 3].charge) &&
             (!structure->positions || isfinite(structure->positions[i]));
  tug_status status =
      select_in(structure, structure->positions ? "sidechain or pbwithin 3 of molecule 0"
                                                : "sidechain or mass > 1 or fragment 0");
  for (size_t i = 0; i < COUNT(LABELLED) && structure->positions; i++)
    print_structure(LABELLED[i], structure);
  tug_structure_destroy(structure);
  return unless(sound, status);
}

static tug_status copy_frame(tug_sequence *frames, int32_t needed) {
  tug_sequence_place place;
  tug_frame frame = {.xyz = arrays[0], .velocities = arrays[1], .forces = arrays[2]};
  TUG_TRY(tug_sequence_next(frames, false, &place, &test_error));
  place.in_file.needed = needed;
  TUG_TRY(tug_sequence_load(frames, &place, &frame, &test_error));
  const tug_subset all = {.count = frame.atom_count};
  TUG_TRY(tug_draft_print(&draft, &tug_trr_format, &all, &frame, 1, &test_error));
  return tug_draft_print(&draft, &tug_xtc_format, &all, &frame, 1, &test_error);
}

static tug_status read_frames(const char *path, const char *text) {
  (void)text;
  tug_sequence *frames;
  tug_sequence_info info;
  const tug_frame_choice all = tug_all_frames(&path, 1);
  TUG_TRY(tug_sequence_open(&all, &frames, &info, &test_error));
  int32_t count = info.chosen.atom_count;
  bool sound = count > 0 && count <= MOST_ATOMS && info.chosen.frame_count <= ROOM;
  tug_status status = TUG_OK;
  for (int64_t i = 0; sound && status == TUG_OK && i < info.chosen.frame_count; i++)
    status = copy_frame(frames, i % 2 ? (count + 1) / 2 : 0);
  tug_sequence_close(frames);
  return unless(sound, status);
}

static tug_status read_index(const char *path, const char *text) {
  (void)text;
  tug_structure *structure;
  assert_ok(tug_structure_create(5, &structure, &test_error));
  tug_status status = tug_structure_read_index(structure, path, &test_error);
  if (status == TUG_OK)
    status = select_in(structure, "group System or group 1");
  tug_structure_destroy(structure);
  return status;
}

static void mutate_file(const char *path, reader *read_it) {
  char sample[ROOM], name[64];
  snprintf(name, sizeof name, "mutated-%s", basename(path));
  mutate_and_read(name, sample, get_file(path, sample, sizeof sample), read_it);
}

static void structures(void **state) {
  (void)state;
  mutate_and_read("a.psf", PSF, strlen(PSF), read_structure);
  mutate_and_read("a.pdb", SAMPLE_PDB, strlen(SAMPLE_PDB), read_structure);
  mutate_and_read("a.gro", GRO, strlen(GRO), read_structure);
  mutate_and_read("a.xyz", XYZ, strlen(XYZ), read_structure);
  const char *const paths[] = {SAMPLES "small.tpr", SAMPLES "small.prmtop", SAMPLES "small.cif",
                               SAMPLES "data.small", SAMPLES "small.lammpstrj"};
  for (size_t i = 0; i < COUNT(paths); i++)
    mutate_file(paths[i], read_structure);
  mutate_file(SAMPLES "small.ndx", read_index);
  gzFile packed = gzopen(test_path("a.pdb.gz"), "wb");
  assert_true(gzputs(packed, SAMPLE_PDB) > 0 && gzclose(packed) == Z_OK);
  mutate_file(test_path("a.pdb.gz"), read_structure);
}

/* Waters in a row, so that an XTC has both near atoms and far ones. */
static const char *write_sample(const char *name, int32_t count, int frames) {
  const char *path = test_path(name);
  tug_frame frame = {count, arrays[0], arrays[0], NULL, .cell = {20, 0, 0, 10, 16, 0, 0, 0, 30}};
  for (int i = 0; i < 3 * count; i++)
    frame.xyz[i] = (float)(i / 3 * 7 % 19 + i % 3 * 0.6); // NOLINT(bugprone-integer-division)
  tug_writer *writer;
  assert_ok(tug_writer_create(tug_format_for_output(path), path, &(tug_subset){.count = count},
                              &(tug_trajectory_info){count, 0, 0, 10, .dt = 0.002}, &writer,
                              &test_error));
  for (int i = 0; i < frames; i++, frame.step += 10, frame.time += 0.02)
    assert_ok(tug_writer_write(writer, &frame, i + 1, &test_error));
  assert_ok(tug_writer_finish(writer, &test_error));
  tug_writer_destroy(writer);
  return path;
}

static void trajectories(void **state) {
  (void)state;
  mutate_file(write_sample("a.dcd", 2, 3), read_frames);
  mutate_file(write_sample("a.xtc", SAMPLE_ATOMS, 3), read_frames);
  mutate_file(write_sample("few.xtc", 2, 3), read_frames);
  mutate_file(write_sample("a.trr", 2, 3), read_frames);
  mutate_file(write_sample("a.coor", 3, 1), read_frames);
  mutate_file(SAMPLES "small.nc", read_frames);
  mutate_file(SAMPLES "small.lammpstrj", read_frames);
  mutate_and_read("a.pdb", SAMPLE_PDB, strlen(SAMPLE_PDB), read_frames);
  mutate_and_read("a.gro", GRO, strlen(GRO), read_frames);
  mutate_and_read("a.xyz", XYZ, strlen(XYZ), read_frames);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  start_mutating();
  const struct CMUnitTest tests[] = {cmocka_unit_test(structures), cmocka_unit_test(trajectories)};
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  tug_draft_free(&draft);
  return failed;
}

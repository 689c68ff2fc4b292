/* PSF, PDB and GRO as programs write them, and what is derived from them. */
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/model/structure.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>

static tug_structure *structure;

static tug_status load(const char *name, const char *text) {
  tug_structure_destroy(structure);
  structure = NULL;
  return tug_structure_read(test_file(name, text), &structure, &test_error);
}

static void psf_dialects_agree(void **state) {
  (void)state;
  static const char *const files[] = {
      /* CHARMM, with numbered types */
      "PSF CMAP CHEQ\n\n       1 !NTITLE\n* 7 !NATOM in a title\n\n       2 !NATOM\n"
      "       1 PROA 27A  GLY  N      54  -0.470000       14.0070           0   0.00000     "
      "-0.301140E-02\n"
      "       2 PROA 27A  GLY  HN      1   0.900000E-01   1.00800           0   0.00000     "
      "-0.301140E-02\n"
      "\n       1 !NBOND: bonds\n       2       1\n\n       0 !NTHETA: angles\n",
      /* X-PLOR and EXT, saved on Windows */
      "\xef\xbb\xbfPSF EXT XPLOR\r\n\r\n         0 !NTITLE\r\n\r\n         2 !NATOM\r\n"
      "         1 PROA     27A      GLY      N        NG2S1   -0.470000       14.0070           "
      "0\r\n"
      "         2 PROA     27A      GLY      HN       HGP1     0.090000       1.00800           "
      "0\r\n"
      "\r\n         1 !NBOND: bonds\r\n         1         2  \r\n",
      /* NAMD's free format */
      "PSF NAMD\n1 !NTITLE\nREMARKS\n2 !NATOM\n1 PROA 27A GLY N NH1 -0.47 14.007 0\n"
      "2\tPROA\t27A\tGLY\tHN\tH\t0.09\t1.008\t0\n1 !NBOND\n1 2"};
  for (size_t i = 0; i < 3; i++) {
    assert_ok(load("a.PSF", files[i]));
    assert_int_equal(structure->atom_count, 2);
    const tug_atom *atom = &structure->atoms[1];
    assert_string_equal(atom->name, "HN");
    assert_string_equal(atom->segname, "PROA");
    assert_string_equal(atom->resname, "GLY");
    assert_int_equal(atom->resid, 27);
    assert_int_equal(atom->insertion, 'A');
    assert_close(atom->charge, 0.09, 0);
    assert_close(atom->mass, 1.008, 0);
    assert_int_equal(structure->bond_count, 1);
    assert_int_equal(structure->fragment_count, 1);
  }
}

#define TWO_ATOMS "1 A 1 X C1 C 0 12 0\n2 A 1 X C2 C 0 12 0\n"

static void bad_psf_is_named(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"PSF\n2000000000 !NATOM\n" TWO_ATOMS, "the atoms end after 2 of 2000000000"},
      {"PSF\n1 !NATOM\n" TWO_ATOMS, "line 4: more atoms"},
      {"PSF\n2 !NATOM\n" TWO_ATOMS "1 !NBOND\n1 3\n", "line 6: a bond names atom '3'"},
      {"PSF\n2 !NATOM\n" TWO_ATOMS "2 !NBOND\n1 2\n", "the bonds end after 1 of 2"},
      {"PSF\n2 !NATOM\n" TWO_ATOMS "0 !NBOND\n1 2\n", "more bonds"},
      {"PSF\n1 !NATOM\n1 A 1 X C1 C 0,5 12,011 0\n", "line 3: '0,5'"},
      {"PSF\n1 !NATOM\n1 A 1 X C1 C 0 nan 0\n", "'nan'"},
      {"PSF\r1 !NATOM\r1 A 1 X C1 C 0 12 0\r", "CR alone"},
      {"\x1f\x8b\x08", "gzip data are truncated"},
      {"BZh9", "compressed with bzip2"},
      {"", "empty"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(load("bad.psf", cases[i][0]), TUG_ERROR_INPUT, cases[i][1]);
}

static void fragments_interleave(void **state) {
  (void)state;
  assert_ok(load("a.psf",
                 "PSF\n5 !NATOM\n" TWO_ATOMS TWO_ATOMS "5 A 2 X C1 C 0 12 0\n2 !NBOND\n1 3 2 4\n"));
  assert_memory_equal(structure->fragment, ((int32_t[]){0, 1, 0, 1, 2}), sizeof(int32_t[5]));
  assert_memory_equal(structure->residue, ((int32_t[]){0, 0, 0, 0, 1}), sizeof(int32_t[5]));
}

static void molecules_that_share_a_number_are_residues_apart(void **state) {
  (void)state;
  assert_ok(load("a.psf", "PSF\n4 !NATOM\n" TWO_ATOMS TWO_ATOMS "2 !NBOND\n1 2 3 4\n"));
  assert_memory_equal(structure->residue, ((int32_t[]){0, 0, 1, 1}), sizeof(int32_t[4]));
}

static void a_loose_site_stays_with_its_water(void **state) {
  (void)state;
  assert_ok(load("a.psf", "PSF\n4 !NATOM\n1 W 1 TIP4 OH2 O 0 16 0\n2 W 1 TIP4 H1 H 0.5 1 0\n"
                          "3 W 1 TIP4 H2 H 0.5 1 0\n4 W 1 TIP4 OM LP -1 0 0\n2 !NBOND\n1 2 1 3\n"));
  assert_ok(tug_structure_index(structure, &test_error));
  assert_int_equal(structure->fragment_count, 1);
  assert_int_equal(structure->bond_count, 3);
  assert_memory_equal(structure->bonds + 4, ((int32_t[]){0, 3}), sizeof(int32_t[2]));
}

static void pdb_serials_do_not_order_atoms(void **state) {
  (void)state;
  assert_ok(load("a.pdb", "ATOM  99999  C1  LIG A   1       1.000   0.000   0.000\n"
                          "ATOM  A0000  C2  LIG A   1       2.000   0.000   0.000\n"
                          "ATOM  A000G  C3  LIG A   1       3.000   0.000   0.000\n"
                          "ATOM  *****  C4  LIG A   1       4.000   0.000   0.000\n"
                          "ATOM  100003  C5  LIG A   1       5.000   0.000   0.000  0.50  7.00\n"
                          "ATOM 100004  C6  LIG A   1    -106.000-200.000-300.000\n"
                          "CONECT99999A000G\n"));
  const double x[] = {1, 2, 3, 4, 5, -106};
  assert_int_equal(structure->atom_count, 6);
  for (size_t i = 0; i < 6; i++)
    assert_close(structure->positions[3 * i], x[i], 0);
  assert_string_equal(structure->atoms[4].name, "C5");
  assert_close(structure->atoms[4].beta, 7, 0);
  assert_int_equal(structure->bond_count, 1);
  assert_int_equal(structure->bonds[1], 2);
  assert_fails(load("a.pdb", "REMARK\nATOM      1  C1  LIG A   1    ********   0.000   0.000\n"),
               TUG_ERROR_INPUT, "line 2: x in columns 31 to 38 is '********'");
}

static void pdb_residues_count_past_9999(void **state) {
  (void)state;
  static const struct {
    const char *fields[4];
    int32_t resids[4];
  } cases[] = {{{"9999 ", "2710 ", "2711 ", "2712 "}, {9999, 10000, 10001, 10002}},
               {{"9999 ", "A000 ", "A00F ", "A010 "}, {9999, 10000, 10015, 10016}},
               {{"A00F ", "A00G ", "A00Z ", "A010 "}, {10015, 10016, 10035, 10036}},
               {{"9999 ", "**** ", "**** ", "**** "}, {9999, 10000, 10001, 10002}},
               {{"9999 ", "10000", "10001", "10002"}, {9999, 10000, 10001, 10002}},
               {{"9999 ", "   0 ", "   1 ", "   1A"}, {9999, 0, 1, 1}},
               {{"9999 ", "9999 ", "9999 ", "9999 "}, {9999, 9999, 9999, 9999}}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char text[1024], *end = text;
    for (int atom = 0; atom < 8; atom++)
      end += sprintf(end, "ATOM      1  %s TIP3W%s      0.000   0.000   0.000\n",
                     atom % 2 ? "H1 " : "OH2", cases[i].fields[atom / 2]);
    assert_ok(load("a.pdb", text));
    for (int atom = 0; atom < 8; atom++) {
      assert_int_equal(structure->atoms[atom].resid, cases[i].resids[atom / 2]);
      assert_int_equal(structure->residue[atom], atom / 2);
    }
  }
}

static void masses_come_from_names(void **state) {
  (void)state;
  assert_ok(load("a.ent",
                 "ATOM      1  CA  CYS A   1       0.000   0.000   0.000\n"
                 "ATOM      2 HG   CYS A   1       0.000   0.000   0.000\n"
                 "ATOM      3 1HB  CYS A   1       0.000   0.000   0.000\n"
                 "ATOM      4  CA  ALA A   2       0.000   0.000   0.000\n"
                 "HETATM    5 CA    CA A   3       0.000   0.000   0.000\n"
                 "HETATM    6  SOD SOD A   4       0.000   0.000   0.000\n"
                 "HETATM    7 FE   HEM A   5       0.000   0.000   0.000\n"
                 "HETATM    8  NA  HEM A   5       0.000   0.000   0.000\n"
                 "HETATM    9 CL1  LIG A   6       0.000   0.000   0.000\n"
                 "HETATM   10  CD  LIG A   6       0.000   0.000   0.000  1.00  0.00          CD\n"
                 "HETATM   11  MW  SOL A   7       0.000   0.000   0.000\n"));
  assert_ok(tug_structure_need_masses(structure, &test_error));
  const double masses[] = {12.01, 1.01, 1.01, 12.01, 40.08, 22.99, 55.85, 14.01, 35.45, 112.41, 0};
  for (int i = 0; i < 11; i++)
    assert_close(structure->atoms[i].mass, masses[i], 0.01);
}

#define SPLIT_WATER                                                                                \
  "CRYST1   20.000   20.000   20.000  90.00  90.00  60.00 P 1\n"                                   \
  "ATOM      1  OW  SOL A   1       0.200   5.000   5.000\n"                                       \
  "ATOM      2  HW1 SOL A   1      19.300   5.000   5.000\n"                                       \
  "ATOM      3  HW2 SOL A   1      10.400  23.200   5.000\n"                                       \
  "HETATM    4 NA    NA A   2       0.200   5.000   7.200\n"                                       \
  "HETATM    5  C1  LIG A   3       9.000   9.000   9.000\n"                                       \
  "HETATM    6  C2  LIG A   3       9.000   9.000  13.000\n"                                       \
  "CONECT    5    6\nCONECT    6    5\n"

static void distances_complete_what_conect_leaves_out(void **state) {
  (void)state;
  assert_ok(load("a.pdb", SPLIT_WATER));
  assert_false(structure->has & TUG_HAS_BONDS);
  assert_ok(tug_structure_need_bonds(structure, NULL, NULL, &test_error));
  assert_int_equal(structure->bond_count, 3);
  assert_memory_equal(structure->bonds, ((int32_t[]){0, 1, 0, 2, 4, 5}), sizeof(int32_t[6]));
  assert_ok(load("a.pdb", SPLIT_WATER "CONECT    1    2    3\n"));
  assert_true(structure->has & TUG_HAS_BONDS);
}

static void piled_atoms_get_no_bonds(void **state) {
  (void)state;
  tug_structure *pile;
  static const double origin[3 * 500];
  assert_ok(tug_structure_create(500, &pile, &test_error));
  assert_fails(tug_structure_need_bonds(pile, origin, NULL, &test_error), TUG_ERROR_INPUT,
               "no names");
  pile->has = TUG_HAS_NAMES;
  assert_fails(tug_structure_need_bonds(pile, origin, NULL, &test_error), TUG_ERROR_INPUT,
               "on top of each other");
  assert_int_equal(pile->bond_count, 0);
  tug_structure_destroy(pile);
}

#define MODEL(x)                                                                                   \
  "MODEL\nATOM      1  C1  LIG A   1       " x "   0.000   0.000\n"                                \
  "ATOM      2  C2  LIG A   1       0.000   0.000   " x "\nENDMDL\n"
#define GRO(x)                                                                                     \
  "title\n 2\n    1LIG     C1    1   " x "   0.000   0.000\n"                                      \
  "    1LIG     C2    2   0.000   0.000   " x "\n   2.0 1.6 3.0 0 0 1.0 0 0 0\n"

static void text_files_have_frames(void **state) {
  (void)state;
  static const char *const files[][2] = {
      {"a.pdb", "CRYST1   20.000   18.868   30.000  90.00  90.00  57.99\n" MODEL("1.000")
                    MODEL("2.000") "MODEL\nATOM      1  C1  LIG A   1       3.0"},
      {"a.gro", GRO("0.100") GRO("0.200") "title\n 2\n    1LIG     C1    1   0.3"}};
  const double skewed[9] = {20, 0, 0, 10, 16, 0, 0, 0, 30};
  for (size_t i = 0; i < 2; i++) {
    tug_trajectory *trajectory;
    tug_trajectory_info info;
    assert_ok(load(files[i][0], files[i][1]));
    assert_int_equal(structure->atom_count, 2);
    assert_ok(tug_trajectory_open(test_path(files[i][0]), &trajectory, &info, &test_error));
    assert_int_equal(info.frame_count, 2);
    for (int frame = 1; frame >= 0; frame--) {
      float xyz[6];
      double cell[9];
      assert_ok(tug_trajectory_read(trajectory, frame, xyz, cell, &test_error));
      assert_close(xyz[0], frame + 1, 1e-6);
      assert_close(xyz[5], frame + 1, 1e-6);
      for (int k = 0; k < 9; k++)
        assert_close(cell[k], skewed[k], 2e-3);
    }
    tug_trajectory_close(trajectory);
  }
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(psf_dialects_agree),
      cmocka_unit_test(bad_psf_is_named),
      cmocka_unit_test(fragments_interleave),
      cmocka_unit_test(molecules_that_share_a_number_are_residues_apart),
      cmocka_unit_test(a_loose_site_stays_with_its_water),
      cmocka_unit_test(pdb_serials_do_not_order_atoms),
      cmocka_unit_test(pdb_residues_count_past_9999),
      cmocka_unit_test(masses_come_from_names),
      cmocka_unit_test(distances_complete_what_conect_leaves_out),
      cmocka_unit_test(piled_atoms_get_no_bonds),
      cmocka_unit_test(text_files_have_frames),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  tug_structure_destroy(structure);
  return failures;
}

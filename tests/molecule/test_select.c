/* The selection language, on a system small enough to work by hand. */
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/select/select.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char psf[] = "PSF\n14 !NATOM\n"
                          "1 PROA -1 CYS N NH1 -0.47 14.007 0\n"
                          "2 PROA -1 CYS HN H 0.31 1.008 0\n"
                          "3 PROA -1 CYS CA CT1 0.07 12.011 0\n"
                          "4 PROA -1 CYS HA HB1 0.09 1.008 0\n"
                          "5 PROA -1 CYS CB CT2 -0.1 12.011 0\n"
                          "6 PROA -1 CYS SG SM -0.08 32.06 0\n"
                          "7 PROA -1 CYS C C 0.51 12.011 0\n"
                          "8 PROA -1 CYS O O -0.51 15.999 0\n"
                          "9 PROA 2 LIG SG SM 0 32.06 0\n"
                          "10 PROA 2 LIG C5* CT 0 12.011 0\n"
                          "11 WAT 1 TIP3 OH2 OT -0.834 15.999 0\n"
                          "12 WAT 1 TIP3 H1 HT 0.417 1.008 0\n"
                          "13 WAT 1 TIP3 2H HT 0.417 1.008 0\n"
                          "14 ION 1 CL- CL- CLA -1 35.45 0\n"
                          "11 !NBOND\n1 2 1 3 3 4 3 5 5 6 3 7 7 8 6 9 9 10 11 12 11 13\n";

enum { ATOMS = 14 };

/* Atom i lies at x = i. */
static const double cell[9] = {14, 0, 0, 0, 50, 0, 0, 0, 50};
static double positions[ATOMS][3];
static tug_structure *structure;

static tug_status pick(const char *text, char found[100]) {
  int32_t *ids, count;
  tug_status status = tug_select(text, structure, positions[0], cell, &ids, &count, &test_error);
  if (status != TUG_OK)
    return status;
  for (int32_t i = 0; i < count; i++)
    found += sprintf(found, "%s%d", i ? " " : "", ids[i]);
  free(ids);
  return TUG_OK;
}

static void answers(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"protein", "0 1 2 3 4 5 6 7"},
      {"backbone", "0 2 6 7"},
      {"sidechain", "4 5"},
      {"water and hydrogen", "11 12"},
      {"noh and not protein", "8 9 10 13"},
      {"ions", "13"},
      {" name\tCA\r\nCB ", "2 4"},
      {"name \"C.*\" and not name 'C5*' CL-", "2 4 6"},
      {"name \"H\\d\" \"(?:N|O)\"", "0 7 11"},
      {"name CA to CB", "2 4"},
      {"type == HT", "11 12"},
      {"name =~ \"G\"", "5 8"},
      {"element S Cl", "5 8 13"},
      {"chain W", "10 11 12"},
      {"segname ION", "13"},
      {"resid -1 and serial 1 to 2", "0 1"},
      {"resid \"-1\" and name N", "0"},
      {"index 9 3 to 5 4 to 6 8 to 7", "3 4 5 6 9"},
      {"residue 1", "8 9"},
      {"fragment 1", "8 9"},
      {"molecule 1", "10 11 12"},
      {"numbonds 4", "2"},
      {"mass 12", "2 4 6 9"},
      {"mass 12.011 to 14.007", "0 2 4 6 9"},
      {"charge == 0.09", "3"},
      {"charge -0.47 -1", "0 13"},
      {"charge<-0.8", "10 13"},
      {"x -1 < 0.5", "0 1"},
      {"(x + 1) * 2 <= 4", "0 1"},
      {"((x > 12))", "13"},
      {"2 < x and sqrt(x) lt 2", "3"},
      {"index % 7 == 2^3^2 - 63", "1 8"},
      {"name N or name O and resid 2", "0"},
      {"(name N or name SG) and resid 2", "8"},
      {"not protein name CA or resid 2 and all && index<3", "0 1 3 4 5 6 7 8 9 10 11 12 13"},
      {"within 1.5 of index 0", "0 1"},
      {"within 1 of index 0", "0"},
      {"exwithin 1.5 of index 0 or index 5", "1 4 6"},
      {"pbwithin 1.5 of index 0", "0 1 13"},
      {"water within 2.5 of resid 2", "10 11"},
      {"same residue as name H1", "10 11 12"},
      {"same name as index 5", "5 8"},
      {"same mass as index 7", "7 10"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char found[100] = "";
    assert_ok(pick(cases[i][0], found));
    if (strcmp(found, cases[i][1]) != 0)
      fail_msg("'%s' gave %s, not %s", cases[i][0], found, cases[i][1]);
  }
}

static void errors_point_at_the_word(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "at the end: expected a keyword"},
      {"water and nmae CA", "at 'nmae' (column 11): unknown keyword; did you mean 'name'?"},
      {"Protein", "did you mean 'protein'?"},
      {"name CA OR name CB", "at 'OR' (column 9): write 'or' in lower case"},
      {"name CA name CB", "at 'name' (column 9): expected 'and' or 'or'"},
      {"resid 1-5", "at '1-5' (column 7): resid takes numbers; write a range as '1 to 5'"},
      {"resid 1.5", "whole numbers"},
      {"resid 1 to", "at the end: expected a value"},
      {"name CA,CB", "part values with blanks"},
      {"name N C*", "at 'C*' (column 8): put a pattern"},
      {"name \"C(\"", "not a pattern"},
      {"name \"CA", "never closed"},
      {"name \"(C{99}){99}\"", "repeats more than"},
      {"name and water", "name needs a value"},
      {"(water", "expected ')'"},
      {"water)", "at ')' (column 6)"},
      {"1 < x < 5", "do not chain"},
      {"x > five", "at 'five' (column 5): expected a number"},
      {"within -1 of water", "needs a distance"},
      {"within 5 water", "expected 'of'"},
      {"same water as all", "a keyword that has values"},
      {"name ca", "'name ca' is empty"},
      {"beta > 0", "keyword 'beta': the structure has no beta"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(pick(cases[i][0], (char[100]){0}), TUG_ERROR_INPUT, cases[i][1]);
}

static char *repeated(const char *start, int times, const char *middle, const char *end) {
  char *text = malloc((strlen(start) + strlen(end)) * (size_t)times + strlen(middle) + 1);
  if (!text)
    abort();
  char *at = text;
  for (int i = 0; i < times; i++)
    at = stpcpy(at, start);
  at = stpcpy(at, middle);
  for (int i = 0; i < times; i++)
    at = stpcpy(at, end);
  return text;
}

static void length_is_free_and_depth_is_limited(void **state) {
  (void)state;
  static const char *const deep[][3] = {{"(", "ions", ")"},
                                        {"not not ", "ions", ""},
                                        {"none or all and (", "ions", ")"},
                                        {"", "x > 12", " + 0"},
                                        {"all ", "ions", ""}};
  char found[100] = "";
  for (size_t i = 0; i < sizeof deep / sizeof *deep; i++) {
    char *fits = repeated(deep[i][0], 95, deep[i][1], deep[i][2]);
    char *too_deep = repeated(deep[i][0], 100000, deep[i][1], deep[i][2]);
    assert_ok(pick(fits, found));
    assert_string_equal(found, "13");
    assert_fails(pick(too_deep, found), TUG_ERROR_INPUT, "nested more than 200 deep");
    free(fits);
    free(too_deep);
  }
  char *text = repeated("(resid 2 and name SG) or ", 20000, "x < 1", "");
  assert_ok(pick(text, found));
  assert_string_equal(found, "0 8");
  free(text);
}

static void a_bare_structure_names_what_it_lacks(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"noh", "'noh': the structure has no names"},
      {"mass > 2", "'mass': the structure has no masses"},
      {"same fragment as all", "'fragment': the structure has no bonds"},
      {"element C", "'element': the structure has no elements"},
      {"within 3 of all", "'within': needs coordinates"}};
  tug_structure *bare;
  int32_t *ids, count;
  assert_ok(tug_structure_create(ATOMS, &bare, &test_error));
  assert_ok(tug_structure_index(bare, &test_error));
  assert_true(bare->residue_count == ATOMS && bare->fragment_count == ATOMS);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(tug_select(cases[i][0], bare, NULL, NULL, &ids, &count, &test_error),
                 TUG_ERROR_INPUT, cases[i][1]);
  assert_fails(tug_select("pbwithin 3 of all", bare, positions[0], NULL, &ids, &count, &test_error),
               TUG_ERROR_INPUT, "needs a periodic cell");
  assert_ok(tug_select("index 2 to 99", bare, NULL, NULL, &ids, &count, &test_error));
  assert_int_equal(count, ATOMS - 2);
  free(ids);
  tug_structure_destroy(bare);
}

static void kept_answers_follow_the_structure(void **state) {
  (void)state;
  tug_selection *selection;
  int32_t ids[ATOMS], count;
  assert_ok(tug_selection_parse("name CA XX and x > 1", &selection, &test_error));
  assert_true(tug_selection_is_dynamic(selection));
  for (int32_t expected = 1; expected <= 2; expected++) {
    assert_ok(
        tug_selection_evaluate(selection, structure, positions[0], cell, ids, &count, &test_error));
    assert_int_equal(count, expected);
    memcpy(structure->atoms[9].name, expected == 1 ? "XX\0" : "C5*", 4);
    assert_ok(tug_structure_index(structure, &test_error));
  }
  tug_selection_destroy(selection);
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  for (int i = 0; i < ATOMS; i++)
    positions[i][0] = i;
  assert_ok(tug_structure_read(test_file("system.psf", psf), &structure, &test_error));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(answers),
      cmocka_unit_test(errors_point_at_the_word),
      cmocka_unit_test(length_is_free_and_depth_is_limited),
      cmocka_unit_test(a_bare_structure_names_what_it_lacks),
      cmocka_unit_test(kept_answers_follow_the_structure),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  tug_structure_destroy(structure);
  return failures;
}

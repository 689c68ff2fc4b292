/* Damaged copies of good inputs: a reader must give something sound, or refuse with a message.
 * TUG_MUTATIONS and TUG_SEED make a longer or another run, best in a build with sanitizers. */
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/trajectory.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/biases/driver/driver.h"
#include "hook/sidecar/master/client_list.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <unistd.h>

enum { ROOM = 4096, MOST_ATOMS = ROOM };
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char PSF[] = "PSF EXT\n\n1 !NTITLE\n* title\n\n6 !NATOM\n"
                          "1 A 1 GLY N NH1 -0.47 14.007 0\n2 A 1 GLY CA CT2 0.07 12.011 0\n"
                          "3 A 1 GLY C C 0.51 12.011 0\n4 A 1 GLY O O -0.51 15.999 0\n"
                          "5 W 2A TIP4 OH2 OT 0 15.999 0\n6 W 2A TIP4 OM LP -1.04 0 0\n\n"
                          "3 !NBOND: bonds\n1 2 2 3\n3 4\n\n0 !NTHETA\n";
static const char PDB[] =
    "CRYST1   20.000   21.000   22.000  90.00  80.00  70.00 P 1           1\nMODEL        1\n"
    "ATOM      1  N   GLY A   1       1.000   2.000   3.000  1.00  0.00      PROA N\n"
    "ATOM      2  CA AGLY A   1       2.400   2.000   3.000  0.50 10.00      PROA C\n"
    "ATOM      3  C   GLY A   1       3.000   3.300   3.000  1.00  0.00      PROA C\n"
    "ATOM      4  O   GLY A   1       4.200   3.400   3.000  1.00  0.00      PROA O\nTER\n"
    "HETATMA0000  OH2 TIP3WA000B     -9.000  12.000   3.000  0.00  0.00      WAT  O\n"
    "HETATMA0001  H1  TIP3WA000B     -9.000  12.900   3.000  0.00  0.00      WAT  H\n"
    "ENDMDL\nCONECT    1    2\nCONECT    2    1    3\nEND\n";
static const char GRO[] = "water t= 1.0 step= 5\n 2\n"
                          "    1SOL     OW    1   0.126   1.624   1.679  0.1227 -0.0580  0.0434\n"
                          "    1SOL    HW1    2   0.190   1.661   1.747  0.8085  0.3191 -0.7791\n"
                          "   1.82   1.82   1.82   0 0 0.5 0 0.5 0.5\n";
static const char SELECTION[] =
    "(name \"C[AB]{1,2}\" 'O' or resid 1 to 3 5 or sqr(x) + index % 3 < 2^4) and not (same residue "
    "as pbwithin 2.5 of backbone) or (exwithin 3 of fragment 0) or resname =~ \"G.*\" or mass 12";
static const char CONFIG[] =
    "version: 1\nsimulation: run\ntimeout: 2e1\nclients:\n"
    "  - &a {type: smd, select: name CA, k: 7, direction: [0, 0, 1], steps: 100}\n"
    "  - {<<: *a, k2: 1, table: 'a table'}\n"
    "  - type: stream\n    wrap: {compound: fragment, center: [1, 2, 3]}\n    dcd: >\n      w.dcd\n"
    "  - {type: remote, select: [index 0, \"water\"], images: yes, address: 'tcp://[::1]:1'}\n";
#define VARIABLES                                                                                  \
  "variables:\n  d: {type: distance, groups: [index 0 1, index 4], image: nearest}\n"              \
  "  a: {type: angle, groups: [index 0, index 1, index 2]}\n"                                      \
  "  phi: {type: dihedral, groups: [index 0, index 1, index 2, index 3]}\n"                        \
  "  mix: {type: sum, terms: {d: 2, a: -0.5}}\n"
static const char CONFIG_WITH_VARIABLES[] = VARIABLES
    "clients:\n  - &a {type: harmonic, variables: [mix, phi], k: [1, 2], target: [3, auto], start: "
    "5}\n"
    "  - {type: wall, variables: a, k: 1, lower: 20, upper: 170, velocity: 1, steps: 10}\n"
    "  - {type: force, variables: d, force: -1}\n  - {type: record, variables: [d, a]}\n";

static const char *const WORDS[] = {"\n",
                                    " ",
                                    "0",
                                    "-1",
                                    "2147483647",
                                    "-2147483648",
                                    "99999999999999999999",
                                    "-99999999999999999999",
                                    "nan",
                                    "(",
                                    "1e308",
                                    "1e-99",
                                    "\xff\xff\xff\x7f",
                                    "*a",
                                    "[",
                                    ": ",
                                    "\"",
                                    " to ",
                                    "\t",
                                    "*****",
                                    "1e9",
                                    "\xff\xff\xff\xff"};

static uint64_t seed;
static int rounds;
static FILE *quiet;
static tug_structure *system_read;

static size_t below(size_t limit) {
  return (size_t)test_uniform(&seed, 0, (double)limit);
}

/* Changes, removes, repeats or cuts off a few places. Returns the new size. */
static size_t mutate(char *data, size_t size) {
  for (size_t left = 1 + below(3); left && size; left--) {
    char piece[80] = {(char)below(256)};
    size_t at = below(size), from = below(size), kind = below(16), added = 1;
    if (kind < 8) {
      added = (size_t)snprintf(piece, sizeof piece, "%s", WORDS[below(COUNT(WORDS))]);
    } else if (kind < 11) {
      added = below(size - from < sizeof piece ? size - from : sizeof piece);
      memcpy(piece, data + from, added);
    }
    size_t removed = kind == 15 ? size : below(2) ? added : below(6);
    removed = removed < size - at ? removed : size - at;
    memmove(data + at + added, data + at + removed, size - at - removed);
    memcpy(data + at, piece, added);
    size += added - removed;
  }
  data[size] = 0;
  return size;
}

static void put_file(const char *path, const char *data, size_t bytes) {
  unlink(path);
  int file = creat(path, 0600);
  assert_true(write(file, data, bytes) == (ssize_t)bytes && close(file) == 0);
}

static size_t get_file(const char *path, char *data, size_t room) {
  int file = open(path, O_RDONLY);
  ssize_t bytes = read(file, data, room);
  assert_true(bytes > 0 && (size_t)bytes < room && close(file) == 0);
  return (size_t)bytes;
}

typedef tug_status reader(const char *path, const char *text);

/* The readers' notes are silenced; a sanitizer writes to the descriptor, and is not. */
static void mutate_and_read(const char *name, const void *sample, size_t bytes, reader *read_it) {
  const char *path = test_path(name);
  FILE *messages = stderr;
  int accepted = 0;
  for (int round = 0; round <= rounds; round++) {
    char data[ROOM] = "";
    memcpy(data, sample, bytes);
    size_t size = round ? mutate(data, bytes) : bytes;
    put_file(path, data, size);
    test_error.message[0] = 0;
    stderr = quiet;
    tug_status status = read_it(path, data);
    stderr = messages;
    accepted += status == TUG_OK;
    if (status != TUG_OK && (!round || status != TUG_ERROR_INPUT || !*test_error.message))
      fail_msg("round %d: status %d, '%s', for:\n%s", round, status, test_error.message, data);
  }
  assert_in_range(accepted, 2, rounds - 1);
}

/* What is unsound counts as a failure at run time. */
static tug_status unless(bool sound, tug_status status) {
  return sound ? status : TUG_FAIL(&test_error, TUG_ERROR_RUNTIME, "the result is unsound");
}

static tug_status select_in(tug_structure *structure, const char *text) {
  int32_t *ids, count;
  TUG_TRY(tug_select(text, structure, NULL, NULL, &ids, &count, &test_error));
  bool sound = count > 0 && ids[0] >= 0 && ids[count - 1] < structure->atom_count;
  for (int32_t j = 1; j < count; j++)
    sound &= ids[j - 1] < ids[j];
  free(ids);
  return unless(sound, TUG_OK);
}

static tug_status read_selection(const char *path, const char *text) {
  (void)path;
  return select_in(system_read, text);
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
  tug_structure_destroy(structure);
  return unless(sound, status);
}

static tug_status read_frames(const char *path, const char *text) {
  (void)text;
  static float xyz[3 * MOST_ATOMS];
  double cell[9];
  tug_trajectory *trajectory;
  tug_trajectory_info info;
  TUG_TRY(tug_trajectory_open(path, &trajectory, &info, &test_error));
  bool sound = info.atom_count > 0 && (!info.frame_count || info.atom_count <= MOST_ATOMS);
  tug_status status = TUG_OK;
  for (int64_t i = 0; sound && status == TUG_OK && i < info.frame_count; i++)
    status = tug_trajectory_read(trajectory, i, xyz, cell, &test_error);
  tug_trajectory_close(trajectory);
  return unless(sound, status);
}

/* As `mdtug check -s` does, which opens no output and no socket. */
static tug_status read_config(const char *path, const char *text) {
  (void)text;
  static tug_client_list clients;
  tug_config config;
  memset(&clients, 0, sizeof clients);
  tug_status status = tug_config_read(path, tug_client_types, &config, &test_error);
  if (status == TUG_OK)
    status =
        tug_client_list_add(&clients, &config, &(tug_run){.structure = system_read}, &test_error);
  if (status == TUG_OK)
    tug_config_print(&config, stderr);
  tug_client_list_destroy(&clients);
  tug_config_free(&config);
  return status;
}

static void structures(void **state) {
  (void)state;
  mutate_and_read("a.psf", PSF, strlen(PSF), read_structure);
  mutate_and_read("a.pdb", PDB, strlen(PDB), read_structure);
  mutate_and_read("a.gro", GRO, strlen(GRO), read_structure);
}

static void trajectories(void **state) {
  (void)state;
  const char *path = test_path("good.dcd");
  const float xyz[6] = {1, 2, 3, 4, 5, 6};
  const double cell[9] = {20, 0, 0, 10, 16, 0, 0, 0, 30};
  tug_dcd_writer *writer;
  assert_ok(tug_dcd_create(path, TUG_DCD_WHOLE, &(tug_trajectory_info){2, 0, 50, 10, 0.002},
                           &writer, &test_error));
  for (int i = 0; i < 3; i++)
    assert_ok(tug_dcd_write(writer, xyz, cell, &test_error));
  assert_ok(tug_dcd_finish(writer, &test_error));
  tug_dcd_destroy(writer);
  char dcd[ROOM / 2];
  mutate_and_read("a.dcd", dcd, get_file(path, dcd, sizeof dcd), read_frames);
  mutate_and_read("a.pdb", PDB, strlen(PDB), read_frames);
  mutate_and_read("a.gro", GRO, strlen(GRO), read_frames);
}

static void selections(void **state) {
  (void)state;
  mutate_and_read("selection", SELECTION, strlen(SELECTION), read_selection);
}

static void configs(void **state) {
  (void)state;
  mutate_and_read("a.yaml", CONFIG, strlen(CONFIG), read_config);
  mutate_and_read("a.yaml", CONFIG_WITH_VARIABLES, strlen(CONFIG_WITH_VARIABLES), read_config);
}

typedef struct saved_file {
  const char *name, *path;
  size_t bytes;
  char data[ROOM / 2];
} saved_file;

static saved_file bias_files[] = {
    {.name = "bias.state"}, {.name = "bias.state.work"}, {.name = "bias.dat"}};
static tug_config bias_config;

/* The first of the steps is the first of a new engine. Its energy and work must be numbers. */
static tug_status steer(tug_client *client, int64_t first, int64_t last) {
  const tug_sums *sums = &client->request.sums;
  for (int64_t step = first; step <= last; step++) {
    tug_evaluation evaluation = {
        step == first ? TUG_FIRST : TUG_NEXT,  step, step > first, step - 1, step,
        .cell = {20, 0, 0, 0, 20, 0, 0, 0, 20}};
    for (int i = 0; i < sums->center_set_count; i++)
      sums->centers[i]->centers[0][0] = 3 + 0.01 * (double)step;
    TUG_TRY(client->type->steering.compute(client, &evaluation, NULL, &test_error));
    TUG_TRY(client->type->steering.finish(client, &evaluation, &test_error));
  }
  const tug_driver *bias = client->self;
  return unless(isfinite(client->outcome.energy) && isfinite(bias->kept->work), TUG_OK);
}

static tug_status run_bias(int64_t first, int64_t last) {
  static tug_client_list clients;
  const tug_run run = {.structure = system_read};
  memset(&clients, 0, sizeof clients);
  tug_status status = tug_client_list_add(&clients, &bias_config, &run, &test_error);
  if (status == TUG_OK)
    status = tug_client_list_start(&clients, 0, &run, &test_error);
  if (status == TUG_OK)
    status = steer(clients.all[0], first, last);
  tug_client_list_destroy(&clients);
  return status;
}

/* The bias's other files are as its first run left them. */
static tug_status restart_bias(const char *path, const char *text) {
  (void)text;
  for (const saved_file *file = bias_files; file < bias_files + COUNT(bias_files); file++)
    if (strcmp(path, file->path) != 0)
      put_file(file->path, file->data, file->bytes);
  return run_bias(102, 103);
}

static void bias_states(void **state) {
  (void)state;
  static const char *const biases[] = {"harmonic, variables: d, k: 2",
                                       "force, variables: d, force: 2",
                                       "position, select: index 0 1, k: 2"};
  for (size_t b = 0; b < COUNT(biases); b++) {
    char text[1024];
    snprintf(text, sizeof text,
             VARIABLES "clients: [{type: %s, velocity: 0.1, state: bias.state, table: bias.dat}]",
             biases[b]);
    assert_ok(
        tug_config_read(test_file("bias.yaml", text), tug_client_types, &bias_config, &test_error));
    for (size_t f = 0; f < COUNT(bias_files); f++)
      unlink(bias_files[f].path = test_path(bias_files[f].name));
    assert_ok(run_bias(98, 104));
    for (saved_file *file = bias_files; file < bias_files + COUNT(bias_files); file++)
      file->bytes = get_file(file->path, file->data, sizeof file->data);
    /* No table is refused, so it is only read beside the damaged files. */
    for (const saved_file *file = bias_files; file < bias_files + 2; file++)
      mutate_and_read(file->name, file->data, file->bytes, restart_bias);
    tug_config_free(&bias_config);
  }
}

int main(int argc, char **argv) {
  test_start(argc, argv);
  const char *count = getenv("TUG_MUTATIONS"), *first = getenv("TUG_SEED");
  rounds = count ? (int)strtol(count, NULL, 10) : 3000;
  seed = first ? strtoull(first, NULL, 10) : 1;
  quiet = fopen("/dev/null", "we");
  if (!quiet || tug_structure_read(test_file("system.pdb", PDB), &system_read, NULL) != TUG_OK)
    return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(structures), cmocka_unit_test(trajectories),
                                     cmocka_unit_test(selections), cmocka_unit_test(configs),
                                     cmocka_unit_test(bias_states)};
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  tug_structure_destroy(system_read);
  return failed;
}

/* Damaged selections, configs and states. */
#include "hook/molecule/formats/formats.h"
#include "hook/sidecar/biases/driver/driver.h"
#include "hook/sidecar/master/client_list.h"
#include "tests/readers/mutation.h"

#include <unistd.h>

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

static tug_structure *system_read;

static tug_status read_selection(const char *path, const char *text) {
  (void)path;
  return select_in(system_read, text);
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
  start_mutating();
  if (tug_structure_read(test_file("system.pdb", SAMPLE_PDB), &system_read, NULL) != TUG_OK)
    return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(selections), cmocka_unit_test(configs),
                                     cmocka_unit_test(bias_states)};
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  tug_structure_destroy(system_read);
  return failed;
}

/* The hook's checks on its caller and its peer, and the layouts that the protocol version pins. */
#include "ipc/link.h"
#include "ipc/topology.h"
#include "tests/system/pull.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

static void *open_socket(void *context, int type) {
  char endpoint[200];
  const int patience_ms = 30000, linger_ms = 1000;
  snprintf(endpoint, sizeof endpoint, "ipc://%s", test_path("run/toy/socket"));
  void *socket = zmq_socket(context, type);
  zmq_setsockopt(socket, ZMQ_RCVTIMEO, &patience_ms, sizeof patience_ms);
  zmq_setsockopt(socket, ZMQ_LINGER, &linger_ms, sizeof linger_ms);
  assert_int_equal((type == ZMQ_ROUTER ? zmq_bind : zmq_connect)(socket, endpoint), 0);
  return socket;
}

static void the_hook_refuses_other_versions_and_rubbish(void **state) {
  (void)state;
  engine = (toy){.count = 30};
  toy_start(&engine);
  void *context = zmq_ctx_new(), *socket = open_socket(context, ZMQ_DEALER);
  const struct {
    tug_header header;
    size_t bytes;
    const char *reason;
  } cases[] = {{{TUG_MAGIC, 2, TUG_HELLO, 0}, 16, "protocol version 1, not 2"},
               {{0, 1, TUG_HELLO, 0}, 16, "malformed"},
               {{TUG_MAGIC, 1, TUG_HELLO, 0}, 7, "malformed"},
               {{TUG_MAGIC, 1, TUG_ATTACH, 0}, 16, "malformed"},
               {{TUG_MAGIC, 1, TUG_HELLO, 0}, 16, "must hold the lock"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    static tug_message answer;
    zmq_send(socket, &cases[i].header, cases[i].bytes, 0);
    assert_true(zmq_recv(socket, &answer, sizeof answer, 0) > 0);
    assert_int_equal(answer.header.type, TUG_REFUSAL);
    assert_says(answer.body.refusal.reason, cases[i].reason);
    assert_ok(toy_evaluate(&engine, (int64_t)i, 0));
    assert_unbiased();
  }
  zmq_close(socket);
  zmq_ctx_term(context);
}

static void the_sidecar_names_a_version_mismatch(void **state) {
  (void)state;
  mkdir(test_path("run"), 0700);
  mkdir(test_path("run/toy"), 0700);
  int lock = open(test_path("run/toy/lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  assert_int_equal(fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}), 0);
  void *context = zmq_ctx_new(), *socket = open_socket(context, ZMQ_ROUTER);
  sidecar asking = sidecar_spawn(PULL "}");
  char identity[255];
  tug_header header;
  int size = zmq_recv(socket, identity, sizeof identity, 0);
  assert_int_equal(zmq_recv(socket, &header, sizeof header, 0), sizeof header);
  header.version = 7;
  zmq_send(socket, identity, (size_t)size, ZMQ_SNDMORE);
  zmq_send(socket, &header, sizeof header, 0);
  assert_int_equal(sidecar_end(&asking, 0), 1);
  assert_says(read_text(asking.err), "speaks protocol version 7, and this mdtug 1");
  zmq_close(socket);
  zmq_ctx_term(context);
  close(lock);

  /* That has left the files of a crashed run, which the next one clears. */
  test_file("run/toy/block-99", "stale");
  engine = (toy){.count = 3};
  toy_start(&engine);
  toy_stop(&engine);
  assert_int_equal(access(test_path("run/toy"), F_OK), -1);
}

static void an_unknown_name_lists_the_running_ones(void **state) {
  (void)state;
  tug_hook_options options = {.size = sizeof options, .name = "other", .atom_count = 1};
  assert_ok(tug_hook_create(&options, &engine.hook, &test_error));
  sidecar asking = sidecar_spawn(PULL "}");
  assert_int_equal(sidecar_end(&asking, 0), 1);
  assert_says(read_text(asking.err), "no simulation is named 'toy'");
  assert_says(read_text(asking.err), ": other)");
  assert_int_equal(count_of(read_text(asking.err), "\n"), 1);
}

static void bad_options_are_refused(void **state) {
  (void)state;
  engine = (toy){.count = 3};
  toy_start(&engine);
  const int32_t bond[] = {0, 3};
  const tug_topology topology = {.size = sizeof topology, .bonds = bond, .bond_count = 1};
  const size_t size = sizeof(tug_hook_options);
  const struct {
    tug_hook_options options;
    const char *words;
  } cases[] = {
      {{.name = "a", .atom_count = 3}, "size is 0"},
      {{.size = size, .name = "toy", .atom_count = 3}, "already running"},
      {{.size = size, .name = "../a", .atom_count = 3}, "cannot name"},
      {{.size = size, .atom_count = 3}, "cannot name"},
      {{.size = size, .name = "a"}, "atom_count is 0"},
      {{.size = size, .name = "a", .atom_count = 3, .domain_count = 17}, "domain_count"},
      {{.size = size, .name = "a", .atom_count = 3, .length_unit = -1}, "unit"},
      {{.size = size, .name = "a", .atom_count = 3, .topology = &topology}, "names atom 3"}};
  tug_hook *hook;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(tug_hook_create(&cases[i].options, &hook, &test_error), TUG_ERROR_INPUT,
                 cases[i].words);
  assert_int_equal(access(test_path("run/toy/socket"), F_OK), 0);
  chmod(test_path("run"), 0755);
  assert_fails(tug_hook_create(&cases[1].options, &hook, &test_error), TUG_ERROR_RUNTIME,
               "mode 0700");
  chmod(test_path("run"), 0700);
}

static void bad_calls_are_refused_and_the_hook_goes_on(void **state) {
  (void)state;
  engine = (toy){.count = 3};
  toy_start(&engine);
  tug_hook *hook = engine.hook;
  tug_domain domain = engine.domains[0].arrays;
  domain.positions.type = TUG_I32;
  assert_fails(tug_hook_set_domain(hook, 0, &domain, &test_error), TUG_ERROR_INPUT,
               "positions: type");
  domain = engine.domains[0].arrays;
  domain.images.axis[2] = NULL;
  assert_fails(tug_hook_set_domain(hook, 0, &domain, &test_error), TUG_ERROR_INPUT,
               "images: axis[2]");
  assert_fails(tug_hook_set_domain(hook, 1, &domain, &test_error), TUG_ERROR_INPUT, "no domain 1");
  assert_fails(tug_hook_reorder(hook, 0, 4, &test_error), TUG_ERROR_INPUT, "room for 3");
  assert_fails(tug_hook_collect(hook, NULL, &test_error), TUG_ERROR_INPUT, "needs a post");
  tug_step step = {.size = sizeof step};
  assert_ok(tug_hook_post(hook, &step, &test_error));
  assert_fails(tug_hook_post(hook, &step, &test_error), TUG_ERROR_INPUT,
               "between a post and its collect");
  assert_ok(toy_evaluate(&engine, 1, 0));
  if (test_space == TUG_HOST)
    return;
  domain = engine.domains[0].arrays;
  domain.capacity = 1 << 24;
  assert_fails(tug_hook_set_domain(hook, 0, &domain, &test_error), TUG_ERROR_INPUT, "past the end");
  domain.positions.axis[0] = engine.masses;
  assert_fails(tug_hook_set_domain(hook, 0, &domain, &test_error), TUG_ERROR_INPUT,
               "not GPU memory");
}

static void waiting_for_a_sidecar_has_an_end(void **state) {
  (void)state;
  engine = (toy){.count = 3, .wait_s = 0.05};
  toy_start(&engine);
  assert_fails(toy_evaluate(&engine, 0, 0), TUG_ERROR_LOST, "no sidecar attached within 0.05 s");
}

/* Engines carry their hook for years. If this fails, old ones can no longer be attached to. */
static void version_1_keeps_its_layout(void **state) {
  (void)state;
  const size_t layout[][2] = {{sizeof(tug_header), 16},
                              {sizeof(tug_refusal), 512},
                              {sizeof(tug_handle), 88},
                              {offsetof(tug_plan, frame_spans), 128},
                              {offsetof(tug_description, plan.frame_spans), 344},
                              {sizeof(tug_acceptance), 24},
                              {sizeof(tug_summary), 24},
                              {sizeof(tug_frame_slot), 208},
                              {offsetof(tug_link_header, busy), 128},

                              {sizeof(tug_layout), 37528},
                              {sizeof(tug_notice), 16},
                              {sizeof(tug_event), 128},
                              {sizeof(tug_reply), 120},
                              {sizeof(tug_topology_atom), 120},
                              {offsetof(tug_link_header, started), 256},
                              {offsetof(tug_link_header, ready), 768},
                              {offsetof(tug_link_header, slots), 2816},
                              {offsetof(tug_link_header, frames), 27392},
                              {sizeof(tug_link_header), 78592}};
  assert_int_equal(TUG_PROTOCOL_VERSION, 1);
  for (size_t i = 0; i < sizeof layout / sizeof *layout; i++)
    assert_int_equal(layout[i][0], layout[i][1]);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {ONCE(the_hook_refuses_other_versions_and_rubbish),
                                     ONCE(the_sidecar_names_a_version_mismatch),
                                     ONCE(an_unknown_name_lists_the_running_ones),
                                     ONCE(bad_options_are_refused),
                                     ONCE(bad_calls_are_refused_and_the_hook_goes_on),
                                     ONCE(waiting_for_a_sidecar_has_an_end),
                                     ONCE(version_1_keeps_its_layout)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

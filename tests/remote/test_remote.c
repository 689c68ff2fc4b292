/* A remote program on a live run. It is a thread of this test, and knows only docs/remote.md. */
#include "tests/system/pull.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

enum { ATOMS = 5, VALUES = 3 * ATOMS, FRAMES = 5, ROOM = 512 };
enum { HELLO = 1, GREETING, READY, REQUEST, REPLY, ERROR, GOODBYE };
typedef enum fault { NONE, NOT_FINITE, LATE } fault;

static const int32_t IDS[ATOMS] = {20, 21, 22, 4, 21};
#define REMOTE "- {type: remote, select: [index 20 to 22, index 4 21], wait: 60"

typedef union frame {
  char bytes[ROOM];
  int32_t ints[ROOM / 4];
  int64_t longs[ROOM / 8];
  double doubles[ROOM / 8];
} frame;

typedef struct message {
  frame frames[FRAMES];
  int sizes[FRAMES];
} message;

/* The thread writes a message here before it answers, and so before the engine goes on. */
static struct {
  pthread_t thread;
  bool gives_virial;
  fault fault; /* at step 2 */
  message greeting, request, last;
} program;

static frame head(char type) {
  return (frame){.bytes = {'T', 'U', 'G', 'R', 1, 0, type, 0}};
}

static double force_of(double x, int value) {
  return sin(x) + value;
}

static void answer(void *socket, const message *request) {
  int64_t step = request->frames[0].longs[2];
  frame first = head(REPLY);
  memcpy(&first.bytes[8], &request->frames[0].bytes[8], 16);
  first.doubles[3] = 10 + (double)step;
  double forces[VALUES], virial[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  for (int i = 0; i < VALUES; i++)
    forces[i] = force_of(request->frames[1].doubles[i], i);
  if (step == 2 && program.fault == NOT_FINITE)
    forces[10] = NAN;
  zmq_send(socket, &first, 32, ZMQ_SNDMORE);
  zmq_send(socket, forces, sizeof forces, ZMQ_SNDMORE);
  zmq_send(socket, virial, program.gives_virial ? sizeof virial : 0, 0);
}

static void *serve(void *endpoint) {
  void *context = zmq_ctx_new(), *socket = zmq_socket(context, ZMQ_DEALER);
  zmq_setsockopt(socket, ZMQ_RCVTIMEO, &(int){60000}, sizeof(int));
  zmq_setsockopt(socket, ZMQ_LINGER, &(int){0}, sizeof(int));
  zmq_connect(socket, endpoint);
  frame hello = head(HELLO), ready = head(READY);
  zmq_send(socket, &hello, 8, 0);
  message *got = &program.last;
  for (char type = 0; type != ERROR && type != GOODBYE;) {
    *got = (message){0};
    for (int i = 0, more = 1; more && i < FRAMES; i++) {
      got->sizes[i] = zmq_recv(socket, &got->frames[i], ROOM - 1, 0);
      zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }
    type = got->frames[0].bytes[6];
    if (got->sizes[0] < 0)
      break;
    if (type == GREETING || type == REQUEST)
      *(type == GREETING ? &program.greeting : &program.request) = *got;
    if (type == GREETING)
      zmq_send(socket, &ready, 8, 0);
    if (type == REQUEST && !(program.fault == LATE && got->frames[0].longs[2] == 2))
      answer(socket, got);
    if (type == ERROR && program.fault == LATE)
      answer(socket, &program.request);
  }
  zmq_close(socket);
  zmq_ctx_term(context);
  return NULL;
}

static void start_program(bool gives_virial, fault wanted) {
  static char endpoint[200];
  snprintf(endpoint, sizeof endpoint, "ipc://%s/toy@remote", test_path("run"));
  memset(&program, 0, sizeof program);
  program.gives_virial = gives_virial;
  program.fault = wanted;
  assert_int_equal(pthread_create(&program.thread, NULL, serve, endpoint), 0);
}

static void start_engine(void) {
  engine = (toy){.count = 30, .domain_count = 2, .wait_s = 60};
  toy_start(&engine);
}

/* Gives the program's last message's type. */
static int finish(sidecar *serving, int status) {
  toy_stop(&engine);
  assert_int_equal(sidecar_end(serving, 0), status);
  pthread_join(program.thread, NULL);
  return program.last.frames[0].bytes[6];
}

static void check_bias(double impulse) {
  double forces[30][3] = {{0}}, virial[9] = {0}, x[3];
  for (int j = 0; j < ATOMS; j++) {
    toy_unwrapped(&engine, IDS[j], x);
    for (int a = 0; a < 3; a++) {
      double force = impulse * force_of(x[a], 3 * j + a);
      forces[IDS[j]][a] += force;
      for (int b = 0; b < 3; b++)
        virial[3 * a + b] += force * x[b];
    }
  }
  for (int i = 0; i < 3 * 30; i++)
    assert_close(engine.atoms[i / 3].bias[i % 3], forces[i / 3][i % 3], 1e-10);
  for (int i = 0; i < 9; i++)
    assert_close(engine.result.virial[i], program.gives_virial ? impulse * (i + 1) : virial[i],
                 1e-8);
}

static void check_greeting(void) {
  const message *got = &program.greeting;
  const int sizes[FRAMES] = {64, 8, 4 * ATOMS, 8 * ATOMS, 8 * ATOMS};
  assert_memory_equal(got->sizes, sizes, sizeof sizes);
  assert_memory_equal(got->frames[0].bytes, "TUGR\1\0\2\0\5\0\0\0\36\0\0\0\1\0\0\0\0\0\0\0", 24);
  const double numbers[] = {30, 0.1, 4.184, 1, 1};
  for (int i = 0; i < 5; i++)
    assert_close(got->frames[0].doubles[3 + i], numbers[i], 0);
  assert_true(got->frames[1].ints[0] == 3 && got->frames[1].ints[1] == 2);
  for (int j = 0; j < ATOMS; j++) {
    assert_int_equal(got->frames[2].ints[j], IDS[j]);
    assert_close(got->frames[3].doubles[j], engine.masses[IDS[j]], 1e-12);
    assert_close(got->frames[4].doubles[j], engine.charges[IDS[j]], 1e-12);
  }
}

static void check_request(int64_t evaluation, int64_t step, bool is_new) {
  const frame *frames = program.request.frames;
  assert_int_equal(program.request.sizes[0], 128);
  assert_int_equal(frames[0].longs[1], evaluation);
  assert_int_equal(frames[0].longs[2], step);
  assert_int_equal(frames[0].longs[3], is_new);
  assert_close(frames[0].doubles[5], 0.002 * (double)step, 1e-12);
  assert_close(frames[0].doubles[6], 0.002, 1e-15);
  for (int i = 0; i < 9; i++)
    assert_close(frames[0].doubles[7 + i], engine.cell[i], 1e-12);
  for (int i = 0; i < VALUES; i++) {
    assert_close(frames[2].doubles[i], engine.atoms[IDS[i / 3]].v[i % 3], 1e-12);
    assert_close(frames[3].ints[i], engine.atoms[IDS[i / 3]].images[i % 3], 0);
  }
}

static void every_field_arrives_and_the_reply_is_applied(void **state) {
  start_engine();
  start_program(strstr(PAIR(state), "zmq"), NONE);
  sidecar serving = sidecar_spawn(
      "%sclients:\n" REMOTE ", velocities: yes, images: yes, total_forces: yes}", PAIR(state));
  double totals[VALUES] = {0};
  for (int64_t step = 7; step < 12; step++) {
    toy_move(&engine);
    assert_ok(toy_evaluate(&engine, step, 0));
    check_bias(1);
    check_request(step - 6, step, true);
    assert_close(engine.result.energy, 10 + (double)step, 1e-12);
    assert_int_equal(program.request.sizes[4], step == 7 ? 0 : sizeof totals);
    assert_int_equal(program.request.frames[0].longs[4], step == 7 ? 0 : step - 1);
    for (int i = 0; i < VALUES; i++) {
      const toy_atom *atom = &engine.atoms[IDS[i / 3]];
      assert_close(program.request.frames[4].doubles[i], totals[i], 1e-8);
      totals[i] = atom->own[i % 3] + atom->bias[i % 3];
    }
    toy_shuffle(&engine);
  }
  assert_ok(toy_evaluate(&engine, 11, TUG_STEP_TRIAL));
  check_request(6, 11, false);
  check_greeting();
  assert_int_equal(finish(&serving, 0), GOODBYE);
}

static void a_stride_gives_impulses(void **state) {
  (void)state;
  start_engine();
  start_program(true, NONE);
  sidecar serving = sidecar_spawn("clients:\n" REMOTE ", stride: 3}");
  for (int64_t step = 0; step < 8; step++) {
    toy_move(&engine);
    assert_ok(toy_evaluate(&engine, step, 0));
    check_bias(step % 3 ? 0 : 3);
    assert_int_equal(program.request.frames[0].longs[1], 1 + step / 3);
  }
  assert_int_equal(program.greeting.frames[0].longs[2], 3);
  assert_int_equal(finish(&serving, 0), GOODBYE);
}

/* The pull beside it goes too: a reply is whole or absent. */
static void a_fault_leaves_no_force(void **state) {
  static const char *const words[] = {[NOT_FINITE] = "step 2: the force on atom 4 is not finite",
                                      [LATE] = "step 2: the program missed its deadline of 3 s"};
  fault wanted = strstr(PAIR(state), "zmq") ? NOT_FINITE : LATE;
  start_engine();
  start_program(false, wanted);
  sidecar serving = sidecar_spawn(
      "%son_loss: continue\n" PULL ", output: /dev/null}\n" REMOTE ", deadline: 3}", PAIR(state));
  for (int64_t step = 0; step < 5; step++) {
    assert_ok(toy_evaluate(&engine, step, 0));
    assert_int_equal(engine.result.applied, step < 2);
    if (step >= 2)
      assert_unbiased();
  }
  assert_hook_says("there is no bias from step 2 on");
  assert_int_equal(finish(&serving, 1), ERROR);
  assert_says(read_text(serving.err), words[wanted]);
  assert_says(program.last.frames[1].bytes, words[wanted]);
}

static void a_new_program_answers_the_held_step(void **state) {
  (void)state;
  start_engine();
  start_program(false, NOT_FINITE);
  sidecar serving = sidecar_spawn("clients:\n" REMOTE "}");
  assert_ok(toy_evaluate(&engine, 1, 0));
  tug_step step = {.size = sizeof step, .step = 2};
  assert_ok(tug_hook_post(engine.hook, &step, &test_error));
  assert_int_equal(sidecar_end(&serving, 0), 1);
  pthread_join(program.thread, NULL);
  start_program(false, NONE);
  serving = sidecar_spawn("clients:\n" REMOTE "}");
  tug_bias bias = {.size = sizeof bias};
  assert_ok(tug_hook_collect(engine.hook, &bias, &test_error));
  assert_ok(toy_evaluate(&engine, 3, 0));
  check_bias(1);
  assert_int_equal(program.request.frames[0].longs[1], 2);
  assert_int_equal(finish(&serving, 0), GOODBYE);
}

static void a_step_is_new_once_across_a_change_of_clients(void **state) {
  (void)state;
  char order[256];
  start_engine();
  start_program(false, NONE);
  sidecar serving = sidecar_spawn("clients:\n" REMOTE "}");
  snprintf(order, sizeof order, "add toy %s",
           test_file("more.yaml", "clients: [{type: stream, xyz: a.xyz}]"));
  assert_ok(toy_evaluate(&engine, 1, 0));
  assert_int_equal(program.request.frames[0].longs[3], true);
  sidecar_order(order, 0);
  for (int64_t step = 1; step <= 2; step++) {
    assert_ok(toy_evaluate(&engine, step, 0));
    assert_int_equal(program.request.frames[0].longs[1], step + 1);
    assert_int_equal(program.request.frames[0].longs[3], step == 2);
  }
  assert_int_equal(finish(&serving, 0), GOODBYE);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {
      EACH_PAIR(every_field_arrives_and_the_reply_is_applied), ONCE(a_stride_gives_impulses),
      EACH_PAIR(a_fault_leaves_no_force), ONCE(a_new_program_answers_the_held_step),
      ONCE(a_step_is_new_once_across_a_change_of_clients)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

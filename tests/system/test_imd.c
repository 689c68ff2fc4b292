/* IMD, byte by byte, against an engine whose every value is known. */
#include "hook/base/clock.h"
#include "tests/system/harness.h"

#include <arpa/inet.h>
#include <math.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATOMS = 30, STREAMED = 10 }; /* "name B": place j is atom 3 j + 1 */
enum {
  COORDINATES = 2,
  GO = 3,
  KILL = 5,
  PUSH = 6,
  SESSION = 10,
  TIME = 12,
  BOX,
  VELOCITIES,
  FORCES
};
static const double PATIENCE_S = 60;

static sidecar stream;
static int64_t step;
static int port;

static void await_words(const char *words, int count) {
  double since = tug_now();
  while (count_of(read_text(stream.err), words) < count && tug_now() - since < PATIENCE_S)
    tug_sleep(0.002);
  assert_says(read_text(stream.err), words);
  assert_int_equal(count_of(read_text(stream.err), words), count);
}

static void advance(void) {
  toy_move(&engine);
  toy_shuffle(&engine);
  assert_ok(toy_evaluate(&engine, ++step, 0));
}

static void attach(const char *settings, const char *imd) {
  stream = sidecar_spawn("%sclients:\n- {type: stream, select: name B, every: 1, psf: b.psf,\n"
                         "   pdb: b.pdb, imd: {port: 0, %s}}",
                         settings, imd);
  advance();
  await_words("127.0.0.1:", 1);
  port = (int)strtol(strstr(read_text(stream.err), "127.0.0.1:") + 10, NULL, 10);
}

static void start(const char *settings, const char *imd) {
  engine = (toy){.count = ATOMS, .domain_count = 2, .layout = TOY_OPENMM, .wait_s = PATIENCE_S};
  toy_start(&engine);
  step = 0;
  attach(settings, imd);
}

static void put(int viewer, const void *data, size_t bytes) {
  assert_int_equal(send(viewer, data, bytes, MSG_NOSIGNAL), bytes);
}

static void put_header(int viewer, uint32_t type, int32_t value) {
  put(viewer, (uint32_t[]){htonl(type), htonl((uint32_t)value)}, 8);
}

static void get(int viewer, void *data, size_t bytes) {
  assert_int_equal(recv(viewer, data, bytes, MSG_WAITALL), bytes);
}

static void get_message(int viewer, uint32_t type, uint32_t value, void *body, size_t bytes) {
  uint32_t header[2];
  get(viewer, header, sizeof header);
  assert_int_equal(ntohl(header[0]), type);
  assert_int_equal(ntohl(header[1]), value);
  get(viewer, body, bytes);
}

static int knock(void) {
  int viewer = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (viewer < 0)
    abort();
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct timeval patience = {.tv_sec = (time_t)PATIENCE_S};
  setsockopt(viewer, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(viewer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  assert_int_equal(connect(viewer, (struct sockaddr *)&address, sizeof address), 0);
  return viewer;
}

/* Returns a socket that has had the greeting, and has not said go. */
static int dial(uint32_t version) {
  int viewer = knock();
  uint32_t handshake[2];
  uint8_t flags[7];
  get(viewer, handshake, sizeof handshake);
  assert_memory_equal(handshake, ((uint32_t[]){htonl(4), version}), 8);
  if (version == 3) {
    get_message(viewer, SESSION, 7, flags, 7);
    assert_memory_equal(flags, ((uint8_t[]){1, 0, 1, 1, 0, 1, 1}), 7);
  }
  return viewer;
}

static int join(uint32_t version) {
  int viewer = dial(version);
  put_header(viewer, GO, 0);
  return viewer;
}

static void push(int viewer, int32_t place, float x, float y, float z) {
  put_header(viewer, PUSH, 1);
  put(viewer, &place, sizeof place);
  put(viewer, (float[]){x, y, z}, 12);
}

static bool has_bias(const double expected[ATOMS][3]) {
  bool close = true;
  for (int id = 0; id < ATOMS; id++)
    for (int c = 0; c < 3; c++)
      close &= fabs(engine.atoms[id].bias[c] - expected[id][c]) < 1e-5;
  return close;
}

/* Steps until all atoms have just this bias, and checks that it lasts. */
static void await_bias(const double expected[ATOMS][3]) {
  double since = tug_now();
  for (advance(); !has_bias(expected); advance())
    assert_true(tug_now() - since < PATIENCE_S);
  assert_ok(toy_evaluate(&engine, step, 0));
  for (int i = 0; i < 5; i++, advance())
    assert_true(has_bias(expected));
}
#define AWAIT_BIAS(...) await_bias((const double[ATOMS][3]){__VA_ARGS__})

/* Reads a version 3 frame, and returns its step. */
static int64_t get_frame(int viewer, float box[9], float vectors[3][STREAMED][3]) {
  struct {
    double dt, time;
    int64_t step;
  } clock;
  get_message(viewer, TIME, 1, &clock, sizeof clock);
  get_message(viewer, BOX, 1, box, 36);
  for (int i = 0; i < 3; i++)
    get_message(viewer, (uint32_t[]){COORDINATES, VELOCITIES, FORCES}[i], STREAMED, vectors[i],
                sizeof vectors[i]);
  assert_close(clock.dt, 0.002, 1e-12);
  assert_close(clock.time, 0.002 * (double)clock.step, 1e-12);
  return clock.step;
}

static void a_frame_holds_the_engines_values(void **state) {
  float box[9] = {0}, vectors[3][STREAMED][3] = {0};
  start(PAIR(state), "forces: true");
  int viewer = join(3);
  push(viewer, 2, 0, 8.368F, 0);
  AWAIT_BIAS([7] = {0, 2, 0});
  /* Frames may be dropped, so step until the newest one comes. */
  int64_t seen = 0;
  for (double since = tug_now(); seen != step;) {
    assert_true(tug_now() - since < PATIENCE_S);
    advance();
    while (seen != step && poll(&(struct pollfd){viewer, POLLIN, 0}, 1, 500) == 1)
      seen = get_frame(viewer, box, vectors);
  }
  for (int i = 0; i < 9; i++)
    assert_close(box[i], engine.cell[i], 1e-5);
  for (int j = 0; j < STREAMED; j++) {
    const toy_atom *atom = &engine.atoms[3 * j + 1];
    double x[3];
    toy_unwrapped(&engine, 3 * j + 1, x);
    for (int c = 0; c < 3; c++) {
      assert_close(vectors[0][j][c], x[c], 1e-4);
      assert_close(vectors[1][j][c], atom->v[c], 1e-4);
      assert_close(vectors[2][j][c], 4.184 * (atom->own[c] + atom->bias[c]), 1e-4);
    }
  }
  close(viewer);
}

static void check_forces(uint32_t version, float unit) {
  int first = join(version), second = join(version);
  push(first, 2, unit, 0, -2 * unit);
  AWAIT_BIAS([7] = {1, 0, -2});
  push(first, 0, 0, 3 * unit, 0);
  push(second, 2, unit, unit, 0);
  AWAIT_BIAS([1] = {0, 3, 0}, [7] = {2, 1, -2});
  push(first, 2, 0, 0, 0);
  push(second, 9, 3e30F, 0, 4e30F);
  AWAIT_BIAS([1] = {0, 3, 0}, [7] = {1, 1, 0}, [28] = {6, 0, 8});
  close(second);
  AWAIT_BIAS([1] = {0, 3, 0});
  put_header(first, 0, 0);
  AWAIT_BIAS({0});
  close(first);
}

static void version_2_pushes_in_kcal(void **state) {
  start(PAIR(state), "version: 2, forces: true, max_force: 10");
  check_forces(2, 1);
}

static void version_3_pushes_in_kilojoules(void **state) {
  (void)state;
  start("", "forces: true, max_force: 10");
  check_forces(3, 4.184F);
}

/* A header and two forces are 40 bytes. With the first four sent, 36 are left. */
static void a_message_counts_only_when_whole(void **state) {
  (void)state;
  start("", "version: 2, forces: true");
  const struct {
    uint32_t header[2];
    int32_t places[2];
    float forces[6];
  } message = {{htonl(PUSH), htonl(2)}, {4, 1}, {1, 2, 3, 4, 5, 6}};
  const char *bytes = (const char *)&message;
  int cut = join(2), slow = join(2);
  put(cut, bytes, 4 + 21);
  shutdown(cut, SHUT_WR);
  await_words("vanished in the middle of a message", 1);
  for (size_t i = 0, at = 0; i < 4; i++) {
    AWAIT_BIAS({0});
    size_t size = (size_t[]){4, 1, 20, 15}[i];
    put(slow, bytes + at, size);
    at += size;
  }
  AWAIT_BIAS([13] = {1, 2, 3}, [4] = {4, 5, 6});
  close(cut);
  close(slow);
}

static void bad_viewers_are_dropped_and_the_run_goes_on(void **state) {
  (void)state;
  start("", "version: 2, forces: true, timeout: 2");
  int good = join(2);
  push(good, 0, 1, 0, 0);
  const char *const reasons[] = {"no request of IMD version 2",
                                 "claimed 2000000000 forces",
                                 "claimed -1 forces",
                                 "pushed atom 10,",
                                 "pushed atom -1,",
                                 "is not finite",
                                 "unfinished for 2 s",
                                 "no 'go' within 2 s"};
  for (int i = 0; i < 8; i++) {
    int bad = i == 7 ? dial(2) : join(2);
    if (i < 7) {
      push(bad, 5, 0, 0, 1);
      AWAIT_BIAS([1] = {1, 0, 0}, [16] = {0, 0, 1});
    }
    if (i == 0)
      put(bad, "GET / HTTP/1.1\r\n\r\n", 18);
    else if (i < 3 || i == 6)
      put_header(bad, PUSH, i == 1 ? 2000000000 : i == 2 ? -1 : 3);
    else if (i < 6)
      push(bad, i == 3 ? STREAMED : i == 4 ? -1 : 3, i == 5 ? NAN : 1, 0, 0);
    for (double since = tug_now(); !strstr(read_text(stream.err), reasons[i]); tug_sleep(0.002)) {
      assert_true(tug_now() - since < PATIENCE_S);
      recv(good, (char[1 << 16]){0}, 1 << 16, MSG_DONTWAIT);
    }
    AWAIT_BIAS([1] = {1, 0, 0});
    close(bad);
  }
  close(good);
  assert_int_equal(sidecar_end(&stream, SIGINT), 0);
}

static void forces_and_kill_are_off_until_allowed(void **state) {
  (void)state;
  start("", "version: 3");
  int viewer = join(3);
  push(viewer, 0, 1, 1, 1);
  put_header(viewer, KILL, 0);
  await_words("without 'forces: true'", 1);
  await_words("without 'kill: true'", 1);
  AWAIT_BIAS({0});
  close(viewer);
}

static void a_ninth_viewer_is_turned_away(void **state) {
  (void)state;
  start("", "version: 2");
  int viewers[8];
  for (int i = 0; i < 8; i++)
    viewers[i] = join(2);
  int ninth = knock();
  assert_int_equal(recv(ninth, &(char){0}, 1, 0), 0);
  await_words("at most 8", 1);
  close(ninth);
  for (int i = 0; i < 8; i++)
    close(viewers[i]);
}

static void forces_end_with_a_killed_sidecar(void **state) {
  start(PAIR(state), "version: 2, forces: true");
  int viewer = join(2);
  push(viewer, 3, 1, 2, 3);
  AWAIT_BIAS([10] = {1, 2, 3});
  sidecar_end(&stream, SIGKILL);
  close(viewer);
  attach(PAIR(state), "version: 2, forces: true");
  assert_true(has_bias((const double[ATOMS][3]){{0}}));
  assert_says(read_text(stream.err), "taking over");
  viewer = join(2);
  push(viewer, 4, 3, 2, 1);
  AWAIT_BIAS([13] = {3, 2, 1});
  close(viewer);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {ONE_PAIR(a_frame_holds_the_engines_values, "in-place", 1),
                                     ONE_PAIR(a_frame_holds_the_engines_values, "mailbox", 3),
                                     EACH_PAIR(version_2_pushes_in_kcal),
                                     ONCE(version_3_pushes_in_kilojoules),
                                     ONCE(a_message_counts_only_when_whole),
                                     ONCE(bad_viewers_are_dropped_and_the_run_goes_on),
                                     ONCE(forces_and_kill_are_off_until_allowed),
                                     ONCE(a_ninth_viewer_is_turned_away),
                                     ONE_PAIR(forces_end_with_a_killed_sidecar, "in-place", 0),
                                     ONE_PAIR(forces_end_with_a_killed_sidecar, "mailbox", 3)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

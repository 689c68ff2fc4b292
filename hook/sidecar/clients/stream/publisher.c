#include "hook/sidecar/clients/stream/publisher.h"

#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/base/thread.h"
#include "hook/sidecar/clients/address.h"
#include "hook/sidecar/clients/stream/imd/wire.h"
#include "ipc/channel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <zmq.h>

enum { FORMAT_VERSION = 1, STEP_RING = 8192, QUEUE_BYTES = 1 << 28 };
enum { HAS_VELOCITIES = 1, HAS_FORCES = 2, HAS_ENERGIES = 4 };
static const double BATCH_S = 0.01, RETRY_S = 0.001;
enum { LAST_FRAMES_MS = 600000 }; /* for a subscriber that may lose none */

typedef struct header {
  char topic[8];
  uint32_t version, record_bytes;
  uint64_t sequence;
  uint32_t count, fields;
} header;

typedef struct frame_record {
  int64_t step;
  double time, dt, cell[9], energies[9];
} frame_record;

typedef struct step_record {
  int64_t step;
  double time, energy, net_force[3];
} step_record;

_Static_assert(sizeof(header) == 32 && sizeof(frame_record) == 168 && sizeof(step_record) == 48,
               "this is version 1 of the format");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

struct tug_publisher {
  int32_t atom_count;
  int port;
  const char *label;
  tug_run_control *run_control; /* NULL without `wait` */
  int subscriptions;            /* that take frames, with `wait` */
  bool ever_waited;
  void *context, *socket;
  pthread_mutex_t lock; /* for the socket */
  _Atomic uint64_t frames;

  /* The steering thread leaves steps here, and a thread of our own sends them in batches. */
  pthread_t thread;
  _Atomic bool running;
  _Atomic uint64_t noted, taken;
  uint64_t batches;
  step_record steps[STEP_RING];
};

/* Returns where the body goes, or NULL if there is no memory. */
static char *begin_message(zmq_msg_t *message, const header *head, size_t body_bytes) {
  if (zmq_msg_init_size(message, sizeof *head + body_bytes) != 0)
    return NULL;
  return mempcpy(zmq_msg_data(message), head, sizeof *head);
}

/* With `wait`, the socket tells of each topic's first subscription, and of the end of its last. */
static void count_subscriptions(tug_publisher *publisher) {
  char news[1 + sizeof((header *)0)->topic];
  for (int size; (size = zmq_recv(publisher->socket, news, sizeof news, ZMQ_DONTWAIT)) >= 0;)
    if (size > 0 && size <= (int)sizeof news && (news[0] == 0 || news[0] == 1) &&
        memcmp(news + 1, (char[8]){"frame"}, (size_t)size - 1) == 0)
      publisher->subscriptions += news[0] ? 1 : -1;
}

static bool offer(tug_publisher *publisher, zmq_msg_t *message, bool needs_subscriber) {
  pthread_mutex_lock(&publisher->lock);
  if (needs_subscriber)
    count_subscriptions(publisher);
  int sent = -1;
  while ((!needs_subscriber || publisher->subscriptions > 0) &&
         (sent = zmq_msg_send(message, publisher->socket, ZMQ_DONTWAIT)) < 0 && errno == EINTR)
    continue;
  pthread_mutex_unlock(&publisher->lock);
  return sent >= 0;
}

/* A wait takes a hold, or the engine would take the sidecar for hung. */
static void send_message(tug_publisher *publisher, zmq_msg_t *message, bool lossless) {
  if (!offer(publisher, message, lossless) && lossless) {
    if (!publisher->ever_waited)
      tug_note("%s holds the run while it has no subscriber, or one that is behind",
               publisher->label);
    publisher->ever_waited = true;
    tug_run_control_hold(publisher->run_control);
    while (!tug_run_control_is_leaving(publisher->run_control) && !offer(publisher, message, true))
      tug_sleep(RETRY_S);
    tug_run_control_release(publisher->run_control);
  }
  zmq_msg_close(message);
}

tug_status tug_publisher_send_frame(tug_publisher *publisher, const tug_snapshot *snapshot,
                                    const int32_t *ids, int32_t count, tug_error *error) {
  const tug_evaluation *evaluation = snapshot->evaluation;
  const tug_energies e = snapshot->energies ? *snapshot->energies : (tug_energies){0};
  frame_record record = {.step = evaluation->step,
                         .time = evaluation->time,
                         .dt = evaluation->dt,
                         .energies = {e.temperature, e.total, e.potential, e.van_der_waals,
                                      e.electrostatic, e.bond, e.angle, e.dihedral, e.improper}};
  memcpy(record.cell, evaluation->cell, sizeof record.cell);
  uint32_t fields = (snapshot->velocities ? HAS_VELOCITIES : 0) |
                    (snapshot->forces ? HAS_FORCES : 0) | (snapshot->energies ? HAS_ENERGIES : 0);
  const header head = {"frame",         FORMAT_VERSION, sizeof record, publisher->frames++,
                       (uint32_t)count, fields};
  size_t column = sizeof(float) * (size_t)count;
  size_t columns = 4 + (snapshot->velocities ? 3 : 0) + (snapshot->forces ? 3 : 0);
  zmq_msg_t message;
  char *at = begin_message(&message, &head, sizeof record + columns * column);
  if (!at)
    return TUG_NO_MEMORY(error);
  at = mempcpy(mempcpy(at, &record, sizeof record), ids, column);
  const float *arrays[] = {snapshot->positions, snapshot->velocities, snapshot->forces};
  for (int i = 0; i < 3; i++)
    if (arrays[i])
      at = tug_imd_interleave(arrays[i], publisher->atom_count, ids, count, 1, at);
  send_message(publisher, &message, publisher->run_control);
  return TUG_OK;
}

/* A step that finds the ring full is left out, which shows in the step numbers. */
void tug_publisher_note_step(tug_publisher *publisher, int64_t step, double time, double energy,
                             const double net_force[3]) {
  uint64_t noted = publisher->noted;
  if (noted - publisher->taken == STEP_RING)
    return;
  const double *f = net_force;
  publisher->steps[noted % STEP_RING] = (step_record){step, time, energy, {f[0], f[1], f[2]}};
  publisher->noted = noted + 1;
}

static void send_steps(tug_publisher *publisher) {
  uint64_t taken = publisher->taken, count = publisher->noted - taken;
  const header head = {
      "steps", FORMAT_VERSION, sizeof(step_record), publisher->batches, (uint32_t)count, 0};
  zmq_msg_t message;
  char *at = count ? begin_message(&message, &head, sizeof(step_record) * count) : NULL;
  if (!at)
    return;
  for (uint64_t i = taken; i < taken + count; i++)
    at = mempcpy(at, &publisher->steps[i % STEP_RING], sizeof(step_record));
  publisher->taken = taken + count;
  publisher->batches++;
  send_message(publisher, &message, false);
}

static void *batch_steps(void *argument) {
  tug_publisher *publisher = argument;
  while (publisher->running) {
    send_steps(publisher);
    tug_sleep(BATCH_S);
  }
  send_steps(publisher);
  return NULL;
}

/* ZeroMQ counts a subscriber's queue in messages, so it is made shorter for large frames. All that
 * a subscriber sends is the topics that it wants. */
static tug_status bind_socket(tug_publisher *publisher, const tug_publish_settings *settings,
                              int32_t most, struct sockaddr_in *address, tug_error *error) {
  const int queue = (int)fmin(fmax(QUEUE_BYTES / (40.0 * most), 4), 1000), linger_ms = 1000;
  const int64_t largest = 1024;
  char host[INET_ADDRSTRLEN], endpoint[64];
  size_t size = sizeof endpoint;
  snprintf(endpoint, size, "tcp://%s:%d", inet_ntop(AF_INET, &address->sin_addr, host, sizeof host),
           (int)settings->port);
  publisher->context = zmq_ctx_new();
  void *socket = publisher->socket =
      zmq_socket(publisher->context, settings->wait ? ZMQ_XPUB : ZMQ_PUB);
  if (!socket ||
      (settings->wait && zmq_setsockopt(socket, ZMQ_XPUB_NODROP, &(int){1}, sizeof(int)) != 0) ||
      zmq_setsockopt(socket, ZMQ_SNDHWM, &queue, sizeof queue) != 0 ||
      zmq_setsockopt(socket, ZMQ_LINGER, &linger_ms, sizeof linger_ms) != 0 ||
      zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) != 0 ||
      zmq_bind(socket, endpoint) != 0 ||
      zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint, &size) != 0)
    return tug_address_refused(settings->host, settings->port, error);
  publisher->port = (int)strtol(strrchr(endpoint, ':') + 1, NULL, 10);
  address->sin_port = htons((uint16_t)publisher->port);
  return TUG_OK;
}

tug_status tug_publisher_open(const tug_publish_settings *settings, const char *label,
                              tug_run_control *run_control, int32_t atom_count, int32_t most,
                              tug_publisher **opened, tug_error *error) {
  tug_publisher *publisher = *opened = calloc(1, sizeof *publisher);
  if (!publisher)
    return TUG_NO_MEMORY(error);
  publisher->atom_count = atom_count;
  publisher->label = label;
  publisher->run_control = settings->wait ? run_control : NULL;
  pthread_mutex_init(&publisher->lock, NULL);
  struct sockaddr_in address;
  TUG_TRY(tug_address_parse(settings->host, settings->port, &address, error));
  TUG_TRY(bind_socket(publisher, settings, most, &address, error));
  tug_address_announce(label, "publishes", &address);
  publisher->running = true;
  tug_status status = tug_thread_start(batch_steps, publisher, &publisher->thread, error);
  if (status != TUG_OK)
    publisher->running = false;
  return status;
}

void tug_publisher_finish(tug_publisher *publisher) {
  if (!publisher->run_control || tug_run_control_is_leaving(publisher->run_control))
    return;
  pthread_mutex_lock(&publisher->lock);
  zmq_setsockopt(publisher->socket, ZMQ_LINGER, &(int){LAST_FRAMES_MS}, sizeof(int));
  pthread_mutex_unlock(&publisher->lock);
}

void tug_publisher_close(tug_publisher *publisher) {
  if (!publisher)
    return;
  if (atomic_exchange(&publisher->running, false))
    pthread_join(publisher->thread, NULL);
  tug_channel_close(&(tug_channel){.context = publisher->context, .socket = publisher->socket});
  pthread_mutex_destroy(&publisher->lock);
  free(publisher);
}

void tug_publisher_describe(tug_publisher *publisher, tug_report *report) {
  tug_report_integer(report, "publish_port", publisher->port);
  tug_report_integer(report, "frames_published", (int64_t)publisher->frames);
}

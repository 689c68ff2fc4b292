#include "hook/sidecar/clients/remote/port.h"

#include "hook/base/error.h"
#include "hook/base/log.h"

#include <math.h>
#include <string.h>

enum { LINGER_MS = 1000, MOST_QUEUED = 16, MOST_NOTED_REFUSALS = 10 };

static bool set(void *socket, int option, int value) {
  return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

/* The handler is bound before the port: without one, ZeroMQ would let in any key. */
static bool require_keys(tug_remote_port *port) {
  void *socket = port->channel.socket;
  port->zap = zmq_socket(port->channel.context, ZMQ_REP);
  return port->zap && set(port->zap, ZMQ_LINGER, 0) &&
         zmq_bind(port->zap, "inproc://zeromq.zap.01") == 0 &&
         zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, "mdtug", strlen("mdtug")) == 0 &&
         set(socket, ZMQ_CURVE_SERVER, 1) &&
         zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, port->keys.secret, TUG_CURVE_BYTES) == 0;
}

tug_status tug_remote_port_open(tug_remote_port *port, int64_t largest_frame, tug_error *error) {
  tug_remote_address *address = &port->address;
  TUG_TRY(tug_remote_address_claim(address, error));
  for (int i = 0; i < TUG_REMOTE_FRAMES; i++)
    zmq_msg_init(&port->frames[i]);
  port->largest_frame = largest_frame;
  port->channel.context = zmq_ctx_new();
  void *socket = port->channel.socket = zmq_socket(port->channel.context, ZMQ_ROUTER);
  size_t size = sizeof address->endpoint;
  if (socket && set(socket, ZMQ_LINGER, LINGER_MS) && set(socket, ZMQ_ROUTER_MANDATORY, 1) &&
      set(socket, ZMQ_RCVHWM, MOST_QUEUED) && set(socket, ZMQ_IPV6, address->ipv6) &&
      zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest_frame, sizeof largest_frame) == 0 &&
      (!port->keys.allowed_count || require_keys(port)) &&
      zmq_bind(socket, address->endpoint) == 0 &&
      zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, address->endpoint, &size) == 0)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot listen at %s: %s", address->endpoint,
                  zmq_strerror(zmq_errno()));
}

void tug_remote_port_close(tug_remote_port *port) {
  for (int i = 0; port->channel.socket && i < TUG_REMOTE_FRAMES; i++)
    zmq_msg_close(&port->frames[i]);
  if (port->zap)
    zmq_close(port->zap);
  tug_channel_close(&port->channel);
  tug_remote_address_release(&port->address);
}

/* Returns 0, or the cause for which nothing was sent. */
static int send_to(tug_remote_port *port, const tug_peer *peer, const tug_remote_frame *frames,
                   int count) {
  while (zmq_send(port->channel.socket, peer->identity, peer->size, ZMQ_DONTWAIT | ZMQ_SNDMORE) < 0)
    if (zmq_errno() != EINTR)
      return zmq_errno();
  for (int i = 0; i < count; i++)
    tug_channel_send_frame(&port->channel, frames[i].data, frames[i].bytes, i + 1 < count);
  return 0;
}

static int tell(tug_remote_port *port, const tug_peer *peer, tug_remote_type type,
                const char *text) {
  tug_remote_head head = TUG_REMOTE_HEAD(type);
  const tug_remote_frame frames[] = {{&head, sizeof head}, {text, text ? strlen(text) : 0}};
  return send_to(port, peer, frames, text ? 2 : 1);
}

/* A full queue means a slow program, which is the deadline's business. */
static tug_status check_sent(const tug_remote_port *port, int cause, tug_error *error) {
  if (cause == 0 || cause == EAGAIN)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_LOST,
                  "the program has gone, or was cut off for a frame of more than %lld bytes",
                  (long long)port->largest_frame);
}

tug_status tug_remote_port_send(tug_remote_port *port, const tug_remote_frame *frames, int count,
                                tug_error *error) {
  return check_sent(port, send_to(port, &port->program, frames, count), error);
}

tug_status tug_remote_port_tell(tug_remote_port *port, tug_remote_type type, const char *text,
                                tug_error *error) {
  return check_sent(port, tell(port, &port->program, type, text), error);
}

static void note_refusal(tug_remote_port *port, const char *reason) {
  if (++port->refusals <= MOST_NOTED_REFUSALS)
    tug_note("%s: refused a program: %s%s", port->label, reason,
             port->refusals == MOST_NOTED_REFUSALS ? " (further refusals are only counted)" : "");
}

/* ZeroMQ delivers a message whole, so once its first frame is there, all are. */
static bool take_message(tug_remote_port *port, tug_peer *peer) {
  bool more;
  int size =
      tug_channel_receive_frame(&port->channel, peer->identity, sizeof peer->identity, &more);
  if (size < 0)
    return false;
  peer->size = (uint8_t)size;
  for (zmq_msg_t *frame = port->frames; frame < port->frames + TUG_REMOTE_FRAMES; frame++) {
    zmq_msg_close(frame);
    zmq_msg_init(frame);
    while (more && zmq_msg_recv(frame, port->channel.socket, ZMQ_DONTWAIT) < 0 &&
           zmq_errno() == EINTR)
      continue;
    more = zmq_msg_more(frame);
  }
  for (char ignored; more;)
    tug_channel_receive_frame(&port->channel, &ignored, sizeof ignored, &more);
  port->head = (tug_remote_head){0};
  if (zmq_msg_size(port->frames) >= sizeof port->head)
    memcpy(&port->head, zmq_msg_data(port->frames), sizeof port->head);
  return true;
}

static tug_status admit(const tug_remote_port *port, tug_error *error) {
  if (port->head.magic != TUG_REMOTE_MAGIC)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a message must start with 'TUGR', and come from a DEALER socket");
  if (port->head.version != TUG_REMOTE_VERSION)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it speaks protocol version %d, and this mdtug %d",
                    port->head.version, TUG_REMOTE_VERSION);
  if (port->program.size)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "another program is being served at this address");
  if (port->head.type != TUG_REMOTE_HELLO)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "its first message to this sidecar was not HELLO");
  return TUG_OK;
}

bool tug_remote_port_receive(tug_remote_port *port, double timeout_s) {
  zmq_pollitem_t items[] = {{.socket = port->channel.socket, .events = ZMQ_POLLIN},
                            {.socket = port->zap, .events = ZMQ_POLLIN}};
  tug_error refusal;
  tug_peer peer;
  if (zmq_poll(items, port->zap ? 2 : 1, (long)ceil(1e3 * fmax(timeout_s, 0))) <= 0)
    return false;
  if (items[1].revents && !tug_remote_keys_judge(&port->keys, port->zap, &refusal))
    note_refusal(port, refusal.message);
  if (!take_message(port, &peer))
    return false;
  if (tug_peer_equal(&peer, &port->program)) {
    if (port->head.magic != TUG_REMOTE_MAGIC || port->head.version != TUG_REMOTE_VERSION)
      port->head.type = 0;
    return true;
  }
  if (admit(port, &refusal) == TUG_OK) {
    port->program = peer;
    return true;
  }
  note_refusal(port, refusal.message);
  tell(port, &peer, TUG_REMOTE_ERROR, refusal.message);
  return false;
}

#include "ipc/channel.h"

#include "hook/base/error.h"

#include <stdio.h>
#include <string.h>
#include <zmq.h>

_Static_assert(sizeof(tug_message) <= TUG_MAX_MESSAGE_BYTES, "the largest message must fit");

static size_t body_size(uint32_t type, tug_side sender) {
  static const size_t sizes[][2] = {
      [TUG_REFUSAL] = {[TUG_ENGINE_SIDE] = sizeof(tug_refusal)},
      [TUG_HELLO] = {[TUG_ENGINE_SIDE] = sizeof(tug_description)},
      [TUG_ATTACH] =
          {[TUG_ENGINE_SIDE] = sizeof(tug_acceptance), [TUG_SIDECAR_SIDE] = sizeof(tug_plan)},
      [TUG_LAYOUT] = {[TUG_ENGINE_SIDE] = sizeof(tug_layout)},
      [TUG_EVENT] = {[TUG_ENGINE_SIDE] = sizeof(tug_notice)},
      [TUG_REPLY] = {[TUG_SIDECAR_SIDE] = sizeof(tug_notice)},
  };
  return type < sizeof sizes / sizeof *sizes ? sizes[type][sender] : 0;
}

bool tug_peer_equal(const tug_peer *a, const tug_peer *b) {
  return a->size == b->size && memcmp(a->identity, b->identity, a->size) == 0;
}

tug_status tug_channel_open(const tug_folder *folder, tug_channel *channel, tug_error *error) {
  bool hook = folder->side == TUG_ENGINE_SIDE;
  char endpoint[sizeof folder->path + 16];
  snprintf(endpoint, sizeof endpoint, "ipc://%s/socket", folder->path);
  const int linger_ms = 0, retry_ms = 10;
  const int64_t largest = TUG_MAX_MESSAGE_BYTES;
  *channel = (tug_channel){.context = zmq_ctx_new(), .side = folder->side};
  void *socket = channel->socket = zmq_socket(channel->context, hook ? ZMQ_ROUTER : ZMQ_DEALER);
  if (socket && zmq_setsockopt(socket, ZMQ_LINGER, &linger_ms, sizeof linger_ms) == 0 &&
      zmq_setsockopt(socket, ZMQ_RECONNECT_IVL, &retry_ms, sizeof retry_ms) == 0 &&
      zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) == 0 &&
      (hook ? zmq_bind : zmq_connect)(socket, endpoint) == 0)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot open %s: %s", endpoint,
                  zmq_strerror(zmq_errno()));
}

void tug_channel_close(tug_channel *channel) {
  if (channel->socket)
    zmq_close(channel->socket);
  while (channel->context && zmq_ctx_term(channel->context) != 0 && zmq_errno() == EINTR)
    continue;
  *channel = (tug_channel){0};
}

/* A signal meant for the engine must not cost a message. */
static void send_frame(void *socket, const void *data, size_t bytes, int flags) {
  while (zmq_send(socket, data, bytes, ZMQ_DONTWAIT | flags) < 0 && zmq_errno() == EINTR)
    continue;
}

static int receive_frame(void *socket, void *data, size_t room, int *more) {
  int bytes;
  size_t size = sizeof *more;
  while ((bytes = zmq_recv(socket, data, room, ZMQ_DONTWAIT)) < 0 && zmq_errno() == EINTR)
    continue;
  if (bytes < 0 || zmq_getsockopt(socket, ZMQ_RCVMORE, more, &size) != 0)
    *more = 0;
  return bytes;
}

void tug_channel_send(tug_channel *channel, const tug_peer *peer, tug_message_type type,
                      const void *body) {
  tug_message message;
  size_t bytes = body_size(type, channel->side);
  message.header = (tug_header){TUG_MAGIC, TUG_PROTOCOL_VERSION, type, 0};
  if (body)
    memcpy(&message.body, body, bytes);
  if (peer)
    send_frame(channel->socket, peer->identity, peer->size, ZMQ_SNDMORE);
  send_frame(channel->socket, &message, sizeof message.header + bytes, 0);
}

tug_refusal tug_refusal_of(tug_status status, const tug_error *error) {
  tug_refusal refusal = {.status = status};
  memcpy(refusal.reason, error->message, strnlen(error->message, sizeof refusal.reason - 1));
  return refusal;
}

tug_receipt tug_channel_receive(tug_channel *channel, tug_peer *peer, tug_message *message) {
  int more = 0;
  if (peer) {
    int size = receive_frame(channel->socket, peer->identity, sizeof peer->identity, &more);
    if (size < 0)
      return TUG_NOTHING;
    peer->size = (uint8_t)size;
  }
  int bytes = receive_frame(channel->socket, message, sizeof *message, &more);
  if (bytes < 0)
    return TUG_NOTHING;
  for (char ignored; more;)
    receive_frame(channel->socket, &ignored, sizeof ignored, &more);
  const tug_header *header = &message->header;
  if ((size_t)bytes < sizeof *header || header->magic != TUG_MAGIC)
    return TUG_MALFORMED;
  if (header->version != TUG_PROTOCOL_VERSION)
    return TUG_OTHER_VERSION;
  tug_side sender = channel->side == TUG_ENGINE_SIDE ? TUG_SIDECAR_SIDE : TUG_ENGINE_SIDE;
  bool whole = (size_t)bytes >= sizeof *header + body_size(header->type, sender);
  return whole ? TUG_RECEIVED : TUG_MALFORMED;
}

bool tug_channel_poll(tug_channel *channel, double timeout_s) {
  if (timeout_s > 0) {
    zmq_pollitem_t item = {.socket = channel->socket, .events = ZMQ_POLLIN};
    return zmq_poll(&item, 1, (long)(1e3 * timeout_s)) > 0;
  }
  int events = 0;
  size_t size = sizeof events;
  return zmq_getsockopt(channel->socket, ZMQ_EVENTS, &events, &size) != 0 || (events & ZMQ_POLLIN);
}

int tug_channel_descriptor(tug_channel *channel) {
  int descriptor = -1;
  size_t size = sizeof descriptor;
  zmq_getsockopt(channel->socket, ZMQ_FD, &descriptor, &size);
  return descriptor;
}

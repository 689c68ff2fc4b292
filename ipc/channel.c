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
      [TUG_REPLACE] =
          {[TUG_ENGINE_SIDE] = sizeof(tug_acceptance), [TUG_SIDECAR_SIDE] = sizeof(tug_plan)},
      [TUG_QUERY] = {[TUG_ENGINE_SIDE] = sizeof(tug_summary)},
      [TUG_LAYOUT] = {[TUG_ENGINE_SIDE] = sizeof(tug_layout)},
      [TUG_EVENT] = {[TUG_ENGINE_SIDE] = sizeof(tug_notice)},
      [TUG_REPLY] = {[TUG_SIDECAR_SIDE] = sizeof(tug_notice)},
  };
  return type < sizeof sizes / sizeof *sizes ? sizes[type][sender] : 0;
}

/* A plan, which ends each body that has one, is shorter from release 0.1. */
static size_t least_body_size(uint32_t type, tug_side sender) {
  bool has_plan =
      sender == TUG_ENGINE_SIDE ? type == TUG_HELLO : type == TUG_ATTACH || type == TUG_REPLACE;
  return body_size(type, sender) -
         (has_plan ? sizeof(tug_plan) - offsetof(tug_plan, frame_spans) : 0);
}

bool tug_peer_equal(const tug_peer *a, const tug_peer *b) {
  return a->size == b->size && memcmp(a->identity, b->identity, a->size) == 0;
}

tug_status tug_channel_open_as(const tug_folder *folder, const char *file, int type,
                               tug_channel *channel, tug_error *error) {
  char endpoint[sizeof folder->path + 16];
  snprintf(endpoint, sizeof endpoint, "ipc://%s/%s", folder->path, file);
  /* A sidecar's answer to "detach" has to get out as it ends. */
  const int linger_ms = type == ZMQ_REP ? 200 : 0, retry_ms = 10;
  const int64_t largest =
      type == ZMQ_REQ ? 64 * (int64_t)TUG_MAX_MESSAGE_BYTES : TUG_MAX_MESSAGE_BYTES;
  *channel = (tug_channel){.context = zmq_ctx_new(), .side = folder->side};
  void *socket = channel->socket = zmq_socket(channel->context, type);
  if (socket && zmq_setsockopt(socket, ZMQ_LINGER, &linger_ms, sizeof linger_ms) == 0 &&
      zmq_setsockopt(socket, ZMQ_RECONNECT_IVL, &retry_ms, sizeof retry_ms) == 0 &&
      zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) == 0 &&
      (type == ZMQ_ROUTER || type == ZMQ_REP ? zmq_bind : zmq_connect)(socket, endpoint) == 0)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot open %s: %s", endpoint,
                  zmq_strerror(zmq_errno()));
}

tug_status tug_channel_open(const tug_folder *folder, tug_channel *channel, tug_error *error) {
  int type = folder->side == TUG_ENGINE_SIDE ? ZMQ_ROUTER : ZMQ_DEALER;
  return tug_channel_open_as(folder, "socket", type, channel, error);
}

void tug_channel_close(tug_channel *channel) {
  if (channel->socket)
    zmq_close(channel->socket);
  while (channel->context && zmq_ctx_term(channel->context) != 0 && zmq_errno() == EINTR)
    continue;
  *channel = (tug_channel){0};
}

/* A signal meant for the engine must not cost a message. */
void tug_channel_send_frame(tug_channel *channel, const void *data, size_t bytes, bool more) {
  int flags = ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0);
  while (zmq_send(channel->socket, data, bytes, flags) < 0 && zmq_errno() == EINTR)
    continue;
}

int tug_channel_receive_frame(tug_channel *channel, void *data, size_t room, bool *more) {
  int bytes, follows = 0;
  size_t size = sizeof follows;
  while ((bytes = zmq_recv(channel->socket, data, room, ZMQ_DONTWAIT)) < 0 && zmq_errno() == EINTR)
    continue;
  *more =
      bytes >= 0 && zmq_getsockopt(channel->socket, ZMQ_RCVMORE, &follows, &size) == 0 && follows;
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
    tug_channel_send_frame(channel, peer->identity, peer->size, true);
  tug_channel_send_frame(channel, &message, sizeof message.header + bytes, false);
}

tug_refusal tug_refusal_of(tug_status status, const tug_error *error) {
  tug_refusal refusal = {.status = status};
  memcpy(refusal.reason, error->message, strnlen(error->message, sizeof refusal.reason - 1));
  return refusal;
}

tug_receipt tug_channel_receive(tug_channel *channel, tug_peer *peer, tug_message *message) {
  bool more = false;
  if (peer) {
    int size = tug_channel_receive_frame(channel, peer->identity, sizeof peer->identity, &more);
    if (size < 0)
      return TUG_NOTHING;
    peer->size = (uint8_t)size;
  }
  int bytes = tug_channel_receive_frame(channel, message, sizeof *message, &more);
  if (bytes < 0)
    return TUG_NOTHING;
  for (char ignored; more;)
    tug_channel_receive_frame(channel, &ignored, sizeof ignored, &more);
  const tug_header *header = &message->header;
  if ((size_t)bytes < sizeof *header || header->magic != TUG_MAGIC)
    return TUG_MALFORMED;
  if (header->version != TUG_PROTOCOL_VERSION)
    return TUG_OTHER_VERSION;
  tug_side sender = channel->side == TUG_ENGINE_SIDE ? TUG_SIDECAR_SIDE : TUG_ENGINE_SIDE;
  size_t got = (size_t)bytes - sizeof *header, full = body_size(header->type, sender);
  if (got < full)
    memset((char *)&message->body + got, 0, full - got);
  return got >= least_body_size(header->type, sender) ? TUG_RECEIVED : TUG_MALFORMED;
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

bool tug_channel_query(const tug_folder *folder, tug_summary *summary) {
  static const double QUERY_S = 2;
  tug_message message;
  tug_channel channel;
  bool answered = tug_channel_open(folder, &channel, NULL) == TUG_OK;
  if (answered)
    tug_channel_send(&channel, NULL, TUG_QUERY, NULL);
  answered = answered && tug_channel_poll(&channel, QUERY_S) &&
             tug_channel_receive(&channel, NULL, &message) == TUG_RECEIVED &&
             message.header.type == TUG_QUERY;
  tug_channel_close(&channel);
  *summary = answered ? message.body.summary : (tug_summary){0};
  return answered;
}

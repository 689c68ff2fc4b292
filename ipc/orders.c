#include "ipc/orders.h"

#include "hook/base/error.h"
#include "hook/base/wait.h"

#include <string.h>
#include <zmq.h>

static const char GREETING[] = "mdtug-control 1";
static const double ANSWER_S = 60;

tug_status tug_orders_listen(const tug_folder *folder, tug_channel *channel, tug_error *error) {
  return tug_channel_open_as(folder, "control", ZMQ_REP, channel, error);
}

void tug_orders_answer(tug_channel *channel, tug_status status, const char *text) {
  const char *word = status == TUG_OK ? "ok" : status == TUG_ERROR_INPUT ? "input" : "error";
  tug_channel_send_frame(channel, word, strlen(word), true);
  tug_channel_send_frame(channel, text, strlen(text), false);
}

bool tug_orders_take(tug_channel *channel, tug_order *order) {
  char greeting[sizeof GREETING];
  bool more, fits = true;
  int bytes = tug_channel_receive_frame(channel, greeting, sizeof greeting, &more);
  if (bytes < 0)
    return false;
  bool known = bytes == (int)strlen(GREETING) && memcmp(greeting, GREETING, strlen(GREETING)) == 0;
  /* Every frame is taken off the socket, even of a request that is too long. */
  for (order->count = 0; more;) {
    char *word = order->words[order->count % TUG_MAX_ORDER_WORDS];
    bytes = tug_channel_receive_frame(channel, word, TUG_MAX_ORDER_WORD_BYTES, &more);
    fits &= order->count < TUG_MAX_ORDER_WORDS && bytes >= 0 && bytes < TUG_MAX_ORDER_WORD_BYTES;
    if (fits) {
      word[bytes] = 0;
      order->count++;
    }
  }
  if (known && fits && order->count)
    return true;
  tug_orders_answer(channel, TUG_ERROR_INPUT,
                    known ? "a request is 1 to 16 words of less than 4096 bytes"
                          : "this sidecar takes requests that start with 'mdtug-control 1'");
  return false;
}

static tug_status await_answer(const tug_folder *folder, tug_channel *channel, tug_channel *hangups,
                               FILE *to, tug_error *error) {
  /* The sidecar is looked for before the wait, so that an answer which it sent as it ended is
   * still received. A successor may have taken its place, but will never hear of this order. */
  for (tug_stopwatch watch = {0};;) {
    bool alive = tug_folder_has_sidecar(folder) && !tug_channel_poll(hangups, 0);
    if (tug_channel_poll(channel, TUG_WAIT_SLICE_S))
      break;
    if (!alive || tug_stopwatch_read(&watch) > ANSWER_S)
      return TUG_FAIL(error, TUG_ERROR_LOST, "the sidecar %s",
                      alive ? "does not answer" : "is gone");
  }
  char word[8] = "";
  bool more;
  zmq_msg_t text;
  zmq_msg_init(&text);
  tug_channel_receive_frame(channel, word, sizeof word - 1, &more);
  if (more)
    zmq_msg_recv(&text, channel->socket, ZMQ_DONTWAIT);
  tug_status status = strcmp(word, "ok") == 0      ? TUG_OK
                      : strcmp(word, "input") == 0 ? TUG_ERROR_INPUT
                                                   : TUG_ERROR_RUNTIME;
  if (status == TUG_OK)
    fwrite(zmq_msg_data(&text), 1, zmq_msg_size(&text), to);
  else
    tug_error_format(error, "%.*s", (int)zmq_msg_size(&text), (const char *)zmq_msg_data(&text));
  zmq_msg_close(&text);
  return status;
}

tug_status tug_orders_give(const tug_folder *folder, const char *const *words, int count, FILE *to,
                           tug_error *error) {
  tug_channel channel;
  tug_status status = tug_channel_open_as(folder, "control", ZMQ_REQ, &channel, error);
  if (status == TUG_OK) {
    tug_channel hangups = {.socket = zmq_socket(channel.context, ZMQ_PAIR)};
    zmq_socket_monitor(channel.socket, "inproc://hangups", ZMQ_EVENT_DISCONNECTED);
    zmq_connect(hangups.socket, "inproc://hangups");
    tug_channel_send_frame(&channel, GREETING, strlen(GREETING), true);
    for (int i = 0; i < count; i++)
      tug_channel_send_frame(&channel, words[i], strlen(words[i]), i < count - 1);
    status = await_answer(folder, &channel, &hangups, to, error);
    zmq_socket_monitor(channel.socket, NULL, 0);
    zmq_close(hangups.socket);
  }
  tug_channel_close(&channel);
  return status;
}

#include "hook/sidecar/session/connection.h"

#include "hook/base/error.h"
#include "hook/base/wait.h"

#include <math.h>
#include <sched.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double LEAVING_S = 30; /* for a bare sidecar that is asked to */
static const double RETRY_S = 0.01;
/* The hook answers from a thread of its own, so only a stopped process takes this long. */
static const double ANSWER_S = 60;

/* A bare sidecar makes this file, and leaves when it is gone. */
typedef struct offer_path {
  char text[sizeof((tug_folder *)0)->path + 16];
} offer_path;

static offer_path offer_of(const tug_connection *connection) {
  offer_path path;
  snprintf(path.text, sizeof path.text, "%s/block-offer", connection->folder.path);
  return path;
}

static tug_status offer(const tug_connection *connection, tug_error *error) {
  if (mknod(offer_of(connection).text, S_IFREG | 0600, 0) != 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make %s: %s", offer_of(connection).text,
                    strerror(errno));
  return TUG_OK;
}

bool tug_connection_is_wanted(const tug_connection *connection) {
  return access(offer_of(connection).text, F_OK) != 0;
}

tug_status tug_connection_open(tug_connection *connection, const char *name, double wait_s,
                               const _Atomic bool *interrupted, tug_error *error) {
  connection->name = name;
  connection->interrupted = interrupted;
  tug_stopwatch watch = {0};
  /* A sidecar that has just been killed may hold its lock for a moment longer. */
  double lock_s = connection->bare ? 0 : 1;
  for (tug_status status; (status = tug_folder_join(name, &connection->folder, error)) != TUG_OK;) {
    if (status == TUG_ERROR_RUNTIME && !connection->bare && unlink(offer_of(connection).text) == 0)
      lock_s = watch.elapsed_s + LEAVING_S;
    double limit_s = status == TUG_ERROR_UNAVAILABLE ? wait_s
                     : status == TUG_ERROR_RUNTIME   ? lock_s
                                                     : 0;
    if (tug_stopwatch_read(&watch) < limit_s && !*interrupted) {
      tug_sleep(RETRY_S);
      continue;
    }
    if (status == TUG_ERROR_UNAVAILABLE && error) {
      tug_error cause = *error;
      tug_error_format(error, "%s; waited %.0f s, and --wait sets how long", cause.message,
                       watch.elapsed_s);
    }
    return status;
  }
  unlink(offer_of(connection).text);
  if (connection->bare)
    TUG_TRY(offer(connection, error));
  return tug_channel_open(&connection->folder, &connection->channel, error);
}

void tug_connection_close(tug_connection *connection) {
  tug_channel_close(&connection->channel);
  tug_folder_leave(&connection->folder);
}

tug_status tug_connection_check(const tug_connection *connection, tug_error *error) {
  if (tug_folder_peer_alive(&connection->folder))
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_LOST, "the simulation '%s' is gone", connection->name);
}

/* Returns at the first message that is neither an event nor a nudge. */
static tug_receipt receive(tug_connection *connection) {
  const tug_message *message = &connection->message;
  for (;;) {
    tug_receipt receipt = tug_channel_receive(&connection->channel, NULL, &connection->message);
    if (receipt != TUG_RECEIVED ||
        (message->header.type != TUG_EVENT && message->header.type != TUG_NUDGE))
      return receipt;
    if (message->header.type == TUG_EVENT)
      connection->heard = message->body.notice.sequence;
  }
}

void tug_connection_listen(tug_connection *connection, double spin_s, double sleep_s) {
  double until = tug_now() + spin_s;
  bool waiting;
  while (!(waiting = tug_channel_poll(&connection->channel, 0)) && tug_now() < until)
    sched_yield();
  if (waiting || tug_channel_poll(&connection->channel, sleep_s))
    receive(connection);
}

static tug_status await_answer(tug_connection *connection, tug_error *error) {
  const tug_message *message = &connection->message;
  tug_receipt receipt;
  for (tug_stopwatch watch = {0}; (receipt = receive(connection)) == TUG_NOTHING;) {
    TUG_TRY(tug_connection_check(connection, error));
    if (tug_stopwatch_read(&watch) > (*connection->interrupted ? 2 : ANSWER_S))
      return TUG_FAIL(error, TUG_ERROR_LOST, "'%s' does not answer; is its process stopped?",
                      connection->name);
    tug_channel_poll(&connection->channel, TUG_WAIT_SLICE_S);
  }
  if (receipt == TUG_MALFORMED)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "'%s' sent a malformed message", connection->name);
  if (receipt == TUG_OTHER_VERSION)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the hook in '%s' speaks protocol version %u, and this mdtug %d; use the "
                    "release that the engine was built with",
                    connection->name, message->header.version, TUG_PROTOCOL_VERSION);
  if (message->header.type != TUG_REFUSAL)
    return TUG_OK;
  const tug_refusal *refusal = &message->body.refusal;
  bool as_given = refusal->status == TUG_ERROR_INPUT || refusal->status == TUG_STOP_REQUESTED;
  return TUG_FAIL(error, as_given ? (tug_status)refusal->status : TUG_ERROR_RUNTIME, "%.*s",
                  (int)sizeof refusal->reason - 1, refusal->reason);
}

tug_status tug_connection_ask(tug_connection *connection, tug_message_type type, const void *body,
                              tug_error *error) {
  for (double since = tug_now();; tug_sleep(fmin(RETRY_S, 1e-3 + (tug_now() - since) / 10))) {
    tug_channel_send(&connection->channel, NULL, type, body);
    TUG_TRY(await_answer(connection, error));
    if (connection->message.header.type == type)
      return TUG_OK;
    if (connection->message.header.type != TUG_NOT_YET)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "'%s' answered out of turn", connection->name);
    if (connection->idle)
      connection->idle(connection->idle_user);
    if (tug_connection_is_ending(connection))
      return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE,
                      "interrupted before the simulation's next step");
  }
}

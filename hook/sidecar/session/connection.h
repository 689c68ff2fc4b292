/* The sidecar's end of the conversation with a hook. */
#ifndef TUG_SESSION_CONNECTION_H
#define TUG_SESSION_CONNECTION_H

#include "ipc/channel.h"

#include <stdatomic.h>

typedef struct tug_connection {
  const char *name;
  const _Atomic bool *interrupted;
  bool bare;                /* the sidecar serves only `mdtug watch`, and makes way for any other */
  bool dismissed;           /* by `mdtug detach` */
  void (*idle)(void *user); /* called now and then while the hook says "not yet" */
  void *idle_user;
  tug_folder folder;
  tug_channel channel;
  uint64_t heard;      /* the last event that a message announced */
  tug_message message; /* the last answer */
} tug_connection;

/* Waits up to `wait_s` for the simulation to appear. Close the connection even if this fails. */
tug_status tug_connection_open(tug_connection *connection, const char *name, double wait_s,
                               const _Atomic bool *interrupted, tug_error *error);
void tug_connection_close(tug_connection *connection);

/* For a bare sidecar: whether another has come for the simulation. */
bool tug_connection_is_wanted(const tug_connection *connection);

/* Sends a request, and leaves the answer in `message`. While the hook says "not yet" it asks again,
 * for as long as the engine lives and the user does not interrupt. */
tug_status tug_connection_ask(tug_connection *connection, tug_message_type type, const void *body,
                              tug_error *error);

/* Takes in events, after waiting for a message: spinning for `spin_s`, then asleep for `sleep_s`.
 */
void tug_connection_listen(tug_connection *connection, double spin_s, double sleep_s);

static inline bool tug_connection_is_ending(const tug_connection *connection) {
  return *connection->interrupted || connection->dismissed;
}

/* Fails if the engine's process is gone. */
tug_status tug_connection_check(const tug_connection *connection, tug_error *error);

#endif

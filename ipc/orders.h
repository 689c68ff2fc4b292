/* The control socket: a ZeroMQ REP that the sidecar binds in the simulation's folder.
 *
 * A request is the frames "mdtug-control 1", a verb, and its arguments, all text. The answer is the
 * frames "ok", "input" or "error", and a text. docs/control.md lists the verbs. */
#ifndef TUG_IPC_ORDERS_H
#define TUG_IPC_ORDERS_H

#include "ipc/channel.h"

#include <stdio.h>

enum { TUG_MAX_ORDER_WORDS = 16, TUG_MAX_ORDER_WORD_BYTES = 4096 };

typedef struct tug_order {
  int count; /* the verb and its arguments */
  char words[TUG_MAX_ORDER_WORDS][TUG_MAX_ORDER_WORD_BYTES];
} tug_order;

/* Close the channel with tug_channel_close, even if this fails. */
tug_status tug_orders_listen(const tug_folder *folder, tug_channel *channel, tug_error *error);

/* Does not block. A malformed request is answered here. After a true, answer before taking more. */
bool tug_orders_take(tug_channel *channel, tug_order *order);
void tug_orders_answer(tug_channel *channel, tug_status status, const char *text);

/* The other end: sends one order, and writes the text of an "ok" to `to`. */
tug_status tug_orders_give(const tug_folder *folder, const char *const *words, int count, FILE *to,
                           tug_error *error);

#endif

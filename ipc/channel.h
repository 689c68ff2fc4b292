/* The ZeroMQ connection: the hook's ROUTER and the sidecar's DEALER, on a Unix socket in the
 * simulation's folder. Neither sending nor receiving blocks. One thread uses it at a time. */
#ifndef TUG_IPC_CHANNEL_H
#define TUG_IPC_CHANNEL_H

#include "ipc/folder.h"
#include "ipc/protocol.h"

typedef struct tug_channel {
  void *context, *socket;
  tug_side side;
} tug_channel;

/* Which connection a message came from or goes to. Only the hook needs it. */
typedef struct tug_peer {
  uint8_t size, identity[255];
} tug_peer;

bool tug_peer_equal(const tug_peer *a, const tug_peer *b);

typedef enum tug_receipt {
  TUG_NOTHING,
  TUG_RECEIVED,
  TUG_OTHER_VERSION, /* only the header is valid */
  TUG_MALFORMED
} tug_receipt;

tug_status tug_channel_open(const tug_folder *folder, tug_channel *channel, tug_error *error);
void tug_channel_close(tug_channel *channel);

/* `body` is the struct that protocol.h gives for the type and this side. A message to a peer that
 * has gone is dropped: the lock file is what tells of that. */
void tug_channel_send(tug_channel *channel, const tug_peer *peer, tug_message_type type,
                      const void *body);

tug_refusal tug_refusal_of(tug_status status, const tug_error *error);

tug_receipt tug_channel_receive(tug_channel *channel, tug_peer *peer, tug_message *message);

/* Whether a message is there, after waiting up to `timeout_s`. */
bool tug_channel_poll(tug_channel *channel, double timeout_s);

/* Turns readable when a message may have come. It signals edges only, and sending can swallow one:
 * poll the channel after a send. */
int tug_channel_descriptor(tug_channel *channel);

/* For other protocols: a ZeroMQ socket of any type on a file in the folder, and its frames.
 * Receiving gives the frame's whole length, or -1 if there is none. */
tug_status tug_channel_open_as(const tug_folder *folder, const char *file, int type,
                               tug_channel *channel, tug_error *error);
void tug_channel_send_frame(tug_channel *channel, const void *data, size_t bytes, bool more);
int tug_channel_receive_frame(tug_channel *channel, void *data, size_t room, bool *more);

/* Asks a hook how its run stands. False if it does not answer, as a stopped process's does not. */
bool tug_channel_query(const tug_folder *folder, tug_summary *summary);

#endif

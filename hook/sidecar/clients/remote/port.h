/* The ROUTER socket of a remote client. It serves the first program that says hello, and turns
 * every other away. No call blocks for longer than it is told to. */
#ifndef TUG_CLIENTS_REMOTE_PORT_H
#define TUG_CLIENTS_REMOTE_PORT_H

#include "hook/sidecar/clients/remote/address.h"
#include "hook/sidecar/clients/remote/keys.h"
#include "hook/sidecar/clients/remote/wire.h"
#include "ipc/channel.h"

#include <zmq.h>

enum { TUG_REMOTE_FRAMES = 4 }; /* any further ones are dropped */

/* Start it zeroed, and set the first three members. */
typedef struct tug_remote_port {
  tug_remote_address address;
  tug_remote_keys keys;
  const char *label;
  tug_channel channel;
  void *zap;
  int64_t largest_frame, refusals;
  tug_peer program; /* its size is 0 while there is none */
  /* The last message from the program. Absent frames are empty. */
  zmq_msg_t frames[TUG_REMOTE_FRAMES];
  tug_remote_head head;
} tug_remote_port;

typedef struct tug_remote_frame {
  const void *data;
  size_t bytes;
} tug_remote_frame;

/* Close the port even if this fails. A peer that sends a larger frame is disconnected. */
tug_status tug_remote_port_open(tug_remote_port *port, int64_t largest_frame, tug_error *error);
void tug_remote_port_close(tug_remote_port *port);

/* These two give TUG_ERROR_LOST if the program is known to have gone. */
tug_status tug_remote_port_send(tug_remote_port *port, const tug_remote_frame *frames, int count,
                                tug_error *error);
/* `text` may be NULL. */
tug_status tug_remote_port_tell(tug_remote_port *port, tug_remote_type type, const char *text,
                                tug_error *error);

/* True if the program has sent something; if that is no message of this protocol, head.type is 0.
 * It may return false before the time is up. */
bool tug_remote_port_receive(tug_remote_port *port, double timeout_s);

#endif

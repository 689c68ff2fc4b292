/* Where a remote client listens: a named socket in the runtime folder, or a TCP port. */
#ifndef TUG_CLIENTS_REMOTE_ADDRESS_H
#define TUG_CLIENTS_REMOTE_ADDRESS_H

#include <mdtug/base.h>

#include <stdbool.h>

typedef struct tug_remote_address {
  char endpoint[128]; /* for ZeroMQ; a named socket has none until it is claimed */
  const char *name;   /* NULL for TCP */
  bool ipv6, exposed; /* exposed: other hosts can reach it */
  bool claimed;
  int lock;
} tug_remote_address;

/* `text` must outlive the address. */
tug_status tug_remote_address_parse(const char *text, tug_remote_address *address,
                                    tug_error *error);

/* ZeroMQ would let a second listener take a named socket from the first, so a lock comes first. */
tug_status tug_remote_address_claim(tug_remote_address *address, tug_error *error);
void tug_remote_address_release(tug_remote_address *address);

#endif

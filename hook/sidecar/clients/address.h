/* Where a TCP listener binds. */
#ifndef TUG_CLIENTS_ADDRESS_H
#define TUG_CLIENTS_ADDRESS_H

#include <mdtug/base.h>

#include <netinet/in.h>

/* `host` is an IPv4 address or "localhost": no name is looked up. Port 0 is any that is free. */
tug_status tug_address_parse(const char *host, int64_t port, struct sockaddr_in *address,
                             tug_error *error);

/* Logs where `service` is, with a warning if that is not loopback. */
void tug_address_announce(const char *label, const char *service,
                          const struct sockaddr_in *address);

/* The error for a bind that failed with errno. */
tug_status tug_address_refused(const char *host, int64_t port, tug_error *error);

#endif

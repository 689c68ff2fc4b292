#include "hook/sidecar/clients/address.h"

#include "hook/base/error.h"
#include "hook/base/log.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

tug_status tug_address_parse(const char *host, int64_t port, struct sockaddr_in *address,
                             tug_error *error) {
  *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
  if (port > UINT16_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "ports end at 65535, not %" PRId64, port);
  const char *numbers = strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;
  if (inet_pton(AF_INET, numbers, &address->sin_addr) != 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the host is an IPv4 address, such as 127.0.0.1, not '%.60s'", host);
  return TUG_OK;
}

void tug_address_announce(const char *label, const char *service,
                          const struct sockaddr_in *address) {
  char host[INET_ADDRSTRLEN];
  inet_ntop(AF_INET, &address->sin_addr, host, sizeof host);
  tug_note("%s: %s on %s:%d", label, service, host, ntohs(address->sin_port));
  if (ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
    tug_note("warning: %s: other machines may reach this port, and it asks for no password", label);
}

tug_status tug_address_refused(const char *host, int64_t port, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot listen on %s:%" PRId64 ": %s%s", host, port,
                  strerror(errno),
                  errno == EADDRINUSE ? "; choose another port, or 0 for any" : "");
}

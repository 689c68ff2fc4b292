#include "hook/sidecar/clients/remote/address.h"

#include "hook/base/error.h"
#include "ipc/folder.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SCHEME = sizeof "tcp://" - 1, LOCK_PATH_SIZE = 140 };

/* Only numeric hosts are taken, so that what is checked here is what ZeroMQ binds. */
static bool parse_host(const char *host, tug_remote_address *address) {
  struct in_addr four;
  struct in6_addr six;
  char inner[INET6_ADDRSTRLEN];
  size_t length = strlen(host);
  if (inet_pton(AF_INET, host, &four) == 1) {
    address->exposed = ntohl(four.s_addr) >> 24 != IN_LOOPBACKNET;
    return true;
  }
  if (length < 3 || length - 2 >= sizeof inner || host[0] != '[' || host[length - 1] != ']')
    return false;
  snprintf(inner, sizeof inner, "%.*s", (int)length - 2, host + 1);
  if (inet_pton(AF_INET6, inner, &six) != 1)
    return false;
  address->ipv6 = true;
  address->exposed = !IN6_IS_ADDR_LOOPBACK(&six);
  return true;
}

static bool parse_tcp(const char *text, tug_remote_address *address) {
  const char *colon = strrchr(text, ':');
  char typed[64];
  if (!colon || colon - text >= (ptrdiff_t)sizeof typed)
    return false;
  snprintf(typed, sizeof typed, "%.*s", (int)(colon - text), text);
  const char *host = strcasecmp(typed, "localhost") == 0 ? "127.0.0.1"
                     : strcmp(typed, "*") == 0           ? "0.0.0.0"
                                                         : typed;
  size_t digits = strspn(colon + 1, "0123456789");
  long port = strtol(colon + 1, NULL, 10);
  snprintf(address->endpoint, sizeof address->endpoint, "tcp://%s:%ld", host, port);
  return digits && !colon[1 + digits] && port <= UINT16_MAX && parse_host(host, address);
}

tug_status tug_remote_address_parse(const char *text, tug_remote_address *address,
                                    tug_error *error) {
  bool tcp = strncasecmp(text, "tcp://", SCHEME) == 0;
  *address = (tug_remote_address){.name = tcp ? NULL : text};
  if (tcp ? parse_tcp(text + SCHEME, address) : tug_folder_check_name(text, NULL) == TUG_OK)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "the address '%.80s' is neither a short name, such as umbrella, nor "
                  "tcp://HOST:PORT with localhost, * or an IP address as the host",
                  text);
}

static const char *lock_path(const tug_remote_address *address, char path[LOCK_PATH_SIZE]) {
  snprintf(path, LOCK_PATH_SIZE, "%s.lock", address->endpoint + SCHEME);
  return path;
}

tug_status tug_remote_address_claim(tug_remote_address *address, tug_error *error) {
  if (!address->name)
    return TUG_OK;
  tug_folder folder;
  char path[LOCK_PATH_SIZE];
  TUG_TRY(tug_folder_locate(address->name, TUG_SIDECAR_SIDE, &folder, error));
  /* No simulation's name holds an '@'. */
  snprintf(address->endpoint, sizeof address->endpoint, "ipc://%s@remote", folder.path);
  address->lock = open(lock_path(address, path), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (address->lock < 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make %s: %s", path, strerror(errno));
  struct stat status;
  address->claimed = flock(address->lock, LOCK_EX | LOCK_NB) == 0 &&
                     fstat(address->lock, &status) == 0 && status.st_nlink > 0;
  if (address->claimed)
    return TUG_OK;
  close(address->lock);
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "another remote client listens at '%s'; give this one an 'address' of its own",
                  address->name);
}

void tug_remote_address_release(tug_remote_address *address) {
  char path[LOCK_PATH_SIZE];
  if (!address->claimed)
    return;
  unlink(address->endpoint + SCHEME);
  unlink(lock_path(address, path));
  close(address->lock);
  address->claimed = false;
}

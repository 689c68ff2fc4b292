/* The `imd` section of a stream. */
#include "hook/sidecar/clients/address.h"
#include "hook/sidecar/clients/stream/imd/server.h"

#include <inttypes.h>

static const char *const pauses[] = {"auto", "run", "viewer", NULL};

#define AT(member) .offset = offsetof(tug_imd_settings, member)
const tug_key tug_imd_keys[] = {
    {"port", TUG_KEY_INTEGER, AT(port), .fallback = "8888"},
    {"host", TUG_KEY_TEXT, AT(host), .fallback = "127.0.0.1"},
    {"version", TUG_KEY_INTEGER, AT(version), .fallback = "3"},
    {"wait", TUG_KEY_SWITCH, AT(wait)},
    {"pause", TUG_KEY_CHOICE, AT(pause), .choices = pauses},
    {"kill", TUG_KEY_SWITCH, AT(kill)},
    {"forces", TUG_KEY_SWITCH, AT(forces)},
    {"max_force", TUG_KEY_NUMBER, AT(max_force), .fallback = "50"},
    {"timeout", TUG_KEY_NUMBER, AT(timeout_s), .fallback = "10", .least = 0.1},
    {0}};

tug_status tug_imd_validate(const tug_imd_settings *s, tug_error *error) {
  if (s->version != 2 && s->version != 3)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "imd: the version is 2, for VMD, or 3, for MDAnalysis, not %" PRId64,
                    s->version);
  if (s->wait && s->pause == TUG_IMD_PAUSE_VIEWER)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "imd: 'wait: true' loses no frame, so it cannot go with 'pause: viewer'");
  if (!(s->max_force > 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "imd: max_force must be above 0");
  return tug_address_parse(s->host, s->port, &(struct sockaddr_in){0}, error);
}

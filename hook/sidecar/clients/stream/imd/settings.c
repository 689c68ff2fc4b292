/* The `imd` section of a stream. */
#include "hook/sidecar/clients/address.h"
#include "hook/sidecar/clients/stream/imd/server.h"

#include <inttypes.h>

static const char *const pauses[] = {"auto", "run", "viewer", NULL};

#define AT(member) .offset = offsetof(tug_imd_settings, member)
const tug_key tug_imd_keys[] = {
    {"port", TUG_KEY_INTEGER, AT(port), .fallback = "8888", .help = "0 takes any free port"},
    {"host", TUG_KEY_TEXT, AT(host), .fallback = "127.0.0.1", .help = "the address to listen on"},
    {"version", TUG_KEY_INTEGER, AT(version), .fallback = "3",
     .help = "3 for MDAnalysis, 2 for VMD"},
    {"wait", TUG_KEY_SWITCH, AT(wait),
     .help = "hold the run until a viewer is there, and drop no frame"},
    {"pause", TUG_KEY_CHOICE, AT(pause), .choices = pauses, .help = "what a viewer's pause stops"},
    {"kill", TUG_KEY_SWITCH, AT(kill), .help = "let a viewer end the run"},
    {"forces", TUG_KEY_SWITCH, AT(forces), .help = "let viewers push atoms"},
    {"max_force", TUG_KEY_NUMBER, AT(max_force), .fallback = "50", .unit = "kcal/mol/A",
     .help = "the most that viewers put on one atom"},
    {"timeout", TUG_KEY_NUMBER, AT(timeout_s), .fallback = "10", .least = 0.1, .unit = "s",
     .help = "how long a viewer may stall"},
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

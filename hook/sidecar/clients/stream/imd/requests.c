/* What viewers send. Nothing in it is trusted, and a message counts only once it is whole. */
#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/sidecar/clients/stream/imd/state.h"

#include <arpa/inet.h>
#include <errno.h>

enum { READS_PER_TURN = 64 }; /* so that a flood from one viewer starves no other */

static int32_t type_of(const tug_viewer *viewer) {
  return (int32_t)ntohl(viewer->header[0]);
}

static int32_t value_of(const tug_viewer *viewer) {
  return (int32_t)ntohl(viewer->header[1]);
}

/* Says, once, that the config does not allow a request. */
static bool allowed(tug_imd *server, tug_viewer *viewer, bool allowing, const char *request,
                    const char *setting) {
  unsigned bit = 1U << type_of(viewer);
  if (!allowing && !(viewer->refused & bit))
    tug_note("%s: viewer %d asks to %s, which is ignored without '%s' under 'imd'",
             server->setup.client->label, viewer->number, request, setting);
  viewer->refused |= allowing ? 0 : bit;
  return allowing;
}

/* An expelled viewer's forces are cleared before the next offer, so a bad message has no effect. */
static void push(tug_imd *server, tug_viewer *viewer) {
  const tug_imd_format *format = &server->setup.format;
  size_t count = (size_t)value_of(viewer);
  const char *vectors = viewer->body + sizeof(int32_t) * count;
  double scale = tug_imd_energy_scale(format->version);
  for (size_t j = 0; j < count && !*viewer->farewell; j++) {
    int32_t index;
    float sent[3];
    memcpy(&index, viewer->body + sizeof index * j, sizeof index);
    memcpy(sent, vectors + sizeof sent * j, sizeof sent);
    const double force[3] = {sent[0] / scale, sent[1] / scale, sent[2] / scale};
    if (index < 0 || index >= format->count)
      TUG_EXPEL(server, viewer, "it pushed atom %d, and the stream has atoms 0 to %d", index,
                format->count - 1);
    else if (!isfinite(tug_dot(force, force)))
      TUG_EXPEL(server, viewer, "its force on atom %d is not finite", index);
    else if (!tug_pushes_set(server->setup.pushes, (int)(viewer - server->viewers), index, force))
      TUG_EXPEL(server, viewer, "viewers can push at most %d atoms at a time", TUG_IMD_MAX_PUSHED);
  }
}

static void obey(tug_imd *server, tug_viewer *viewer) {
  const tug_imd_setup *setup = &server->setup;
  int32_t value = value_of(viewer);
  switch (type_of(viewer)) {
  case TUG_IMD_DISCONNECT:
    tug_viewer_leave(viewer);
    break;
  case TUG_IMD_GO:
    if (!viewer->going)
      tug_note("%s: viewer %d has joined", setup->client->label, viewer->number);
    server->killed &= viewer->going;
    viewer->going = true;
    viewer->heard_at = tug_now();
    break;
  case TUG_IMD_KILL:
    if (!allowed(server, viewer, setup->settings->kill, "end the run", "kill: true"))
      break;
    tug_note("%s: viewer %d ends the run", setup->client->label, viewer->number);
    tug_run_control_kill(setup->run_control);
    server->killed = true;
    break;
  case TUG_IMD_PUSH:
    if (allowed(server, viewer, setup->pushes, "push atoms", "forces: true"))
      push(server, viewer);
    break;
  case TUG_IMD_PAUSE:
    viewer->paused = setup->format.version == 3 || !viewer->paused;
    break;
  case TUG_IMD_RESUME:
    viewer->paused = false;
    break;
  case TUG_IMD_RATE:
    viewer->rate = value > 0 ? value : 0;
    break;
  default: /* TUG_IMD_WAIT */
    if (!value || allowed(server, viewer, tug_imd_may_hold(server), "hold the run", "pause: run"))
      server->awaits_viewer = value;
  }
}

static void check_header(tug_imd *server, tug_viewer *viewer) {
  const tug_imd_format *format = &server->setup.format;
  int32_t type = type_of(viewer), value = value_of(viewer);
  bool known = type == TUG_IMD_GO || type == TUG_IMD_DISCONNECT ||
               (type >= TUG_IMD_KILL && type <= TUG_IMD_RATE) ||
               (format->version == 3 && (type == TUG_IMD_RESUME || type == TUG_IMD_WAIT));
  if (!known)
    TUG_EXPEL(server, viewer, "it sent type %d, which is no request of IMD version %d", type,
              format->version);
  else if (type == TUG_IMD_PUSH && (value < 0 || value > format->count))
    TUG_EXPEL(server, viewer, "it claimed %d forces, for %d atoms", value, format->count);
  else if (type == TUG_IMD_PUSH)
    viewer->expected += TUG_IMD_PUSH_BYTES * (size_t)value;
}

void tug_viewer_listen(tug_imd *server, tug_viewer *viewer) {
  for (int turn = 0; turn < READS_PER_TURN && !*viewer->farewell; turn++) {
    char *to = viewer->received < TUG_IMD_HEADER_BYTES
                   ? (char *)viewer->header + viewer->received
                   : viewer->body + (viewer->received - TUG_IMD_HEADER_BYTES);
    ssize_t got = recv(viewer->socket, to, viewer->expected - viewer->received, 0);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
      return;
    if (got <= 0) {
      if (viewer->received)
        TUG_EXPEL(server, viewer, "it vanished in the middle of a message");
      else
        tug_viewer_leave(viewer);
      return;
    }
    if (viewer->going) /* other requests must not put off the deadline for go */
      viewer->heard_at = tug_now();
    viewer->received += (size_t)got;
    if (viewer->received == TUG_IMD_HEADER_BYTES)
      check_header(server, viewer);
    if (viewer->received < viewer->expected || *viewer->farewell)
      continue;
    obey(server, viewer);
    viewer->received = 0;
    viewer->expected = TUG_IMD_HEADER_BYTES;
  }
}

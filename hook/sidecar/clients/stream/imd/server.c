/* The network thread. Each turn it serves the sockets, then makes the run's holds, pace and forces
 * agree with the viewers that are left, so nothing that a viewer asked for can outlast it. */
#include "hook/base/clock.h"
#include "hook/base/integers.h"
#include "hook/base/log.h"
#include "hook/base/thread.h"
#include "hook/sidecar/clients/address.h"
#include "hook/sidecar/clients/stream/imd/state.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { TICK_MS = 100 };                 /* between looks at the viewers' progress */
static const double PARTING_S = 1;      /* for the last frames of a viewer that may lose some */
static const double LAST_PAUSE_S = 600; /* for those of a paused viewer that may lose none */

#define EACH_VIEWER(viewer, server)                                                                \
  for (tug_viewer * (viewer) = (server)->viewers;                                                  \
       (viewer) < (server)->viewers + TUG_IMD_MAX_VIEWERS; (viewer)++)

static void admit(tug_imd *server) {
  int socket = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (socket < 0) {
    tug_sleep(0.01); /* with no descriptor to spare, the listener stays readable */
    return;
  }
  EACH_VIEWER(viewer, server) {
    if (viewer->socket >= 0)
      continue;
    double now = tug_now();
    pthread_mutex_lock(&server->lock);
    *viewer = (tug_viewer){.socket = socket,
                           .number = ++server->arrivals,
                           .body = viewer->body,
                           .expected = TUG_IMD_HEADER_BYTES,
                           .heard_at = now,
                           .delivered_at = now};
    pthread_mutex_unlock(&server->lock);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    char greeting[TUG_IMD_GREETING_ROOM];
    size_t bytes = tug_imd_put_greeting(&server->setup.format, greeting);
    if (send(socket, greeting, bytes, MSG_NOSIGNAL) != (ssize_t)bytes)
      tug_viewer_leave(viewer);
    return;
  }
  tug_note("%s: a viewer is turned away, since there can be at most %d",
           server->setup.client->label, TUG_IMD_MAX_VIEWERS);
  close(socket);
}

static void dismiss(tug_imd *server, tug_viewer *viewer) {
  tug_viewer_discard(server, viewer);
  if (server->setup.pushes)
    tug_pushes_clear(server->setup.pushes, (int)(viewer - server->viewers));
  close(viewer->socket);
  viewer->socket = -1;
  viewer->going = viewer->paused = false;
  tug_note("%s: viewer %d %s (%" PRId64 " frames sent, %" PRId64 " dropped)",
           server->setup.client->label, viewer->number, viewer->farewell, viewer->sent_frames,
           viewer->dropped);
}

static bool has_frames(tug_imd *server, const tug_viewer *viewer) {
  pthread_mutex_lock(&server->lock);
  bool any = viewer->queued;
  pthread_mutex_unlock(&server->lock);
  return any;
}

/* Progress is what the peer has acknowledged: a socket may take nothing for long while a slow
 * viewer works through its buffer. At the end the viewer closes first, since a request that met a
 * closed socket would cost it the frames that it has not read. */
static void check_progress(tug_imd *server, tug_viewer *viewer, bool ending) {
  const tug_imd_settings *settings = server->setup.settings;
  bool hurried =
      ending && (!settings->wait || tug_run_control_is_leaving(server->setup.run_control));
  double now = tug_now(), patience = fmin(settings->timeout_s, hurried ? PARTING_S : HUGE_VAL);
  bool queued = has_frames(server, viewer);
  if (ending && !queued && !viewer->shut) {
    shutdown(viewer->socket, SHUT_WR);
    viewer->shut = true;
  }
  int in_flight = 0;
  ioctl(viewer->socket, SIOCOUTQ, &in_flight);
  int64_t delivered = viewer->sent_bytes - in_flight;
  bool owed = queued || in_flight;
  if (ending && !hurried && viewer->paused && owed)
    patience = fmax(patience, LAST_PAUSE_S);
  if (ending ? !hurried && delivered != viewer->delivered_bytes
             : delivered != viewer->delivered_bytes || viewer->paused || !owed)
    viewer->delivered_at = now;
  viewer->delivered_bytes = delivered;
  bool stalled = now - viewer->delivered_at > patience, silent = now - viewer->heard_at > patience;
  if (stalled && owed)
    TUG_EXPEL(server, viewer, "it has taken nothing for %g s", patience);
  else if (stalled)
    snprintf(viewer->farewell, sizeof viewer->farewell, "is let go");
  else if (silent && !viewer->going)
    TUG_EXPEL(server, viewer, "it sent no 'go' within %g s", patience);
  else if (silent && viewer->received)
    TUG_EXPEL(server, viewer, "it left a message unfinished for %g s", patience);
}

/* A hold comes before, and a release after, the changes that go with it. A run that was told to
 * stop is not held: it may evaluate forces again as it saves its state. */
static void steer(tug_imd *server, bool ending) {
  const tug_imd_setup *setup = &server->setup;
  int watching = 0, pausing = 0;
  int64_t pace = 0;
  pthread_mutex_lock(&server->lock);
  EACH_VIEWER(viewer, server) {
    viewer->every = !viewer->going ? 0 : viewer->rate ? viewer->rate : server->every;
    viewer->muted = viewer->paused && !tug_imd_may_hold(server);
    pace = tug_gcd(pace, viewer->every);
    watching += viewer->going;
    pausing += viewer->paused && !viewer->muted;
  }
  pthread_mutex_unlock(&server->lock);
  bool hold = !ending && !server->killed && (pausing || (server->awaits_viewer && !watching));
  if (hold && !server->holding)
    tug_run_control_hold(setup->run_control);
  if (pace != server->pace)
    tug_run_control_pace(setup->run_control, &setup->client->observing.pacing, TUG_IMD_PACE,
                         (tug_pace){pace, setup->settings->wait});
  if (setup->pushes)
    tug_pushes_offer(setup->pushes);
  if (!hold && server->holding)
    tug_run_control_release(setup->run_control);

  if (hold && !watching && (!server->holding || server->watching))
    tug_note("%s holds the run until a viewer connects", setup->client->label);
  /* imdclient pauses whenever its buffer fills. */
  if (hold && pausing && !server->ever_paused)
    tug_note("%s: a viewer has paused the run; later pauses are not logged", setup->client->label);
  server->ever_paused |= pausing > 0;
  server->holding = hold;
  server->pace = pace;
  server->watching = watching;
  server->pausing = pausing;
}

/* Returns false when there is nothing more to do. */
static bool take_turn(tug_imd *server) {
  enum { WAKE = TUG_IMD_MAX_VIEWERS, LISTENER, POLLED };
  bool ending = server->ending, seated = false;
  struct pollfd polled[POLLED] = {
      [WAKE] = {server->wake, POLLIN, 0}, [LISTENER] = {ending ? -1 : server->listener, POLLIN, 0}};
  for (int i = 0; i < TUG_IMD_MAX_VIEWERS; i++) {
    tug_viewer *viewer = &server->viewers[i];
    polled[i].fd = viewer->socket;
    polled[i].events = has_frames(server, viewer) ? POLLIN | POLLOUT : POLLIN;
    seated |= viewer->socket >= 0;
  }
  if (server->closing || (ending && !seated))
    return false;
  poll(polled, POLLED, seated ? TICK_MS : -1);
  eventfd_t count;
  if (polled[WAKE].revents)
    eventfd_read(server->wake, &count);
  EACH_VIEWER(viewer, server) {
    if (viewer->socket < 0)
      continue;
    if (polled[viewer - server->viewers].revents & ~POLLOUT)
      tug_viewer_listen(server, viewer);
    if (!*viewer->farewell) {
      tug_viewer_flush(server, viewer);
      check_progress(server, viewer, ending);
    }
    if (*viewer->farewell)
      dismiss(server, viewer);
  }
  if (polled[LISTENER].revents)
    admit(server);
  steer(server, ending);
  return true;
}

static void *serve(void *server) {
  while (take_turn(server))
    continue;
  return NULL;
}

static tug_status listen_for_viewers(tug_imd *server, tug_error *error) {
  const tug_imd_settings *settings = server->setup.settings;
  struct sockaddr_in address;
  socklen_t size = sizeof address;
  TUG_TRY(tug_address_parse(settings->host, settings->port, &address, error));
  int listener = server->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  /* SO_REUSEADDR gives a restarted sidecar its port back at once. */
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
      bind(listener, (struct sockaddr *)&address, size) != 0 ||
      listen(listener, 2 * TUG_IMD_MAX_VIEWERS) != 0 ||
      getsockname(listener, (struct sockaddr *)&address, &size) != 0)
    return tug_address_refused(settings->host, settings->port, error);
  server->port = ntohs(address.sin_port);
  tug_address_announce(server->setup.client->label,
                       settings->version == 2 ? "serves IMD version 2" : "serves IMD version 3",
                       &address);
  return TUG_OK;
}

static tug_status allocate(tug_imd *server, tug_error *error) {
  const tug_imd_format *format = &server->setup.format;
  for (int i = 0; i < TUG_IMD_PARCELS; i++) {
    server->parcels[i].data = malloc(tug_imd_frame_room(format));
    if (!server->parcels[i].data)
      return TUG_NO_MEMORY(error);
  }
  EACH_VIEWER(viewer, server) {
    viewer->body = malloc(TUG_IMD_PUSH_BYTES * (size_t)format->count);
    if (!viewer->body)
      return TUG_NO_MEMORY(error);
  }
  server->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  if (server->wake < 0)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot make an eventfd: %s", strerror(errno));
  return TUG_OK;
}

tug_status tug_imd_open(const tug_imd_setup *setup, tug_imd **opened, tug_error *error) {
  tug_imd *server = *opened = calloc(1, sizeof *server);
  if (!server)
    return TUG_NO_MEMORY(error);
  server->setup = *setup;
  server->every = setup->every;
  server->awaits_viewer = setup->settings->wait;
  server->listener = server->wake = -1;
  EACH_VIEWER(viewer, server) {
    viewer->socket = -1;
  }
  pthread_mutex_init(&server->lock, NULL);
  pthread_cond_init(&server->room, NULL);
  TUG_TRY(allocate(server, error));
  TUG_TRY(listen_for_viewers(server, error));
  steer(server, false);
  TUG_TRY(tug_thread_start(serve, server, &server->thread, error));
  server->running = true;
  return TUG_OK;
}

static void join(tug_imd *server, _Atomic bool *reason) {
  if (!server->running)
    return;
  *reason = true;
  eventfd_write(server->wake, 1);
  pthread_join(server->thread, NULL);
  server->running = false;
}

void tug_imd_finish(tug_imd *server) {
  join(server, &server->ending);
  tug_note("%s: %" PRId64 " frames were sent to viewers, and %" PRId64 " dropped",
           server->setup.client->label, (int64_t)server->sent, (int64_t)server->dropped);
}

void tug_imd_close(tug_imd *server) {
  if (!server)
    return;
  join(server, &server->closing);
  if (server->holding)
    tug_run_control_release(server->setup.run_control);
  EACH_VIEWER(viewer, server) {
    if (viewer->socket >= 0)
      close(viewer->socket);
    free(viewer->body);
  }
  for (int i = 0; i < TUG_IMD_PARCELS; i++)
    free(server->parcels[i].data);
  if (server->listener >= 0)
    close(server->listener);
  if (server->wake >= 0)
    close(server->wake);
  pthread_cond_destroy(&server->room);
  pthread_mutex_destroy(&server->lock);
  free(server);
}

void tug_imd_set_every(tug_imd *server, int64_t every) {
  server->every = every;
  eventfd_write(server->wake, 1);
}

void tug_imd_describe(tug_imd *server, tug_report *report) {
  tug_report_integer(report, "imd_port", server->port);
  tug_report_integer(report, "viewers", server->watching);
  tug_report_integer(report, "viewers_pausing", server->pausing);
  tug_report_integer(report, "viewers_dropped", server->expelled);
  tug_report_integer(report, "viewer_frames_sent", server->sent);
  tug_report_integer(report, "viewer_frames_dropped", server->dropped);
}

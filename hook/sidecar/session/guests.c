/* Taking on and dismissing the clients of `mdtug watch`. Each stays only while it is asked for
 * again and again, so a watcher that stalls or dies leaves nothing behind.
 *
 * While one is there, a file in the simulation's folder says so: a sidecar that takes over a held
 * step must have the same clients, and no config names these. */
#include "hook/base/clock.h"
#include "hook/base/text.h"
#include "hook/sidecar/clients/watch/shared_frames.h"
#include "hook/sidecar/master/state_page.h"
#include "hook/sidecar/session/session_state.h"

#include <errno.h>
#include <unistd.h>

static const double FRAMES_PER_SECOND = 30, RATE_SPAN_S = 0.25;
static const double FRAMES_LEASE_S = 2, DRAG_LEASE_S = 1;
/* A change of clients holds the run for a moment, so an idle watch waits for a page to come back.
 */
static const double WATCH_LEASE_S = 10, RETRY_S = 10;
static const double FARTHEST_DRAG = 1e4;
enum { FIRST_PACE = 100 };

static tug_client *find(const tug_session *session, const tug_client_type *type) {
  for (int i = 0; i < session->clients.count; i++)
    if (session->clients.all[i]->type == type)
      return session->clients.all[i];
  return NULL;
}

static bool read_drag(tug_guests *guests) {
  FILE *file = fopen(guests->drag_path, "rbe");
  bool whole = file && fread(&guests->drag, sizeof guests->drag, 1, file) == 1;
  if (file)
    fclose(file);
  guests->drag.atoms[TUG_RANGES_SIZE - 1] = 0;
  return whole;
}

tug_status tug_guests_inherit(tug_session *session, tug_error *error) {
  tug_guests *guests = &session->guests;
  tug_client_list *clients = &session->clients;
  const char *folder = session->connection.folder.path;
  snprintf(guests->frames_path, sizeof guests->frames_path, "%s/" TUG_SHARED_FRAMES_FILE, folder);
  snprintf(guests->drag_path, sizeof guests->drag_path, "%s/block-drag", folder);
  guests->watched_at = tug_now();
  guests->every = FIRST_PACE;
  const tug_plan *lost = &session->engine.plan;
  bool waiting = session->engine.flags & TUG_ENGINE_WAITING;
  if (waiting && session->connection.bare)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "'%s' is waiting for the sidecar that it lost",
                    session->connection.name);
  if (session->connection.bare ||
      (waiting && (int)lost->stream_count == clients->observer_count + 1 &&
       access(guests->frames_path, F_OK) == 0))
    TUG_TRY(tug_client_list_add_guest(clients, &tug_watch_client, guests->frames_path,
                                      &session->run, error));
  if (waiting && lost->state_bytes > tug_state_page_bytes(clients) && read_drag(guests)) {
    TUG_TRY(
        tug_client_list_add_guest(clients, &tug_drag_client, &guests->drag, &session->run, error));
    tug_drag_release(find(session, &tug_drag_client));
  }
  return TUG_OK;
}

void tug_guests_clear_files(const tug_session *session, bool all) {
  if (all || !find(session, &tug_watch_client))
    unlink(session->guests.frames_path);
  if (all || !find(session, &tug_drag_client))
    unlink(session->guests.drag_path);
}

/* A stream that holds the run for its viewer would have to give up a frame for the change. */
static bool can_change(const tug_session *session) {
  const tug_link_header *header = session->link.view.header;
  return header && !session->change.pending && (!header->paused || session->control.paused);
}

static void set_pace(tug_session *session, tug_client *client, int64_t every) {
  if (client->observing.pacing.paces[0].every != every)
    tug_run_control_pace(&session->run_control, &client->observing.pacing, 0,
                         (tug_pace){.every = every});
}

static void follow_rate(tug_guests *guests, int64_t step, double now) {
  double span = now - guests->rate_since, steps = (double)(step - guests->rate_step);
  if (span < RATE_SPAN_S)
    return;
  if (steps > 0 && guests->rate_since > 0)
    guests->every = (int64_t)fmax(1, steps / span / FRAMES_PER_SECOND);
  guests->rate_since = now;
  guests->rate_step = step;
}

void tug_guests_watch(tug_session *session) {
  tug_guests *guests = &session->guests;
  tug_client *client = find(session, &tug_watch_client);
  double now = guests->watched_at = tug_now();
  if (session->link.view.header)
    follow_rate(guests, session->link.view.header->step, now);
  if (client) {
    set_pace(session, client, guests->every);
  } else if (can_change(session) && now >= guests->next_try) {
    guests->next_try = now + RETRY_S;
    guests->watch_refusal.message[0] = 0;
    tug_reconfigure_guest(session, &(tug_client_config){&tug_watch_client, guests->frames_path},
                          NULL, &guests->watch_refusal);
  }
}

static tug_status begin_drag(tug_session *session, const tug_order *order, tug_error *error) {
  tug_guests *guests = &session->guests;
  tug_drag_settings *drag = &guests->drag;
  if (guests->keeps_other_state)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the run keeps the state of a detached bias, which a drag would replace; "
                    "attach its sidecar first");
  TUG_TRY(tug_parse_number(order->words[3], &drag->max_force, error));
  if (!(drag->max_force > 0 && drag->max_force <= TUG_GREATEST_DRAG_CAP) ||
      strlen(order->words[2]) >= sizeof drag->atoms)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a drag has a cap above 0 and up to %g, and fewer than %d bytes of atoms",
                    TUG_GREATEST_DRAG_CAP, TUG_RANGES_SIZE);
  memcpy(drag->atoms, order->words[2], sizeof drag->atoms);
  FILE *file = fopen(guests->drag_path, "wbe");
  bool written = file && fwrite(drag, sizeof *drag, 1, file) == 1;
  if (!file || fclose(file) != 0 || !written)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write %s: %s", guests->drag_path,
                    strerror(errno));
  tug_error_format(&guests->drag_refusal, "the drag has ended");
  tug_reconfigure_guest(session, &(tug_client_config){&tug_drag_client, drag}, NULL,
                        &guests->drag_refusal);
  return TUG_OK;
}

tug_status tug_guests_drag(tug_session *session, const tug_order *order, tug_error *error) {
  tug_guests *guests = &session->guests;
  tug_client *client = find(session, &tug_drag_client);
  int64_t number;
  double offset[3], now = tug_now();
  TUG_TRY(tug_parse_integer(order->words[1], &number, error));
  bool known = number == guests->drag_number, held = client && now < guests->drag_until;
  if (order->count < 5) {
    guests->drag_until = known ? 0 : guests->drag_until;
    return TUG_OK;
  }
  TUG_TRY(tug_parse_vector(order->words[4], offset, error));
  if (!(tug_dot(offset, offset) <= FARTHEST_DRAG * FARTHEST_DRAG))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a drag goes at most %g A", FARTHEST_DRAG);
  if (known != held)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s",
                    known ? guests->drag_refusal.message : "someone else is dragging");
  if (held)
    tug_drag_aim(client, offset);
  else if (client || !can_change(session) || session->control.paused)
    return TUG_OK; /* it begins at a later order */
  else
    TUG_TRY(begin_drag(session, order, error));
  guests->drag_number = number;
  guests->drag_until = now + DRAG_LEASE_S;
  return TUG_OK;
}

void tug_guests_expire(tug_session *session, double now) {
  tug_guests *guests = &session->guests;
  tug_client *watch = find(session, &tug_watch_client), *drag = find(session, &tug_drag_client);
  bool unwatched = watch && now > guests->watched_at + WATCH_LEASE_S;
  if (watch && now > guests->watched_at + FRAMES_LEASE_S)
    set_pace(session, watch, 0);
  if (drag && now >= guests->drag_until) {
    tug_drag_release(drag);
    if (can_change(session) && !session->control.paused)
      tug_reconfigure_guest(session, NULL, drag, &guests->drag_refusal);
  } else if (unwatched && !session->connection.bare && can_change(session) &&
             !session->control.paused) {
    guests->next_try = 0;
    tug_reconfigure_guest(session, NULL, watch, &guests->watch_refusal);
  }
  if (session->connection.bare && (unwatched || tug_connection_is_wanted(&session->connection)))
    session->connection.dismissed = true;
}

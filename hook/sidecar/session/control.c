/* Live control: the orders that `mdtug status`, `set` and the like send. They are served on the
 * steering thread, between evaluations, so no client needs a lock for them. */
#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/sidecar/master/state_page.h"
#include "hook/sidecar/session/session_state.h"

#include <inttypes.h>
#include <strings.h>

static const double POLL_S = 0.01;
static const double PAUSE_LEASE_S = 5; /* of a page's pause, which `watch paused` renews */
static const double WINDOW_S = 1;      /* rates are taken over one to two of these */

static tug_sample sample(const tug_session *session) {
  tug_link_header *header = session->link.view.header;
  return (tug_sample){tug_now(), atomic_load(&header->step),
                      1e-9 * (double)atomic_load(&header->nanoseconds), session->lockstep.busy_s};
}

static void report_pace(const tug_session *session, tug_report *report) {
  tug_sample now = sample(session), then = session->control.samples[0];
  double steps = (double)(now.step - then.step);
  bool moving = then.time > 0 && steps > 0;
  tug_report_integer(report, "step", now.step);
  tug_report_number(report, "steps_per_second", moving ? steps / (now.time - then.time) : 0);
  tug_report_number(report, "hook_us_per_step",
                    moving ? 1e6 * (now.hook_s - then.hook_s) / steps : 0);
  tug_report_number(report, "sidecar_us_per_step",
                    moving ? 1e6 * (now.sidecar_s - then.sidecar_s) / steps : 0);
}

static void report_client(const tug_session *session, tug_client *client, tug_report *report) {
  const tug_frame_ring *ring = session->link.view.header ? client->observing.pacing.ring : NULL;
  tug_report_open(report, NULL, '{');
  tug_report_integer(report, "client", client->number);
  tug_report_text(report, "type", client->type->schema.name);
  if (client->type->describe)
    client->type->describe(client, report);
  if (client->type->observer.observe) {
    tug_report_integer(report, "engine_holds",
                       tug_entry_of(client)->engine_holds + (ring ? ring->holds : 0));
    tug_report_integer(report, "engine_drops",
                       tug_entry_of(client)->engine_drops + (ring ? ring->drops : 0));
  }
  tug_report_close(report, '{');
}

static void write_status(tug_session *session, tug_report report) {
  tug_link_header *header = session->link.view.header;
  tug_report_open(&report, NULL, '{');
  tug_report_text(&report, "simulation", session->connection.name);
  tug_report_text(&report, "state",
                  session->control.paused        ? "paused"
                  : !header                      ? "joining"
                  : atomic_load(&header->paused) ? "held"
                                                 : "running");
  tug_report_integer(&report, "atoms", session->engine.atom_count);
  tug_report_text(&report, "device", session->engine.space == TUG_HOST ? "cpu" : "cuda");
  if (header)
    report_pace(session, &report);
  tug_report_text(&report, "placement", tug_placement_names[session->link.plan.placement]);
  tug_report_text(&report, "signal", tug_signal_names[session->link.plan.signal]);
  tug_report_text(&report, "on_loss", tug_on_loss_names[session->link.plan.on_loss]);
  tug_report_open(&report, "clients", '[');
  for (int i = 0; i < session->clients.count; i++)
    if (report.scene || !tug_is_guest(session->clients.all[i]))
      report_client(session, session->clients.all[i], &report);
  tug_report_close(&report, '[');
  if (report.scene)
    tug_report_text(&report, "refusal", session->guests.watch_refusal.message);
  tug_report_close(&report, '{');
}

static tug_status status(tug_session *session, const tug_order *order, FILE *to, tug_error *error) {
  (void)error;
  write_status(session,
               (tug_report){to, .json = order->count > 1 && !strcmp(order->words[1], "json")});
  return TUG_OK;
}

static tug_status watch(tug_session *session, const tug_order *order, FILE *to, tug_error *error) {
  (void)error;
  write_status(session, (tug_report){to, .json = true, .scene = true});
  if (order->count > 1 && session->control.pause_until > 0)
    session->control.pause_until = tug_now() + PAUSE_LEASE_S;
  tug_guests_watch(session);
  return TUG_OK;
}

static tug_status drag(tug_session *session, const tug_order *order, FILE *to, tug_error *error) {
  (void)to;
  return tug_guests_drag(session, order, error);
}

/* By its number, or by its type if it is the only one of it. */
static tug_status find_client(const tug_client_list *clients, const char *word, tug_client **found,
                              tug_error *error) {
  int64_t number = 0;
  int matches = 0;
  tug_parse_integer(word, &number, NULL);
  for (int i = 0; i < clients->count; i++)
    if (!tug_is_guest(clients->all[i]) &&
        (clients->all[i]->number == number ||
         strcasecmp(clients->all[i]->type->schema.name, word) == 0)) {
      *found = clients->all[i];
      matches++;
    }
  if (matches == 1)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_INPUT,
                  "%d clients match '%.40s'; 'mdtug status' shows their numbers", matches, word);
}

static tug_status set_one(tug_client *client, const char *assignment, bool apply,
                          tug_error *error) {
  char key[32];
  const char *value = strchr(assignment, '=');
  if (!value)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.40s' is not KEY=VALUE", assignment);
  if (!client->type->set)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it has nothing to set");
  snprintf(key, sizeof key, "%.*s", (int)(value - assignment), assignment);
  return client->type->set(client, key, value + 1, apply, error);
}

/* All the values are checked before any is taken. */
static tug_status set(tug_session *session, const tug_order *order, FILE *to, tug_error *error) {
  tug_client *client = NULL;
  TUG_TRY(find_client(&session->clients, order->words[1], &client, error));
  for (int apply = 0; apply < 2; apply++)
    for (int i = 2; i < order->count; i++)
      TUG_TRY(tug_client_blame(client, set_one(client, order->words[i], apply, error), error));
  if (session->link.view.header)
    tug_state_page_amend(&session->clients, client, session->link.view.state);
  /* The hook's springs can change only at an event that brings atoms. */
  if (session->link.view.wants_atoms && client->request.sums.springs)
    atomic_store(session->link.view.wants_atoms, 1);
  fprintf(to, "%s changes at its next step, which the sidecar logs\n", client->label);
  return TUG_OK;
}

static tug_status pause_or_resume(tug_session *session, const tug_order *order, FILE *to,
                                  tug_error *error) {
  (void)error;
  tug_link_header *header = session->link.view.header;
  bool pause = strcmp(order->words[0], "pause") == 0;
  if (pause != session->control.paused) {
    (pause ? tug_run_control_hold : tug_run_control_release)(&session->run_control);
    tug_note("%s at step %" PRId64, pause ? "paused" : "resumed",
             header ? atomic_load(&header->step) : 0);
  }
  /* A page's pause must not shorten one that someone else has asked for. */
  bool lapses = pause && order->count > 1 && !strcmp(order->words[1], "watched") &&
                (!session->control.paused || session->control.pause_until > 0);
  session->control.pause_until = lapses ? tug_now() + PAUSE_LEASE_S : 0;
  session->control.paused = pause;
  bool held = !pause && header && atomic_load(&header->paused);
  fprintf(to, "%s\n",
          pause  ? "paused"
          : held ? "resumed, but a stream still holds the run for a viewer"
                 : "running");
  return TUG_OK;
}

static tug_status detach(tug_session *session, const tug_order *order, FILE *to, tug_error *error) {
  (void)order, (void)to, (void)error;
  session->connection.dismissed = true;
  return TUG_OK;
}

static tug_status add(tug_session *session, const tug_order *order, FILE *to, tug_error *error) {
  (void)to;
  return tug_reconfigure_add(session, order->words[1], error);
}

static tug_status remove_client(tug_session *session, const tug_order *order, FILE *to,
                                tug_error *error) {
  (void)to;
  tug_client *client = NULL;
  TUG_TRY(find_client(&session->clients, order->words[1], &client, error));
  return tug_reconfigure_remove(session, client, error);
}

static tug_status carry_out(tug_session *session, const tug_order *order, FILE *to,
                            tug_error *error) {
  static const char *const names[] = {"status", "set",    "pause", "resume", "detach",
                                      "add",    "remove", "watch", "drag",   NULL};
  static const struct {
    tug_status (*run)(tug_session *, const tug_order *, FILE *, tug_error *);
    int arguments;
  } verbs[] = {{status, 0},          {set, 2},    {pause_or_resume, 0},
               {pause_or_resume, 0}, {detach, 0}, {add, 1},
               {remove_client, 1},   {watch, 0},  {drag, 1}};
  for (int i = 0; names[i]; i++) {
    if (strcmp(order->words[0], names[i]) != 0)
      continue;
    if (order->count <= verbs[i].arguments)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "'%s' needs %d arguments", names[i],
                      verbs[i].arguments);
    return verbs[i].run(session, order, to, error);
  }
  return TUG_FAIL(error, TUG_ERROR_INPUT, "this sidecar knows no '%.40s'", order->words[0]);
}

static void answer(tug_session *session, const tug_order *order) {
  char *text = NULL;
  size_t bytes = 0;
  tug_error error;
  FILE *to = open_memstream(&text, &bytes);
  tug_status result = to ? carry_out(session, order, to, &error) : TUG_NO_MEMORY(&error);
  if (to)
    fclose(to);
  /* A change of clients is answered once it has been made. */
  if (!session->change.pending || session->change.guest_refusal)
    tug_orders_answer(&session->control.channel, result, result == TUG_OK ? text : error.message);
  free(text);
}

void tug_control_serve(void *argument) {
  tug_session *session = argument;
  tug_control *control = &session->control;
  double now = tug_now();
  if (now < control->next_poll)
    return;
  control->next_poll = now + POLL_S;
  tug_link_header *header = session->link.view.header;
  if (header)
    atomic_fetch_add(&header->heartbeat, 1);
  if (header && atomic_load(&header->nanoseconds) && now - control->samples[1].time > WINDOW_S) {
    control->samples[0] = control->samples[1];
    control->samples[1] = sample(session);
    if (control->samples[0].time == 0)
      control->samples[0] = control->samples[1];
  }
  bool stopping = session->supervision && session->supervision->stopping;
  if (control->paused && (stopping || (control->pause_until > 0 && now > control->pause_until))) {
    tug_note(stopping ? "resumed, so that the engine can act on the job's signal"
                      : "resumed, since the page that paused the run is gone");
    tug_run_control_release(&session->run_control);
    control->paused = false;
    control->pause_until = 0;
  }
  tug_guests_expire(session, now);
  if (!session->change.pending && tug_orders_take(&control->channel, &control->order))
    answer(session, &control->order);
}

/* The lockstep: wait for an event and its data, run the global master, commit the reply. */
#include "hook/base/wait.h"
#include "hook/sidecar/session/session.h"

#include <inttypes.h>
#include <sys/resource.h>

static const double SLICE_S = 0.05;
/* A GPU's steps come fast and leave the cores idle, so the sidecar spins through them. */
static const tug_window AWAKE_FOR_GPU = {0, 2e-3};

static tug_status map_array(tug_session *session, const tug_array_layout *layout, int width,
                            tug_array *array, tug_error *error) {
  *array =
      (tug_array){.type = (tug_type)layout->type, .stride = layout->stride, .scale = layout->scale};
  for (int c = 0; c < width; c++)
    TUG_TRY(tug_mappings_open(&session->array_mappings, &session->connection.folder,
                              &layout->axis[c], 0, &array->axis[c], error));
  return TUG_OK;
}

static tug_source mailbox_source(const tug_link_view *view, int32_t capacity) {
  tug_source source = {.atoms.unwrapped = true};
  tug_array *arrays = source.atoms.arrays;
  arrays[TUG_POSITIONS] = tug_atoms_planar(view->positions, TUG_F64, capacity);
  arrays[TUG_VELOCITIES] = tug_atoms_planar(view->velocities, TUG_F64, capacity);
  arrays[TUG_IMAGES] = tug_atoms_planar(view->images, TUG_I32, capacity);
  arrays[TUG_FIXED] = tug_atoms_planar(view->fixed, TUG_I32, 0);
  return source;
}

tug_status tug_lockstep_connect(tug_session *session, const tug_layout *layout, tug_error *error) {
  const tug_link_view *view = &session->view;
  bool in_place = session->plan.placement == TUG_IN_PLACE;
  int32_t count = in_place ? session->engine.domain_count : 1;
  tug_source sources[TUG_MAX_DOMAINS] = {0};
  if (!in_place)
    sources[0] = mailbox_source(view, session->plan.capacity);
  for (int32_t d = 0; in_place && d < count; d++) {
    const tug_domain_layout *domain = &layout->domains[d];
    void *slots;
    TUG_TRY(tug_mappings_open(&session->link_mappings, &session->connection.folder, &domain->slots,
                              sizeof(int32_t) * (size_t)session->plan.capacity, &slots, error));
    sources[d].slots = slots;
    for (int role = 0; role < TUG_ROLE_COUNT; role++)
      TUG_TRY(map_array(session, &domain->arrays[role], tug_role_width(role),
                        &sources[d].atoms.arrays[role], error));
  }
  session->connected = true;
  session->generation = layout->generation;
  if (session->plan.center_count)
    tug_master_condense(session->master, view, session->engine.domain_count);
  return tug_master_connect(session->master, sources, count, view->totals, view->bias, error);
}

/* The engine is about to free its arrays, and waits for this. */
static tug_status release_if_recalled(tug_session *session, tug_error *error) {
  if (!session->connected || atomic_load(&session->view.header->generation) == session->generation)
    return TUG_OK;
  tug_mappings_close(&session->array_mappings);
  session->connected = false;
  return tug_connection_ask(&session->connection, TUG_RELEASE, NULL, error);
}

static bool is_over(tug_session *session) {
  return atomic_load(&session->view.header->closure) != TUG_OPEN ||
         tug_connection_is_ending(&session->connection) || session->observers_failed;
}

/* An engine that closed the link before it went has not died. */
static tug_status check_engine(tug_session *session, tug_error *error) {
  tug_status status = tug_connection_check(&session->connection, error);
  return atomic_load(&session->view.header->closure) == TUG_OPEN ? status : TUG_OK;
}

static tug_window plan_wait(tug_session *session) {
  if (session->engine.space != TUG_HOST)
    return AWAKE_FOR_GPU;
  if (session->plan.signal == TUG_ZMQ) /* whose time-outs are in whole milliseconds */
    return TUG_BRIEF_WINDOW;
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return tug_spin_policy_plan(&session->spin_policy, usage.ru_nivcsw);
}

/* An engine may pause for any time, so this waits as long as it lives. NULL means that it is over.
 */
static tug_status await_event(tug_session *session, const tug_event **event, tug_error *error) {
  tug_link_header *header = session->view.header;
  tug_connection *connection = &session->connection;
  uint64_t next = session->answered + 1;
  bool zmq = session->plan.signal == TUG_ZMQ;
  tug_window awake = plan_wait(session);
  double start = tug_now();
  *event = NULL;
  for (int turn = 0;; turn++) {
    uint32_t seen = tug_bell_read(&header->for_steering);
    tug_control_serve(session);
    if (is_over(session) || tug_reconfigure_is_due(session))
      return TUG_OK;
    bool posted = (zmq ? connection->heard : atomic_load(&header->posted)) >= next;
    /* After the test above, since a recall comes before the events that follow it. */
    TUG_TRY(release_if_recalled(session, error));
    if (posted)
      break;
    if (turn)
      TUG_TRY(check_engine(session, error));
    double waited_s = tug_now() - start;
    bool early = waited_s < awake.from_s;
    double spin_s = early ? 0 : awake.until_s - waited_s;
    double sleep_s = early ? awake.from_s - waited_s : SLICE_S;
    if (zmq && connection->heard < next)
      tug_connection_listen(connection, spin_s, sleep_s);
    else if (!zmq)
      tug_bell_wait(&header->for_steering, seen, spin_s, sleep_s);
  }
  tug_spin_policy_record(&session->spin_policy, tug_now() - start);
  /* The event was sent when its work was queued; the data is there once the stream has got to it.
   */
  for (double since = tug_now();
       !tug_link_ready(header->ready, session->engine.domain_count, next);) {
    if (is_over(session))
      return TUG_OK;
    if (tug_now() - since > SLICE_S)
      TUG_TRY(check_engine(session, error));
    tug_wait_back_off(since);
  }
  /* A closed link lets the stream run on, so the data may be a later step's. */
  if (!is_over(session))
    *event = &tug_link_slot(header, next)->event;
  return TUG_OK;
}

static tug_status check_mailbox(const tug_session *session, const tug_event *event,
                                tug_error *error) {
  for (int32_t j = 0; session->view.stamps && j < session->roster.count; j++)
    if (session->view.stamps[j] != (uint32_t)event->sequence)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64 ", atom %d is in none of the engine's domains",
                      event->step, session->roster.ids[j]);
  return TUG_OK;
}

static tug_status answer(tug_session *session, const tug_event *shared, tug_error *error) {
  const tug_link_view *view = &session->view;
  tug_connection *connection = &session->connection;
  tug_event event = *shared;
  double since = tug_now();
  if (!session->connected) {
    TUG_TRY(tug_connection_ask(connection, TUG_LAYOUT, NULL, error));
    TUG_TRY(tug_lockstep_connect(session, &connection->message.body.layout, error));
  }
  if (!(event.flags & TUG_EVENT_CONDENSED))
    TUG_TRY(check_mailbox(session, &event, error));
  tug_reply reply;
  TUG_TRY(tug_master_evaluate(session->master, &event, &reply, error));
  reply.sequence = ++session->answered;
  if (reply.relist)
    memcpy(view->roster, session->roster.ids, sizeof(int32_t) * (size_t)session->plan.capacity);
  tug_client_list_save(&session->clients, session->roster.digest, view->state[reply.sequence % 2]);
  tug_link_slot(view->header, reply.sequence)->reply = reply;
  if (session->plan.signal == TUG_ZMQ)
    tug_channel_send(&connection->channel, NULL, TUG_REPLY,
                     &(tug_notice){reply.sequence, event.step});
  else
    tug_link_commit(view->header, reply.sequence);
  session->control.busy_s += tug_now() - since;
  for (int s = 0; (event.flags & TUG_EVENT_NEW_STEP) && s < session->clients.observer_count; s++) {
    tug_client *client = session->clients.observers[s];
    if (client->type->notice)
      client->type->notice(client, &event, &reply);
  }
  return TUG_OK;
}

tug_status tug_lockstep_run(tug_session *session, tug_error *error) {
  for (;;) {
    const tug_event *event;
    tug_status status = await_event(session, &event, error);
    if (status == TUG_OK && event)
      status = answer(session, event, error);
    /* Whatever fails once the link is closed fails because of that. */
    if (status != TUG_OK || !event)
      return atomic_load(&session->view.header->closure) == TUG_OPEN ? status : TUG_OK;
  }
}

/* All that can be wrong with a config is found before ATTACH, while the simulation is untouched. */
#include "hook/sidecar/session/session.h"

#include "hook/base/log.h"
#include "hook/sidecar/master/state_page.h"
#include "hook/sidecar/session/engine_topology.h"
#include "hook/sidecar/session/heartbeat.h"
#include "hook/sidecar/session/session_state.h"
#include "hook/sidecar/session/sums_plan.h"

#include <inttypes.h>

_Static_assert(+TUG_OBSERVER_MARKS == TUG_FRAME_MARKS, "the link holds each mark");

static tug_status greet(tug_session *session, const tug_config *config, double wait_s,
                        const _Atomic bool *interrupted, tug_error *error) {
  tug_connection *connection = &session->connection;
  if (!config->simulation)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the config needs 'simulation: NAME' to attach");
  TUG_TRY(tug_connection_open(connection, config->simulation, wait_s, interrupted, error));
  TUG_TRY(tug_connection_ask(connection, TUG_HELLO, NULL, error));
  const tug_description *engine = &session->engine;
  session->engine = connection->message.body.description;
  if (engine->atom_count < 1 || engine->atom_count > TUG_MAX_ATOMS || engine->domain_count < 1 ||
      engine->domain_count > TUG_MAX_DOMAINS || engine->space > TUG_CUDA_DEVICE)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "'%s' sent an impossible description",
                    config->simulation);
  return tug_engine_topology_merge(&connection->folder, engine, &session->structure, error);
}

static tug_status restore(tug_session *session, tug_restoration *restoration, tug_error *error) {
  const tug_handle *handle = &session->engine.state;
  if (handle->kind != TUG_SHARED_FILE)
    return TUG_OK;
  tug_mappings mappings = {0};
  void *page;
  tug_status status =
      tug_mappings_open(&mappings, &session->connection.folder, handle, 1, &page, error);
  if (status == TUG_OK)
    status = tug_state_page_restore(&session->clients, page, handle->length, restoration, error);
  tug_mappings_close(&mappings);
  return status;
}

static tug_status make_plan(tug_session *session, tug_error *error) {
  const tug_config *config = session->config;
  const tug_description *engine = &session->engine;
  TUG_TRY(
      tug_roster_create(&session->clients, engine->atom_count, &session->lockstep.roster, error));
  tug_reasoned_plan choice;
  TUG_TRY(
      tug_plan_make(config, engine, &session->clients, &session->lockstep.roster, &choice, error));
  tug_plan *plan = &session->link.plan;
  *plan = choice.plan;
  plan->relinks = true;
  session->link.frame_path = choice.frames;
  if (session->connection.bare || session->change.guest_refusal || session->change.same_clients)
    return TUG_OK;
  if (plan->capacity) {
    tug_note("placement %s: %s", tug_placement_names[plan->placement], choice.placement_reason);
    tug_note("signal %s: %s", tug_signal_names[plan->signal], choice.signal_reason);
  }
  tug_sums_plan_note(plan, &session->lockstep.roster);
  tug_frame_plan_note(plan, choice.frames, &session->clients);
  return TUG_OK;
}

/* Making a CUDA context is slow, so it is done while the engine still runs freely. */
static tug_status make_master(tug_session *session, tug_error *error) {
  const tug_plan *plan = &session->link.plan;
  tug_space space =
      plan->placement == TUG_IN_PLACE && plan->capacity ? session->engine.space : TUG_HOST;
  if (!session->stream && (space != TUG_HOST || plan->snapshot_space != TUG_HOST)) {
    const tug_gpu *gpu;
    TUG_TRY(tug_gpu_get(&gpu, error));
    TUG_TRY(gpu->open(session->engine.gpu_uuid, &session->stream, error));
  }
  if (!plan->capacity)
    return TUG_OK;
  return tug_master_create(&session->clients, &session->lockstep.roster, session->structure, space,
                           space == TUG_HOST ? NULL : session->stream, &session->lockstep.master,
                           error);
}

static tug_status map_link(tug_session *session, const tug_layout *layout, tug_error *error) {
  const tug_folder *folder = &session->connection.folder;
  tug_mappings *mappings = &session->link.mappings;
  int32_t atom_count = session->engine.atom_count;
  tug_link_sizes sizes =
      tug_link_lay_out(&session->link.plan, atom_count, NULL, NULL, &session->link.view);
  void *link, *exchange;
  TUG_TRY(tug_mappings_open(mappings, folder, &layout->link, sizes.link, &link, error));
  TUG_TRY(tug_mappings_open(mappings, folder, &layout->exchange, sizes.exchange, &exchange, error));
  TUG_TRY(tug_mappings_open(mappings, folder, &layout->snapshots, sizes.snapshots,
                            &session->link.snapshots, error));
  tug_link_lay_out(&session->link.plan, atom_count, link, exchange, &session->link.view);
  session->link.handle = layout->link;
  if (layout->staged)
    tug_note("%u of the engine's arrays cannot be exported, so it makes a staged copy of them at "
             "each step; 'placement: mailbox' would copy only the listed atoms",
             layout->staged);
  return session->link.plan.capacity ? tug_lockstep_connect(&session->lockstep, layout, error)
                                     : TUG_OK;
}

static void connect_run_control(tug_session *session, tug_link_header *header) {
  for (int s = 0; s < session->clients.observer_count; s++) {
    tug_client *client = session->clients.observers[s];
    if (client->observing.pacing.ring) {
      tug_entry_of(client)->engine_holds += atomic_load(&client->observing.pacing.ring->holds);
      tug_entry_of(client)->engine_drops += atomic_load(&client->observing.pacing.ring->drops);
    }
    tug_run_control_connect_pacing(&session->run_control, &client->observing.pacing,
                                   header ? &header->frames[s] : NULL);
  }
  tug_run_control_connect(&session->run_control, header);
}

static void leave_link(tug_session *session) {
  connect_run_control(session, NULL);
  tug_lockstep_leave(&session->lockstep);
  tug_mappings_close(&session->link.mappings);
  session->link.view = (tug_link_view){0};
  memset(session->control.samples, 0, sizeof session->control.samples);
}

static tug_status begin(tug_session *session, tug_error *error) {
  tug_link_header *header = session->link.view.header;
  if (session->link.plan.capacity) {
    memcpy(session->link.view.roster, session->lockstep.roster.ids,
           sizeof(int32_t) * (size_t)session->link.plan.capacity);
    tug_state_page_save(&session->clients, session->lockstep.roster.digest,
                        session->link.view.state, 0);
  }
  for (int s = 0; s < session->clients.observer_count; s++)
    memcpy(header->frames[s].marks[0], session->clients.observers[s]->observing.marks,
           sizeof header->frames[s].marks[0]);
  session->connection.heard = 0;
  connect_run_control(session, header);
  atomic_store(&header->started, 1);
  if (atomic_load(&header->closure) == TUG_LATE)
    return TUG_FAIL(error, TUG_ERROR_LOST,
                    "the simulation gave up waiting for this sidecar to start");
  return TUG_OK;
}

static tug_status take_over(tug_session *session, const tug_acceptance *acceptance,
                            tug_error *error) {
  tug_link_header *header = session->link.view.header;
  session->lockstep.answered = acceptance->answered;
  if (session->connection.heard < acceptance->posted)
    session->connection.heard = acceptance->posted;
  for (int s = 0; s < session->clients.observer_count; s++) {
    tug_frame_ring *ring = &header->frames[s];
    memcpy(session->clients.observers[s]->observing.marks,
           ring->marks[atomic_load(&ring->taken) % 2], sizeof ring->marks[0]);
  }
  session->run.resuming = true;
  TUG_TRY(tug_client_list_start(&session->clients, 0, &session->run, error));
  session->run.resuming = false;
  connect_run_control(session, header);
  return TUG_OK;
}

/* The hook builds a link at its next post, which may be long in coming. */
static tug_status enter_link(tug_session *session, const tug_acceptance *acceptance,
                             tug_error *error) {
  tug_connection *connection = &session->connection;
  tug_status status = tug_connection_ask(connection, TUG_LAYOUT, NULL, error);
  session->link.run_ended = status == TUG_STOP_REQUESTED;
  if (session->link.run_ended ||
      (status == TUG_ERROR_UNAVAILABLE && tug_connection_is_ending(connection)))
    return TUG_OK;
  TUG_TRY(status);
  TUG_TRY(map_link(session, &connection->message.body.layout, error));
  tug_state_page_forget(&session->clients);
  tug_guests_clear_files(session, false);
  if (session->supervision)
    session->supervision->joined = true;
  return acceptance->resumed ? take_over(session, acceptance, error) : begin(session, error);
}

static tug_status join(tug_session *session, tug_error *error) {
  tug_connection *connection = &session->connection;
  tug_plan *plan = &session->link.plan;
  tug_restoration restored = {0};
  TUG_TRY(restore(session, &restored, error));
  session->guests.keeps_other_state = !session->clients.steering_count && restored.first_identity &&
                                      restored.first_identity != TUG_DRAG_IDENTITY;
  TUG_TRY(make_plan(session, error));
  TUG_TRY(make_master(session, error));
  plan->resume = (session->engine.flags & TUG_ENGINE_WAITING) &&
                 (!plan->capacity || (restored.same_clients &&
                                      restored.roster_digest == session->lockstep.roster.digest));
  if (restored.migrated && (session->engine.flags & TUG_ENGINE_WAITING))
    tug_note("the lost sidecar was of release 0.1.0; only that release can answer a step that is "
             "held for it");
  session->engine.flags &= ~(uint32_t)TUG_ENGINE_WAITING;
  /* A lost sidecar's files are opened only once the link says how far they were committed. */
  if (!plan->resume)
    TUG_TRY(tug_client_list_start(&session->clients, 0, &session->run, error));
  TUG_TRY(tug_orders_listen(&connection->folder, &session->control.channel, error));
  TUG_TRY(tug_connection_ask(connection, TUG_ATTACH, plan, error));
  tug_acceptance acceptance = connection->message.body.acceptance;
  if (plan->resume && !acceptance.resumed)
    TUG_TRY(tug_client_list_start(&session->clients, 0, &session->run, error));
  tug_note("%s '%s' (%d atoms on the %s)", acceptance.resumed ? "taking over" : "joining",
           connection->name, session->engine.atom_count,
           session->engine.space == TUG_HOST ? "CPU" : "GPU");
  connection->idle = tug_control_serve;
  connection->idle_user = session;
  return enter_link(session, &acceptance, error);
}

/* The old link stays paused, and so holds the engine until the hook has closed it. */
static tug_status change_clients(tug_session *session, tug_error *error) {
  TUG_TRY(tug_observers_stop(&session->observers, true, error));
  bool changed = tug_reconfigure_make(session);
  if (changed)
    leave_link(session);
  tug_run_control_release(&session->run_control);
  if (!changed)
    return TUG_OK;
  TUG_TRY(make_plan(session, error));
  TUG_TRY(make_master(session, error));
  TUG_TRY(tug_connection_ask(&session->connection, TUG_REPLACE, &session->link.plan, error));
  tug_reconfigure_confirm(session);
  return enter_link(session, &(tug_acceptance){0}, error);
}

static tug_status report_end(tug_session *session, tug_error *error) {
  tug_closure closure = tug_link_end_closure(&session->link);
  connect_run_control(session, NULL);
  for (int s = 0; s < session->clients.observer_count; s++) {
    const tug_client *client = session->clients.observers[s];
    if (tug_is_guest(client))
      continue;
    if (tug_entry_of(client)->engine_holds)
      tug_note("%s held the engine back at %" PRId64 " frames, so as to lose none", client->label,
               tug_entry_of(client)->engine_holds);
    if (tug_entry_of(client)->engine_drops)
      tug_note("%s was behind at %" PRId64 " frames, which the engine dropped", client->label,
               tug_entry_of(client)->engine_drops);
  }
  if (closure == TUG_LATE)
    return TUG_FAIL(error, TUG_ERROR_LOST,
                    "this sidecar missed the simulation's deadline of %g s, and was dropped",
                    session->link.plan.timeout_s);
  if (closure == TUG_DIED)
    return TUG_FAIL(error, TUG_ERROR_LOST,
                    "the simulation closed the link after an error of its own");
  TUG_TRY(tug_client_list_stop(&session->clients, error));
  tug_guests_clear_files(session, true);
  tug_note("%s",
           closure == TUG_ENDED ? "the simulation has ended" : "detached; the simulation runs on");
  return TUG_OK;
}

static bool serve_orders(void *session) {
  tug_control_serve(session);
  tug_reconfigure_heed_engine(session);
  return tug_reconfigure_is_due(session);
}

static tug_status serve(tug_session *session, tug_error *error) {
  while (session->link.view.header) {
    TUG_TRY(tug_observers_start(&session->observers, error));
    TUG_TRY(tug_lockstep_run(&session->lockstep, error));
    if (!session->change.pending || tug_link_end_closure(&session->link) != TUG_OPEN ||
        session->observers.failed || tug_connection_is_ending(&session->connection))
      break;
    tug_heartbeat heartbeat;
    TUG_TRY(
        tug_heartbeat_start(&heartbeat, &session->connection.folder, &session->link.handle, error));
    tug_status status = change_clients(session, error);
    tug_heartbeat_stop(&heartbeat);
    TUG_TRY(status);
  }
  /* Only the user's wish is a clean detach. After a failure the run's on_loss applies. */
  if (!session->observers.failed && tug_link_end_closure(&session->link) == TUG_OPEN)
    TUG_TRY(tug_connection_ask(&session->connection, TUG_DETACH, NULL, error));
  TUG_TRY(tug_observers_stop(&session->observers, true, error));
  return report_end(session, error);
}

static tug_status run_session(tug_session *session, double wait_s, const _Atomic bool *interrupted,
                              tug_error *error) {
  TUG_TRY(greet(session, session->config, wait_s, interrupted, error));
  session->run = (tug_run){.structure = session->structure,
                           .whole = session->engine.flags & TUG_ENGINE_WHOLE,
                           .fields = session->engine.fields,
                           .run_control = &session->run_control,
                           .simulation = session->config->simulation,
                           .folder = session->config->folder,
                           .suffix = session->config->replica.suffix,
                           .interrupted = interrupted};
  if (session->config->keeps_state) {
    snprintf(session->state_prefix, sizeof session->state_prefix, "%s/%s", session->config->folder,
             session->config->simulation);
    session->run.state_prefix = session->state_prefix;
  }
  TUG_TRY(tug_client_list_add(&session->clients, session->config, &session->run, error));
  /* A client that is added live gets no default state: in the next job, its number is another's. */
  session->run.state_prefix = NULL;
  TUG_TRY(tug_reconfigure_repeat(session, error));
  TUG_TRY(tug_guests_inherit(session, error));
  TUG_TRY(join(session, error));
  return serve(session, error);
}

tug_status tug_attach(const tug_config *config, tug_structure **structure, double wait_s,
                      const _Atomic bool *interrupted, tug_error *error) {
  return tug_attach_supervised(config, structure, wait_s, interrupted, NULL, error);
}

tug_status tug_attach_supervised(const tug_config *config, tug_structure **structure, double wait_s,
                                 const _Atomic bool *interrupted, tug_supervision *supervision,
                                 tug_error *error) {
  tug_session *session = calloc(1, sizeof *session);
  if (!session)
    return TUG_NO_MEMORY(error);
  session->config = config;
  session->supervision = supervision;
  session->connection.folder.lock = -1;
  session->connection.bare = config->bare;
  session->structure = *structure;
  session->link = (tug_link_end){&session->connection, .engine = &session->engine};
  session->observers =
      (tug_observers){&session->link, &session->clients, .run_control = &session->run_control};
  session->lockstep = (tug_lockstep){&session->link, &session->clients, serve_orders,
                                     &session->observers.failed, .user = session};
  pthread_mutex_init(&session->run_control.mutex, NULL);
  tug_status status = run_session(session, wait_s, interrupted, error);
  tug_observers_stop(&session->observers, false, NULL);
  leave_link(session);
  tug_client_list_destroy(&session->clients);
  tug_reconfigure_free(&session->change);
  const tug_gpu *gpu;
  if (session->stream && tug_gpu_get(&gpu, NULL) == TUG_OK)
    gpu->close(session->stream);
  tug_channel_close(&session->control.channel);
  /* Last, for the engine frees the memory once the lock is released. */
  tug_connection_close(&session->connection);
  pthread_mutex_destroy(&session->run_control.mutex);
  *structure = session->structure;
  free(session);
  return status;
}

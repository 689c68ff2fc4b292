#include "hook/sidecar/session/lockstep.h"

#include "hook/base/wait.h"
#include "hook/sidecar/master/state_page.h"

#include <inttypes.h>
#include <sys/resource.h>

/* A GPU's steps come fast and leave the cores idle, so the sidecar spins through them. */
static const tug_window AWAKE_FOR_GPU = {0, 2e-3};

static tug_status map_array(tug_lockstep *self, const tug_array_layout *layout, int width,
                            tug_array *array, tug_error *error) {
  *array =
      (tug_array){.type = (tug_type)layout->type, .stride = layout->stride, .scale = layout->scale};
  for (int c = 0; c < width; c++)
    TUG_TRY(tug_mappings_open(&self->array_mappings, &self->link->connection->folder,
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

tug_status tug_lockstep_connect(tug_lockstep *self, const tug_layout *layout, tug_error *error) {
  const tug_link_view *view = &self->link->view;
  bool in_place = self->link->plan.placement == TUG_IN_PLACE;
  int32_t count = in_place ? self->link->engine->domain_count : 1;
  tug_source sources[TUG_MAX_DOMAINS] = {0};
  if (!in_place)
    sources[0] = mailbox_source(view, self->link->plan.capacity);
  for (int32_t d = 0; in_place && d < count; d++) {
    const tug_domain_layout *domain = &layout->domains[d];
    void *slots;
    TUG_TRY(tug_mappings_open(&self->link->mappings, &self->link->connection->folder,
                              &domain->slots, sizeof(int32_t) * (size_t)self->link->plan.capacity,
                              &slots, error));
    sources[d].slots = slots;
    for (int role = 0; role < TUG_ROLE_COUNT; role++)
      TUG_TRY(map_array(self, &domain->arrays[role], tug_role_width(role),
                        &sources[d].atoms.arrays[role], error));
  }
  self->connected = true;
  self->generation = layout->generation;
  if (self->link->plan.sums.count)
    tug_master_take_sums(self->master, view, self->link->engine->domain_count);
  return tug_master_connect(self->master, sources, count, view->totals, view->bias, error);
}

/* The engine is about to free its arrays, and waits for this. */
static tug_status release_if_recalled(tug_lockstep *self, tug_error *error) {
  if (!self->connected || atomic_load(&self->link->view.header->generation) == self->generation)
    return TUG_OK;
  tug_mappings_close(&self->array_mappings);
  self->connected = false;
  return tug_connection_ask(self->link->connection, TUG_RELEASE, NULL, error);
}

static bool is_over(tug_lockstep *self) {
  return tug_link_end_closure(self->link) != TUG_OPEN ||
         tug_connection_is_ending(self->link->connection) || *self->observers_failed;
}

/* An engine that closed the link before it went has not died. */
static tug_status check_engine(tug_lockstep *self, tug_error *error) {
  tug_status status = tug_connection_check(self->link->connection, error);
  return tug_link_end_closure(self->link) == TUG_OPEN ? status : TUG_OK;
}

static tug_window plan_wait(tug_lockstep *self) {
  if (self->link->engine->space != TUG_HOST)
    return AWAKE_FOR_GPU;
  if (self->link->plan.signal == TUG_ZMQ) /* whose time-outs are in whole milliseconds */
    return TUG_BRIEF_WINDOW;
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return tug_spin_policy_plan(&self->spin_policy, usage.ru_nivcsw);
}

/* The partials of a summed event follow its `ready` words, and each says for itself that it is new.
 * `*arrived` counts those that are known to be. */
static bool has_data(const tug_lockstep *self, uint64_t sequence, int64_t *arrived) {
  const tug_link_view *view = &self->link->view;
  const tug_plan_sums *sums = &self->link->plan.sums;
  if (!tug_link_ready(view->header->ready, self->link->engine->domain_count, sequence))
    return false;
  return !(tug_link_slot(view->header, sequence)->event.flags & TUG_EVENT_SUMMED) ||
         tug_partials_arrived(view->partials, (int64_t)sums->partial_count * sums->domain_count,
                              (uint32_t)sequence, arrived);
}

/* An engine may pause for any time, so this waits as long as it lives. NULL means that it is over.
 */
static tug_status await_event(tug_lockstep *self, const tug_event **event, tug_error *error) {
  tug_link_header *header = self->link->view.header;
  tug_connection *connection = self->link->connection;
  uint64_t next = self->answered + 1;
  bool zmq = self->link->plan.signal == TUG_ZMQ;
  tug_window awake = plan_wait(self);
  double start = tug_now();
  *event = NULL;
  for (int turn = 0;; turn++) {
    uint32_t seen = tug_bell_read(&header->for_steering);
    if (self->between(self->user) || is_over(self))
      return TUG_OK;
    bool posted = (zmq ? connection->heard : atomic_load(&header->posted)) >= next;
    /* After the test above, since a recall comes before the events that follow it. */
    TUG_TRY(release_if_recalled(self, error));
    if (posted)
      break;
    if (turn)
      TUG_TRY(check_engine(self, error));
    double waited_s = tug_now() - start;
    bool early = waited_s < awake.from_s;
    double spin_s = early ? 0 : awake.until_s - waited_s;
    double sleep_s = early ? awake.from_s - waited_s : TUG_WAIT_SLICE_S;
    if (zmq && connection->heard < next)
      tug_connection_listen(connection, spin_s, sleep_s);
    else if (!zmq)
      tug_bell_wait(&header->for_steering, seen, spin_s, sleep_s);
  }
  tug_spin_policy_record(&self->spin_policy, tug_now() - start);
  /* The event was sent when its work was queued; the data is there once the stream has got to it.
   */
  int64_t arrived = 0;
  for (double since = tug_now(); !has_data(self, next, &arrived);) {
    if (is_over(self))
      return TUG_OK;
    if (tug_now() - since > TUG_WAIT_SLICE_S)
      TUG_TRY(check_engine(self, error));
    tug_wait_back_off(since);
  }
  /* A closed link lets the stream run on, so the data may be a later step's. */
  if (!is_over(self))
    *event = &tug_link_slot(header, next)->event;
  return TUG_OK;
}

static tug_status check_mailbox(const tug_lockstep *self, const tug_event *event,
                                tug_error *error) {
  const tug_roster *roster = &self->roster;
  bool summed = event->flags & TUG_EVENT_SUMMED;
  int32_t count = !self->link->view.stamps ? 0 : summed ? roster->listed_count : roster->count;
  for (int32_t i = 0; i < count; i++) {
    int32_t entry = summed ? roster->listed[i] : i;
    if (self->link->view.stamps[entry] != (uint32_t)event->sequence)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                      "at step %" PRId64 ", atom %d is in none of the engine's domains",
                      event->step, roster->ids[entry]);
  }
  return TUG_OK;
}

static tug_status answer(tug_lockstep *self, const tug_event *shared, tug_error *error) {
  const tug_link_view *view = &self->link->view;
  tug_connection *connection = self->link->connection;
  tug_event event = *shared;
  double since = tug_now();
  if (!self->connected) {
    TUG_TRY(tug_connection_ask(connection, TUG_LAYOUT, NULL, error));
    TUG_TRY(tug_lockstep_connect(self, &connection->message.body.layout, error));
  }
  TUG_TRY(check_mailbox(self, &event, error));
  tug_reply reply;
  TUG_TRY(tug_master_evaluate(self->master, &event, &reply, error));
  reply.sequence = ++self->answered;
  if (reply.relist)
    memcpy(view->roster, self->roster.ids, sizeof(int32_t) * (size_t)self->link->plan.capacity);
  tug_state_page_save(self->clients, self->roster.digest, view->state, reply.sequence);
  tug_link_slot(view->header, reply.sequence)->reply = reply;
  if (self->link->plan.signal == TUG_ZMQ)
    tug_channel_send(&connection->channel, NULL, TUG_REPLY,
                     &(tug_notice){reply.sequence, event.step});
  else
    tug_link_commit(view->header, reply.sequence);
  self->busy_s += tug_now() - since;
  if (tug_is_new_step(&tug_entry_of(self->clients->steering[0])->evaluation))
    tug_client_list_commit(self->clients, event.step, event.time, reply.energy, reply.net_force);
  for (int i = 0; i < self->clients->steering_count; i++) {
    tug_client *client = self->clients->steering[i];
    if (client->type->steering.replied)
      TUG_TRY(tug_client_blame(client, client->type->steering.replied(client, error), error));
  }
  return TUG_OK;
}

tug_status tug_lockstep_run(tug_lockstep *self, tug_error *error) {
  for (;;) {
    const tug_event *event;
    tug_status status = await_event(self, &event, error);
    if (status == TUG_OK && event)
      status = answer(self, event, error);
    /* Whatever fails once the link is closed fails because of that. */
    if (status != TUG_OK || !event)
      return tug_link_end_closure(self->link) == TUG_OPEN ? status : TUG_OK;
  }
}

void tug_lockstep_leave(tug_lockstep *self) {
  tug_master_destroy(self->master);
  tug_mappings_close(&self->array_mappings);
  tug_roster_destroy(&self->roster);
  self->master = NULL;
  self->connected = false;
  self->answered = 0;
}

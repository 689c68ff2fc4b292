/* Streams frames to files, viewers and subscribers, and takes viewers' forces back. Files and
 * subscribers share one pace. Viewers have the other, which is 0 while there are none. */
#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/sidecar/clients/stream/fitting.h"
#include "hook/sidecar/clients/stream/structure.h"
#include "hook/sidecar/clients/stream/view.h"

#include <inttypes.h>
#include <strings.h>

enum { LIVE_INTERVAL = 100, OWN_PACE = 0 };

typedef struct stream {
  tug_run_control *run_control;
  int64_t every;
  tug_stream_view view;
  tug_stream_fitting fitting;
  tug_stream_files files;
  tug_stream_structure structure;
  tug_imd *imd;
  tug_pushes *pushes;
  tug_publisher *publisher;
  _Atomic int64_t frames;
  bool warned_empty;
} stream;

static bool has_files(const tug_stream_settings *s) {
  return tug_stream_first_file(s);
}

static bool is_lossless(const tug_stream_settings *s) {
  return has_files(s) || s->publish.wait;
}

static bool uses_own_pace(const tug_stream_settings *s) {
  return has_files(s) || s->publish.given;
}

static uint32_t fields_to_send(const tug_stream_settings *s) {
  const tug_send_settings send =
      s->send.given ? s->send : (tug_send_settings){false, true, true, true};
  bool vectors = s->trr || s->publish.given || (s->imd.given && s->imd.version == 3);
  return (send.energies && (s->publish.given || s->imd.given) ? TUG_FIELD_ENERGIES : 0) |
         (send.velocities && vectors ? TUG_FIELD_VELOCITIES : 0) |
         (send.forces && vectors ? TUG_FIELD_TOTALS : 0);
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  stream *self = client->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  self->run_control = run->replay_interval ? run->playback : run->run_control;
  self->every = s->every ? s->every : run->replay_interval ? 1 : LIVE_INTERVAL;
  client->observing.pacing.paces[OWN_PACE] = (tug_pace){self->every, is_lossless(s)};
  client->observing.fields = fields_to_send(s) & run->fields;
  TUG_TRY(tug_stream_view_create(&self->view, s, run->structure, error));
  if (s->fit)
    TUG_TRY(tug_stream_fitting_create(&self->fitting, client, run, error));
  client->observing.ids = self->view.needed;
  client->observing.count = self->view.needed_count;
  client->observing.wraps = self->view.wraps;
  if (!self->view.changing)
    tug_note("%s: %d atoms", client->label, self->view.count);
  if (!s->imd.forces || !run->run_control)
    return TUG_OK;
  return tug_pushes_create(client, run, self->view.ids, self->view.count, s->imd.max_force,
                           &self->pushes, error);
}

static tug_status open_ports(tug_client *client, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  stream *self = client->self;
  const tug_stream_view *view = &self->view;
  int32_t atom_count = view->structure->atom_count;
  if (s->publish.given)
    TUG_TRY(tug_publisher_open(&s->publish, client->label, self->run_control, atom_count,
                               view->changing ? atom_count : view->count, &self->publisher, error));
  if (!s->imd.given)
    return TUG_OK;
  tug_imd_setup setup = {.settings = &s->imd,
                         .format = {.version = (int)s->imd.version,
                                    .ids = view->ids,
                                    .count = view->count,
                                    .atom_count = atom_count,
                                    .wrapped = view->wraps,
                                    .fields = client->observing.fields},
                         .client = client,
                         .run_control = self->run_control,
                         .pushes = self->pushes,
                         .every = self->every};
  if (s->imd.version == 2)
    setup.format.fields &= TUG_FIELD_ENERGIES;
  return tug_imd_open(&setup, &self->imd, error);
}

/* A config may be replayed while its live run has the ports, and a replay that waits for no one can
 * do without them. */
static tug_status open_replay_ports(tug_client *client, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  stream *self = client->self;
  tug_status status = open_ports(client, error);
  if (status == TUG_OK || s->imd.wait || s->publish.wait)
    return status;
  tug_note("warning: %s: %s; the replay goes on without its ports", client->label, error->message);
  tug_imd_close(self->imd);
  tug_publisher_close(self->publisher);
  self->imd = NULL;
  self->publisher = NULL;
  return TUG_OK;
}

/* A stream for viewers alone takes one frame of its own, for the PDB. */
static void end_own_pace_if_idle(tug_client *client) {
  stream *self = client->self;
  if (self->run_control && !uses_own_pace(client->settings) && !self->structure.awaits_frame)
    tug_run_control_pace(self->run_control, &client->observing.pacing, OWN_PACE, (tug_pace){0});
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  stream *self = client->self;
  const tug_stream_view *view = &self->view;
  TUG_TRY(tug_stream_files_open(&self->files, client, run, view->count, error));
  if (!view->changing)
    TUG_TRY(
        tug_stream_structure_open(&self->structure, client, run, view->ids, view->count, error));
  end_own_pace_if_idle(client);
  if (!self->run_control)
    return TUG_OK;
  return run->replay_interval ? open_replay_ports(client, error) : open_ports(client, error);
}

static tug_status observe(tug_client *client, const tug_snapshot *given, tug_error *error) {
  const tug_stream_settings *s = client->settings;
  stream *self = client->self;
  const tug_stream_view *view = &self->view;
  bool own = given->due & 1U << OWN_PACE;
  bool watched = self->imd && tug_imd_wants(self->imd, given->evaluation->step);
  TUG_TRY(tug_stream_files_rewind(&self->files, given->evaluation, error));
  if (!own && !watched)
    return TUG_OK;
  tug_snapshot snapshot = *given;
  if (!watched && !self->publisher && !s->trr)
    snapshot.velocities = snapshot.forces = NULL;
  TUG_TRY(tug_stream_view_take(&self->view, &snapshot, error));
  if (!view->count && !self->warned_empty)
    tug_note("warning: %s: the selection is empty at step %" PRId64, client->label,
             snapshot.evaluation->step);
  self->warned_empty |= !view->count;
  const tug_subset shown = {view->structure, view->ids, view->count, "mdtug", 0};
  if (s->fit)
    TUG_TRY(tug_stream_fitting_apply(&self->fitting, &self->files, &shown, &snapshot, error));
  if (self->structure.awaits_frame) {
    TUG_TRY(tug_stream_structure_complete(&self->structure, &snapshot, error));
    end_own_pace_if_idle(client);
  }
  if (own)
    TUG_TRY(tug_stream_files_write(&self->files, &snapshot, &shown, error));
  if (own && self->publisher)
    TUG_TRY(tug_publisher_send_frame(self->publisher, &snapshot, view->ids, view->count, error));
  self->frames++;
  if (watched)
    tug_imd_send(self->imd, &snapshot);
  return TUG_OK;
}

static void step_committed(tug_client *client, int64_t step, double time, double energy,
                           const double net_force[3]) {
  stream *self = client->self;
  if (self->publisher)
    tug_publisher_note_step(self->publisher, step, time, energy, net_force);
}

static void restored(tug_client *client) {
  tug_pushes_restored(((stream *)client->self)->pushes, client);
}

static tug_status compute(tug_client *client, const tug_evaluation *evaluation,
                          const tug_backend *backend, tug_error *error) {
  (void)evaluation, (void)backend, (void)error;
  tug_pushes_compute(((stream *)client->self)->pushes, client);
  return TUG_OK;
}

static tug_status finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  (void)error;
  tug_pushes_finish(((stream *)client->self)->pushes, client, evaluation);
  return TUG_OK;
}

static void describe(tug_client *client, tug_report *report) {
  stream *self = client->self;
  tug_report_integer(report, "every", self->every);
  tug_report_integer(report, "frames", self->frames);
  if (self->imd)
    tug_imd_describe(self->imd, report);
  if (self->pushes)
    tug_report_integer(report, "atoms_pushed", client->request.lists[TUG_PUSH].count);
  if (self->publisher)
    tug_publisher_describe(self->publisher, report);
}

static tug_status set(tug_client *client, const char *key, const char *value, bool apply,
                      tug_error *error) {
  const tug_stream_settings *s = client->settings;
  stream *self = client->self;
  int64_t every = 0;
  if (strcasecmp(key, "every") != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "only 'every' can be set, not '%.40s'", key);
  TUG_TRY(tug_parse_integer(value, &every, error));
  if (every < 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "every is at least 1, not %.40s", value);
  if (s->dcd && !s->imd.given)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a DCD has one interval for all its frames; 'mdtug add' a stream with another "
                    "file, and 'mdtug remove' this one");
  if (!apply)
    return TUG_OK;
  self->every = every;
  if (self->imd)
    tug_imd_set_every(self->imd, every);
  if (!s->dcd && uses_own_pace(s))
    tug_run_control_pace(self->run_control, &client->observing.pacing, OWN_PACE,
                         (tug_pace){every, is_lossless(s)});
  tug_note("%s: after step %" PRId64 ", every is %" PRId64 "%s", client->label,
           tug_run_control_step(self->run_control), every,
           s->dcd ? " for viewers; the DCD keeps its interval" : "");
  return TUG_OK;
}

static tug_status stop(tug_client *client, tug_error *error) {
  stream *self = client->self;
  if (has_files(client->settings))
    TUG_TRY(tug_stream_files_finish(&self->files, error));
  if (self->publisher)
    tug_publisher_finish(self->publisher);
  if (self->pushes)
    tug_pushes_stop(self->pushes);
  if (self->imd)
    tug_imd_finish(self->imd);
  return tug_stream_structure_finish(&self->structure, error);
}

static void destroy(tug_client *client) {
  stream *self = client->self;
  if (!self)
    return;
  tug_imd_close(self->imd);
  tug_pushes_destroy(self->pushes);
  tug_publisher_close(self->publisher);
  tug_stream_structure_close(&self->structure);
  tug_stream_files_close(&self->files);
  tug_stream_fitting_destroy(&self->fitting);
  tug_stream_view_destroy(&self->view);
  free(self);
}

const tug_client_type tug_stream_client = {
    {"stream", "wraps frames, and writes, serves or publishes them", tug_stream_keys,
     sizeof(tug_stream_settings), tug_stream_validate},
    .create = create,
    .state.restored = restored,
    .start = start,
    .steering.compute = compute,
    .steering.finish = finish,
    .observer.observe = observe,
    .observer.step_committed = step_committed,
    .describe = describe,
    .set = set,
    .stop = stop,
    .destroy = destroy};

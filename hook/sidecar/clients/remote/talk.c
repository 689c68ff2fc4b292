#include "hook/sidecar/clients/remote/talk.h"

#include "hook/base/wait.h"

#include <inttypes.h>

static const double PING_S = 0.2;
enum { LONGEST_REPORT = 360, LONGEST_VARIABLE_LINE = 64 };

static tug_status pass_on_report(zmq_msg_t *frame, tug_error *error) {
  const char *text = zmq_msg_data(frame);
  size_t size = zmq_msg_size(frame), length = size < LONGEST_REPORT ? size : LONGEST_REPORT;
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the program reports: %.*s%s", (int)length, text,
                  length < size ? "..." : "");
}

static tug_status check_type(tug_remote_port *port, tug_remote_type type, tug_error *error) {
  if (port->head.type == type)
    return TUG_OK;
  if (port->head.type == TUG_REMOTE_ERROR)
    return pass_on_report(&port->frames[1], error);
  if (!port->head.type)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the program sent a message that does not start with 'TUGR' and version %d",
                    TUG_REMOTE_VERSION);
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the program sent a message of type %d, not %d",
                  port->head.type, type);
}

/* A ROUTER learns that a peer has gone only by sending to it, hence the pings. `starting` is NULL
 * within a step, which an interrupt lets finish. */
static tug_status await(tug_remote_port *port, tug_remote_type type, tug_stopwatch *watch,
                        double limit_s, const tug_run *starting, tug_error *error) {
  for (double pinged = tug_stopwatch_read(watch), now = pinged;; now = tug_stopwatch_read(watch)) {
    if (tug_remote_port_receive(port, fmin(TUG_WAIT_SLICE_S, limit_s - now)))
      return check_type(port, type, error);
    if (now >= limit_s)
      return TUG_ERROR_UNAVAILABLE;
    if (starting && *starting->interrupted)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "interrupted before the program was ready");
    if (starting && starting->run_control)
      tug_run_control_beat(starting->run_control);
    if (port->program.size && now - pinged > PING_S) {
      TUG_TRY(tug_remote_port_tell(port, TUG_REMOTE_PING, NULL, error));
      pinged = now;
    }
  }
}

static tug_status send_greeting(tug_remote_talk *talk, const tug_client *client,
                                const tug_structure *structure, tug_error *error) {
  const tug_list *list = &client->request.lists[TUG_READ];
  size_t count = (size_t)list->count;
  double *masses = talk->scratch, *charges = masses + count;
  for (size_t j = 0; j < count; j++) {
    masses[j] = structure->atoms[list->ids[j]].mass;
    charges[j] = structure->atoms[list->ids[j]].charge;
  }
  double periods[TUG_MAX_LISTED];
  char names[TUG_MAX_LISTED * LONGEST_VARIABLE_LINE];
  size_t length = 0;
  for (int v = 0; v < talk->variables.count; v++) {
    const tug_variable *variable = talk->variables.set.outputs[v];
    periods[v] = variable->traits.period;
    length += (size_t)snprintf(names + length, LONGEST_VARIABLE_LINE, "%.48s %.8s\n",
                               variable->definition->name, tug_exported_unit(variable->definition));
  }
  tug_remote_greeting greeting = {.head = TUG_REMOTE_HEAD(TUG_REMOTE_GREETING),
                                  .atom_count = list->count,
                                  .system_atom_count = structure->atom_count,
                                  .stride = client->request.stride,
                                  .deadline_s = talk->deadline_s,
                                  .length_nm = 0.1,
                                  .energy_kj_per_mol = 4.184,
                                  .mass_amu = 1,
                                  .time_ps = 1};
  const tug_remote_frame frames[] = {
      {&greeting, sizeof greeting},
      {talk->group_sizes, sizeof(int32_t) * (size_t)talk->group_count},
      {list->ids, sizeof(int32_t) * count},
      {masses, sizeof(double) * count},
      {charges, structure->has & TUG_HAS_CHARGES ? sizeof(double) * count : 0},
      {periods, sizeof(double) * (size_t)talk->variables.count},
      {names, length}};
  return tug_remote_port_send(&talk->port, frames, talk->variables.count ? 7 : 5, error);
}

tug_status tug_remote_greet(tug_remote_talk *talk, const tug_client *client, const tug_run *run,
                            tug_error *error) {
  tug_remote_port *port = &talk->port;
  tug_stopwatch watch = {0};
  tug_status status = await(port, TUG_REMOTE_HELLO, &watch, talk->wait_s, run, error);
  if (status == TUG_OK)
    status = send_greeting(talk, client, run->structure, error);
  if (status == TUG_OK)
    status = await(port, TUG_REMOTE_READY, &watch, talk->wait_s, run, error);
  if (status != TUG_ERROR_UNAVAILABLE)
    return status;
  return TUG_FAIL(error, TUG_ERROR_LOST, "%s at %s within %g s; 'wait' sets how long%s",
                  port->program.size ? "the program did not send READY" : "no program said HELLO",
                  port->address.endpoint, talk->wait_s,
                  port->zap && !port->program.size
                      ? ". It needs an allowed key of its own, and this sidecar's public key"
                      : "");
}

/* Copies planar vectors to `*room` as x y z of each atom in turn, and moves `*room` past them. */
TUG_ALWAYS_INLINE tug_remote_frame interleave(const void *planar, size_t count, size_t size,
                                              char **room) {
  tug_remote_frame frame = {*room, planar ? 3 * count * size : 0};
  for (size_t j = 0; planar && j < count; j++)
    for (size_t c = 0; c < 3; c++)
      memcpy(*room + (3 * j + c) * size, (const char *)planar + (j + c * count) * size, size);
  *room += frame.bytes;
  return frame;
}

static tug_status send_request(tug_remote_talk *talk, const tug_buffers *from,
                               const tug_evaluation *evaluation, tug_error *error) {
  bool totals = from->totals && evaluation->has_totals;
  tug_remote_request request = {.head = TUG_REMOTE_HEAD(TUG_REMOTE_REQUEST),
                                .evaluation = ++talk->evaluations,
                                .step = evaluation->step,
                                .flags = tug_is_new_step(evaluation) ? TUG_REMOTE_NEW_STEP : 0,
                                .totals_step = totals ? evaluation->totals_step : 0,
                                .time = evaluation->time,
                                .dt = evaluation->dt};
  memcpy(request.cell, evaluation->cell, sizeof request.cell);
  size_t count = (size_t)from->counts[TUG_READ];
  char *room = talk->scratch;
  tug_remote_frame frames[6] = {{&request, sizeof request}};
  frames[1] = interleave(from->positions, count, sizeof(double), &room);
  frames[2] = interleave(from->velocities, count, sizeof(double), &room);
  frames[3] = interleave(from->images, count, sizeof(int32_t), &room);
  frames[4] = interleave(totals ? from->totals : NULL, count, sizeof(double), &room);
  frames[5] =
      (tug_remote_frame){talk->variables.values, sizeof(double) * (size_t)talk->variables.count};
  return tug_remote_port_send(&talk->port, frames, talk->variables.count ? 6 : 5, error);
}

static bool is_finite(const double *values, size_t count, size_t *culprit) {
  for (*culprit = 0; *culprit < count; ++*culprit)
    if (!isfinite(values[*culprit]))
      return false;
  return true;
}

static tug_status check_reply(tug_remote_talk *talk, size_t count, int64_t step,
                              tug_remote_reply *reply, tug_error *error) {
  zmq_msg_t *frames = talk->port.frames;
  size_t head = zmq_msg_size(&frames[0]), forces = zmq_msg_size(&frames[1]);
  size_t virial = zmq_msg_size(&frames[2]);
  if (head < sizeof *reply)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the reply's first frame has %zu bytes, not %zu",
                    head, sizeof *reply);
  memcpy(reply, zmq_msg_data(&frames[0]), sizeof *reply);
  if (reply->evaluation != talk->evaluations || reply->step != step)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the reply is for evaluation %" PRIu64 " of step %" PRId64
                    ", but this is evaluation %" PRIu64,
                    reply->evaluation, reply->step, talk->evaluations);
  if (forces != 3 * sizeof(double) * count)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the forces have %zu bytes, but three doubles for each of %zu atoms are %zu",
                    forces, count, 3 * sizeof(double) * count);
  if (virial && virial != 9 * sizeof(double))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the virial has %zu bytes, but nine doubles are 72",
                    virial);
  size_t derivatives = sizeof(double) * (size_t)talk->variables.count;
  if (derivatives && zmq_msg_size(&frames[3]) != derivatives)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the derivatives have %zu bytes, but a double for each of %d variables is %zu",
                    zmq_msg_size(&frames[3]), talk->variables.count, derivatives);
  return TUG_OK;
}

static tug_status take_reply(tug_remote_talk *talk, tug_client *client, int64_t step,
                             tug_error *error) {
  zmq_msg_t *frames = talk->port.frames;
  const tug_list *list = &client->request.lists[TUG_PUSH];
  size_t count = (size_t)list->count, at;
  tug_remote_reply reply;
  TUG_TRY(check_reply(talk, count, step, &reply, error));
  double *forces = talk->scratch, virial[9] = {0};
  bool has_virial = zmq_msg_size(&frames[2]);
  memcpy(forces, zmq_msg_data(&frames[1]), 3 * sizeof(double) * count);
  if (has_virial)
    memcpy(virial, zmq_msg_data(&frames[2]), sizeof virial);
  if (!is_finite(forces, 3 * count, &at))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the force on atom %d is not finite",
                    list->ids[at / 3]);
  if (!isfinite(reply.energy) || !is_finite(virial, 9, &at))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the %s is not finite",
                    isfinite(reply.energy) ? "virial" : "energy");
  /* The master adds the sum of f x by itself. */
  for (size_t j = 0; j < count; j++)
    for (size_t a = 0; a < 3; a++) {
      client->buffers.forces[j + a * count] = forces[3 * j + a];
      for (size_t b = 0; has_virial && b < 3; b++)
        virial[3 * a + b] -= forces[3 * j + a] * client->buffers.positions[j + b * count];
    }
  memcpy(client->outcome.virial, virial, sizeof virial);
  memcpy(talk->variables.derivatives, zmq_msg_data(&frames[3]),
         sizeof(double) * (size_t)talk->variables.count);
  client->outcome.energy = reply.energy;
  return TUG_OK;
}

/* What a program said before it went explains more than that it has gone. */
static tug_status ask(tug_remote_talk *talk, const tug_buffers *buffers,
                      const tug_evaluation *evaluation, tug_error *error) {
  tug_status status = send_request(talk, buffers, evaluation, error);
  if (status == TUG_OK)
    status =
        await(&talk->port, TUG_REMOTE_REPLY, &(tug_stopwatch){0}, talk->deadline_s, NULL, error);
  if (status == TUG_ERROR_LOST && tug_remote_port_receive(&talk->port, 0))
    return check_type(&talk->port, TUG_REMOTE_REPLY, error);
  if (status == TUG_ERROR_UNAVAILABLE)
    return TUG_FAIL(error, TUG_ERROR_LOST, "the program missed its deadline of %g s",
                    talk->deadline_s);
  return status;
}

tug_status tug_remote_evaluate(tug_remote_talk *talk, tug_client *client,
                               const tug_evaluation *evaluation, tug_error *error) {
  tug_status status = ask(talk, &client->buffers, evaluation, error);
  if (status == TUG_OK)
    status = take_reply(talk, client, evaluation->step, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "no bias was applied at step %" PRId64, evaluation->step);
  return status;
}

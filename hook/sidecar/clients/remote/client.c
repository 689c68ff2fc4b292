/* A bias that another program computes, in any language and on any host, over ZeroMQ. */
#include "hook/base/clock.h"
#include "hook/base/log.h"
#include "hook/molecule/select/select.h"
#include "hook/sidecar/clients/remote/talk.h"

/* Room in a frame from the program, beyond twice its forces: a wrong size gets its own message. */
enum { SPARE_BYTES = 1 << 16 };

typedef struct settings {
  tug_texts select;
  tug_references variables;
  const char *address, *secret_key, *allowed_keys;
  bool velocities, images, total_forces;
  int64_t stride;
  double wait_s, deadline_s;
} settings;

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {
    {"select", TUG_KEY_TEXTS, AT(select), .help = "one group, or a list of them",
     .example = "[name CA, resname LIG]"},
    TUG_EXPORTED_KEY(offsetof(settings, variables), "it gets their values, and gives derivatives"),
    {"address", TUG_KEY_TEXT, AT(address),
     .help = "a socket's name, by default the simulation's; or tcp://HOST:PORT", .example = "dhfr"},
    {"secret_key", TUG_KEY_INPUT, AT(secret_key),
     .help = "from mdtug keygen; needed, with allowed_keys, beyond loopback",
     .example = "sidecar.secret"},
    {"allowed_keys", TUG_KEY_INPUT, AT(allowed_keys),
     .help = "the public keys that may connect, one a line", .example = "programs.public"},
    {"velocities", TUG_KEY_SWITCH, AT(velocities),
     .help = "each request also holds the velocities"},
    {"images", TUG_KEY_SWITCH, AT(images), .help = "each request also holds the periodic images"},
    {"total_forces", TUG_KEY_SWITCH, AT(total_forces),
     .help = "each request also holds the total forces"},
    {"stride", TUG_KEY_INTEGER, AT(stride), .fallback = "1", .least = 1,
     .help = "steps between requests, whose forces are then impulses"},
    {"wait", TUG_KEY_NUMBER, AT(wait_s), .fallback = "30", .least = 0.001, .unit = "s",
     .help = "for the program to connect and be ready"},
    {"deadline", TUG_KEY_NUMBER, AT(deadline_s), .fallback = "30", .least = 0.001, .unit = "s",
     .help = "for each reply"},
    {0}};

typedef struct remote {
  tug_remote_talk talk;
  int32_t *ids, count; /* the groups in turn */
  double busy_s;
  bool told; /* the program has had its last message */
} remote;

static tug_status validate(const tug_schema *schema, const void *given, tug_error *error) {
  (void)schema;
  const settings *s = given;
  tug_remote_address address = {0};
  if (!s->select.count && !s->variables.count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'select' is missing; give it, 'variables' or both");
  if (!s->select.count && (s->velocities || s->images || s->total_forces))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'velocities', 'images' and 'total_forces' are of the atoms in 'select'");
  if (s->address)
    TUG_TRY(tug_remote_address_parse(s->address, &address, error));
  if (!s->secret_key != !s->allowed_keys)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "give both 'secret_key' and 'allowed_keys'");
  if (address.exposed && !s->secret_key)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "other hosts can reach %s, so it needs 'secret_key' and 'allowed_keys'; "
                    "'mdtug keygen' makes keys",
                    s->address);
  for (int g = 0; g < s->select.count; g++) {
    TUG_TRY(tug_selection_check(s->select.items[g], error));
  }
  tug_remote_keys tried;
  return s->secret_key ? tug_remote_keys_read(s->secret_key, s->allowed_keys, &tried, error)
                       : TUG_OK;
}

static tug_status add_group(remote *self, const int32_t *ids, int32_t count, tug_error *error) {
  if (count >= TUG_MAX_ATOMS - self->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the groups hold more than %d atoms", TUG_MAX_ATOMS);
  int32_t *all = realloc(self->ids, sizeof(int32_t) * (size_t)(self->count + count));
  if (!all)
    return TUG_NO_MEMORY(error);
  memcpy(all + self->count, ids, sizeof(int32_t) * (size_t)count);
  self->ids = all;
  self->count += count;
  self->talk.group_sizes[self->talk.group_count++] = count;
  return TUG_OK;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  remote *self = client->self = calloc(1, sizeof *self);
  if (!self)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_structure_need_masses(run->structure, error));
  for (int g = 0; g < s->select.count; g++) {
    int32_t *ids, count;
    TUG_TRY(tug_select_strictly(s->select.items[g], run->structure, &ids, &count, error));
    tug_status status = add_group(self, ids, count, error);
    free(ids);
    TUG_TRY(status);
  }
  self->talk.scratch = calloc((size_t)self->count + 1, TUG_REMOTE_BYTES_PER_ATOM);
  if (!self->talk.scratch)
    return TUG_NO_MEMORY(error);
  self->talk.wait_s = s->wait_s;
  self->talk.deadline_s = s->deadline_s;
  client->request.lists[TUG_READ] = client->request.lists[TUG_PUSH] =
      (tug_list){self->ids, self->count, 0};
  if (s->total_forces)
    client->request.lists[TUG_TOTAL] = client->request.lists[TUG_READ];
  client->request.wants = TUG_WANT_POSITIONS | (s->velocities ? TUG_WANT_VELOCITIES : 0) |
                          (s->images ? TUG_WANT_IMAGES : 0);
  client->request.on_host = true;
  client->request.stride = s->stride;
  if (self->count)
    tug_note("%s: %d atoms in %d group%s", client->label, self->count, s->select.count,
             s->select.count > 1 ? "s" : "");
  return tug_exported_create(&self->talk.variables, &s->variables, client, run, error);
}

/* Passes a status on, and tells the program of a failure. */
static tug_status share(remote *self, tug_status status, tug_error *error) {
  if (status != TUG_OK && self->talk.port.program.size && error) {
    tug_remote_port_tell(&self->talk.port, TUG_REMOTE_ERROR, error->message, NULL);
    self->told = true;
  }
  return status;
}

static tug_status start(tug_client *client, const tug_run *run, tug_error *error) {
  const settings *s = client->settings;
  remote *self = client->self;
  tug_remote_port *port = &self->talk.port;
  const char *name = run->simulation ? run->simulation : "replay";
  port->label = client->label;
  TUG_TRY(tug_remote_address_parse(s->address ? s->address : name, &port->address, error));
  if (s->secret_key)
    TUG_TRY(tug_remote_keys_read(s->secret_key, s->allowed_keys, &port->keys, error));
  TUG_TRY(
      tug_remote_port_open(port, SPARE_BYTES + 6 * (int64_t)sizeof(double) * self->count, error));
  tug_note("%s: waiting up to %g s for a program at %s", client->label, s->wait_s,
           port->address.endpoint);
  TUG_TRY(share(self, tug_remote_greet(&self->talk, client, run, error), error));
  tug_note("%s: the program is ready", client->label);
  return TUG_OK;
}

static tug_status compute(tug_client *client, const tug_evaluation *evaluation,
                          const tug_backend *backend, tug_error *error) {
  (void)backend;
  remote *self = client->self;
  double since = tug_now();
  tug_status status = tug_exported_evaluate(&self->talk.variables, evaluation, error);
  if (status == TUG_OK)
    status = tug_remote_evaluate(&self->talk, client, evaluation, error);
  if (status == TUG_OK)
    status = tug_exported_push(&self->talk.variables, client, evaluation, error);
  self->busy_s += tug_now() - since;
  return share(self, status, error);
}

static tug_status finish(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  (void)error;
  tug_exported_keep(&((remote *)client->self)->talk.variables, evaluation);
  return TUG_OK;
}

static tug_status skip(tug_client *client, const tug_evaluation *evaluation, tug_error *error) {
  remote *self = client->self;
  return share(self, tug_exported_skip(&self->talk.variables, evaluation, error), error);
}

static void describe(tug_client *client, tug_report *report) {
  const remote *self = client->self;
  const tug_remote_port *port = &self->talk.port;
  int64_t evaluations = (int64_t)self->talk.evaluations;
  tug_report_text(report, "address", port->address.endpoint);
  tug_report_switch(report, "encrypted", port->zap);
  tug_report_integer(report, "atoms", self->count);
  tug_report_integer(report, "stride", client->request.stride);
  tug_report_integer(report, "evaluations", evaluations);
  tug_report_number(report, "round_trip_us",
                    evaluations ? 1e6 * self->busy_s / (double)evaluations : 0);
  tug_report_number(report, "energy", client->outcome.energy);
  tug_report_integer(report, "refusals", port->refusals);
}

/* A program that has gone after its last reply has done no harm. */
static tug_status stop(tug_client *client, tug_error *error) {
  (void)error;
  remote *self = client->self;
  if (self->talk.port.program.size)
    tug_remote_port_tell(&self->talk.port, TUG_REMOTE_GOODBYE, NULL, NULL);
  self->told = true;
  return TUG_OK;
}

static void destroy(tug_client *client) {
  remote *self = client->self;
  if (!self)
    return;
  if (self->talk.port.program.size && !self->told)
    tug_remote_port_tell(&self->talk.port, TUG_REMOTE_ERROR,
                         "the sidecar has failed; its messages say why", NULL);
  tug_remote_port_close(&self->talk.port);
  tug_exported_destroy(&self->talk.variables);
  free(self->talk.scratch);
  free(self->ids);
  free(self);
}

const tug_client_type tug_remote_client = {
    {"remote", "a program of your own, over ZeroMQ", keys, sizeof(settings), validate},
    .create = create,
    .start = start,
    .steering.compute = compute,
    .steering.finish = finish,
    .steering.skip = skip,
    .describe = describe,
    .stop = stop,
    .destroy = destroy};

/* Positional restraints: a spring from each atom to its reference, in the reference's image.
 *
 *   d_i = x_i - x0_i - H rnd(H^-1 (x_i - x0_i)), on the chosen axes
 *   U = k sum |d_i|^2 / 2    f_i = -k d_i
 *
 * With `scale`, x0_i keeps its fractions of the cell H as that changes. */
#include "hook/base/log.h"
#include "hook/molecule/formats/formats.h"
#include "hook/sidecar/biases/restraint.h"

#include <inttypes.h>

typedef struct settings {
  tug_restraint_settings common;
  const char *file;
  double k;
  int axes;
  bool scale;
} settings;

static const char *const axes[] = {"xyz", "xy", "xz", "yz", "x", "y", "z", NULL};

#define AT(member) .offset = offsetof(settings, member)
static const tug_key keys[] = {TUG_RESTRAINT_KEYS,
                               {"k", TUG_KEY_NUMBER, AT(k), .required = true},
                               {"file", TUG_KEY_INPUT, AT(file)},
                               {"axes", TUG_KEY_CHOICE, AT(axes), .choices = axes},
                               {"scale", TUG_KEY_SWITCH, AT(scale)},
                               {0}};

/* The state's own numbers are the reference's cell and, unless a file has it, the reference. */
enum { CELL_NUMBERS = 9 };

static double *reference_of(const tug_restraint *self) {
  return self->host_vectors ? self->host_vectors : self->kept->own + CELL_NUMBERS;
}

static tug_status validate(const void *given, tug_error *error) {
  return tug_restraint_validate(given, error);
}

static tug_status equip(tug_client *client, const tug_backend *backend, tug_error *error) {
  tug_restraint *self = client->self;
  self->full_commits = 0;
  client->state_unused = 0;
  TUG_TRY(backend->memory->copy(client->constants, reference_of(self), client->constant_bytes,
                                backend->queue.stream, error));
  return backend->memory->finish(backend->queue.stream, error);
}

static tug_status anchor(tug_client *client, const tug_event *event, const tug_backend *backend,
                         tug_error *error) {
  const settings *s = client->settings;
  tug_restraint *self = client->self;
  double *cell = self->kept->own;
  if (!tug_images_any(cell) && !tug_images_any(cell + 3) && !tug_images_any(cell + 6))
    memcpy(cell, event->cell, sizeof event->cell);
  if (s->file)
    return TUG_OK;
  tug_note("%s: the reference is where the atoms are at step %" PRId64, client->label, event->step);
  TUG_TRY(tug_restraint_fetch(client, backend, reference_of(self), error));
  return equip(client, backend, error);
}

static tug_status launch(tug_client *client, const tug_event *event, const tug_well *well,
                         tug_reading *result, const tug_backend *backend, tug_error *error) {
  const settings *s = client->settings;
  tug_restraint *self = client->self;
  tug_tethers_job job = {.well = *well,
                         .count = self->count,
                         .positions = client->buffers.positions,
                         .references = client->constants,
                         .forces = client->buffers.forces,
                         .result = result};
  for (const char *axis = axes[s->axes]; *axis; axis++)
    job.axes[*axis - 'x'] = 1;
  if (!tug_cell_make(event->cell, &job.cell) ||
      (s->scale && !tug_cell_make(self->kept->own, &job.reference_cell)))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the cell at step %" PRId64 " is flat or not finite",
                    event->step);
  /* An axis that is not periodic in both does not scale. */
  for (int k = 0; k < 3; k++)
    if (!tug_images_any(job.cell.vector[k]))
      memset(job.reference_cell.reciprocal[k], 0, sizeof job.reference_cell.reciprocal[k]);
  return backend->kernels->tethers(&job, backend->queue, error);
}

static void tabulate(const tug_client *client, tug_table_row *row) {
  int32_t count = client->lists[TUG_READ].count;
  row->position = sqrt(row->position / count);
  row->force /= count;
}

static tug_status take_reference(tug_client *client, const tug_structure *file, const tug_run *run,
                                 tug_error *error) {
  const settings *s = client->settings;
  tug_restraint *self = client->self;
  if (!file->positions)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has no coordinates; give a PDB or a GRO", s->file);
  if (file->atom_count != run->structure->atom_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s has %d atoms, but the system has %d", s->file,
                    file->atom_count, run->structure->atom_count);
  self->host_vectors = calloc(1, client->constant_bytes);
  if (!self->host_vectors)
    return TUG_NO_MEMORY(error);
  for (int32_t j = 0; j < self->count; j++)
    tug_planar_put(self->host_vectors, self->count, j, &file->positions[3 * (size_t)self->ids[j]]);
  memcpy(self->kept->own, file->cell, sizeof file->cell);
  client->identity = tug_digest(client->identity, self->host_vectors, client->constant_bytes);
  return TUG_OK;
}

static tug_status create(tug_client *client, const tug_run *run, tug_error *error) {
  static const tug_restraint_kind kind = {
      .terms = 1 << TUG_TERM_K, .anchor = anchor, .launch = launch, .tabulate = tabulate};
  const settings *s = client->settings;
  TUG_TRY(
      tug_restraint_create(client, run, &kind, &(tug_terms){.values[TUG_TERM_K] = s->k}, error));
  size_t numbers = 3 * (size_t)client->lists[TUG_READ].count;
  client->constant_bytes = numbers * sizeof(double);
  client->identity = tug_digest(client->identity, &s->axes, sizeof s->axes);
  client->identity = tug_digest(client->identity, &s->scale, sizeof s->scale);
  TUG_TRY(tug_restraint_keep(client, CELL_NUMBERS + (s->file ? 0 : numbers), error));
  tug_note("%s: %d atoms", client->label, client->lists[TUG_READ].count);
  if (!s->file)
    return TUG_OK;
  tug_structure *file = NULL;
  TUG_TRY(tug_structure_read(s->file, &file, error));
  tug_status status = take_reference(client, file, run, error);
  tug_structure_destroy(file);
  return status;
}

const tug_client_type tug_position_client = {
    "position",       keys,           sizeof(settings),     .validate = validate,
    .create = create, .equip = equip, TUG_RESTRAINT_MEMBERS};

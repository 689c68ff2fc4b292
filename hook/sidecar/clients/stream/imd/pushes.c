#include "hook/sidecar/clients/stream/imd/pushes.h"

#include "hook/sidecar/clients/stream/imd/push_work.h"

#include <pthread.h>

typedef struct entry {
  int32_t index;
  unsigned viewers; /* bit v is set if viewer v pushes this atom */
  double forces[TUG_IMD_MAX_VIEWERS][3];
} entry;

typedef struct id_list {
  int32_t count, ids[TUG_IMD_MAX_PUSHED];
} id_list;

typedef struct force_list {
  id_list atoms;
  double forces[TUG_IMD_MAX_PUSHED][3];
} force_list;

struct tug_pushes {
  const int32_t *streamed;
  double max_force;

  /* The network thread's. */
  int32_t *places; /* by index: 1 + the place in `entries`, or 0 */
  entry entries[TUG_IMD_MAX_PUSHED];
  int32_t entry_count;
  bool changed;

  pthread_mutex_t lock;
  _Atomic bool fresh;
  force_list offered;

  /* The steering thread's. Its atoms are the client's state; forces die with their viewers. */
  force_list applied;
  tug_push_work work;
};

static void show_list(tug_pushes *pushes, tug_client *client) {
  client->request.lists[TUG_READ].count = client->request.lists[TUG_PUSH].count =
      pushes->applied.atoms.count;
  client->state.tail_revision++;
}

tug_status tug_pushes_create(tug_client *client, const tug_run *run, const int32_t *ids,
                             int32_t count, double max_force, tug_pushes **created,
                             tug_error *error) {
  tug_pushes *pushes = *created = calloc(1, sizeof *pushes);
  if (!pushes)
    return TUG_NO_MEMORY(error);
  pthread_mutex_init(&pushes->lock, NULL);
  pushes->places = calloc((size_t)count, sizeof(int32_t));
  if (!pushes->places)
    return TUG_NO_MEMORY(error);
  pushes->streamed = ids;
  pushes->max_force = max_force;
  int32_t capacity = count < TUG_IMD_MAX_PUSHED ? count : TUG_IMD_MAX_PUSHED;
  TUG_TRY(tug_push_work_create(&pushes->work, run, capacity, error));
  client->request.lists[TUG_READ] = client->request.lists[TUG_PUSH] =
      (tug_list){pushes->applied.atoms.ids, 0, capacity};
  client->request.wants = TUG_WANT_POSITIONS;
  client->request.on_host = true;
  client->state.data = &pushes->applied.atoms;
  client->state.bytes = offsetof(id_list, ids) + sizeof(int32_t) * (uint32_t)capacity;
  client->state.tail_bytes = sizeof(int32_t) * (uint32_t)capacity;
  client->state.identity =
      tug_digest(tug_digest(TUG_DIGEST_START, "imd", 3), ids, sizeof(int32_t) * (size_t)count);
  show_list(pushes, client);
  return TUG_OK;
}

void tug_pushes_destroy(tug_pushes *pushes) {
  if (!pushes)
    return;
  pthread_mutex_destroy(&pushes->lock);
  tug_push_work_destroy(&pushes->work);
  free(pushes->places);
  free(pushes);
}

static void withdraw(tug_pushes *pushes, int viewer, entry *atom) {
  pushes->changed |= atom->viewers >> viewer & 1;
  atom->viewers &= ~(1U << viewer);
  if (atom->viewers)
    return;
  int32_t index = atom->index;
  *atom = pushes->entries[--pushes->entry_count];
  pushes->places[atom->index] = pushes->places[index];
  pushes->places[index] = 0;
}

bool tug_pushes_set(tug_pushes *pushes, int viewer, int32_t index, const double force[3]) {
  int32_t *place = &pushes->places[index];
  if (force[0] == 0 && force[1] == 0 && force[2] == 0) {
    if (*place)
      withdraw(pushes, viewer, &pushes->entries[*place - 1]);
    return true;
  }
  if (!*place) {
    if (pushes->entry_count == TUG_IMD_MAX_PUSHED)
      return false;
    pushes->entries[pushes->entry_count] = (entry){.index = index};
    *place = ++pushes->entry_count;
  }
  entry *atom = &pushes->entries[*place - 1];
  atom->viewers |= 1U << viewer;
  memcpy(atom->forces[viewer], force, sizeof atom->forces[viewer]);
  pushes->changed = true;
  return true;
}

void tug_pushes_clear(tug_pushes *pushes, int viewer) {
  for (int32_t j = pushes->entry_count - 1; j >= 0; j--)
    withdraw(pushes, viewer, &pushes->entries[j]);
}

static void sum_and_cap(const entry *atom, double max_force, double sum[3]) {
  sum[0] = sum[1] = sum[2] = 0;
  for (int v = 0; v < TUG_IMD_MAX_VIEWERS; v++)
    for (int c = 0; c < 3 && (atom->viewers >> v & 1); c++)
      sum[c] += atom->forces[v][c];
  double size = sqrt(tug_dot(sum, sum));
  for (int c = 0; c < 3 && size > max_force; c++)
    sum[c] *= max_force / size;
}

void tug_pushes_offer(tug_pushes *pushes) {
  if (!pushes->changed)
    return;
  pushes->changed = false;
  force_list *offered = &pushes->offered;
  pthread_mutex_lock(&pushes->lock);
  offered->atoms.count = pushes->entry_count;
  for (int32_t j = 0; j < pushes->entry_count; j++) {
    offered->atoms.ids[j] = pushes->streamed[pushes->entries[j].index];
    sum_and_cap(&pushes->entries[j], pushes->max_force, offered->forces[j]);
  }
  pushes->fresh = true;
  pthread_mutex_unlock(&pushes->lock);
}

/* The list must be the one that the held step was posted with. The next offer empties it. */
void tug_pushes_restored(tug_pushes *pushes, tug_client *client) {
  id_list *atoms = &pushes->applied.atoms;
  if (atoms->count < 0 || atoms->count > client->request.lists[TUG_PUSH].capacity)
    atoms->count = 0;
  show_list(pushes, client);
  pushes->fresh = true;
}

void tug_pushes_compute(const tug_pushes *pushes, tug_client *client) {
  int32_t count = pushes->applied.atoms.count;
  for (int32_t j = 0; j < count; j++)
    tug_planar_put(client->buffers.forces, count, j, pushes->applied.forces[j]);
}

void tug_pushes_stop(tug_pushes *pushes) {
  tug_push_work_stop(&pushes->work);
}

void tug_pushes_finish(tug_pushes *pushes, tug_client *client, const tug_evaluation *evaluation) {
  if (!tug_is_new_step(evaluation))
    return;
  tug_push_work_step(&pushes->work, evaluation, &client->request.lists[TUG_PUSH],
                     pushes->applied.forces[0], client->buffers.positions);
  if (!pushes->fresh || pthread_mutex_trylock(&pushes->lock) != 0)
    return;
  const force_list *offered = &pushes->offered;
  size_t count = (size_t)offered->atoms.count;
  size_t bytes = offsetof(id_list, ids) + sizeof(int32_t) * count;
  client->outcome.lists_changed = memcmp(&pushes->applied.atoms, &offered->atoms, bytes) != 0;
  memcpy(&pushes->applied.atoms, &offered->atoms, bytes);
  memcpy(pushes->applied.forces, offered->forces, sizeof offered->forces[0] * count);
  pushes->fresh = false;
  pthread_mutex_unlock(&pushes->lock);
  show_list(pushes, client);
}

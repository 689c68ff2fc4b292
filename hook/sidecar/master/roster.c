#include "hook/sidecar/master/roster.h"

#include "hook/base/integers.h"

static int compare_ids(const void *a, const void *b) {
  int32_t first = *(const int32_t *)a, second = *(const int32_t *)b;
  return (first > second) - (first < second);
}

static tug_status check_lists(const tug_client_list *clients, int32_t atom_count,
                              tug_error *error) {
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_client *client = clients->steering[i];
    for (const tug_list *list = client->request.lists;
         list < client->request.lists + TUG_LIST_COUNT; list++) {
      if (list->count < 0 || list->count > tug_list_room(list))
        return TUG_FAIL(error, TUG_ERROR_RUNTIME, "%s lists %d atoms, but has room for %d",
                        client->label, list->count, list->capacity);
      for (int32_t j = 0; j < list->count; j++)
        if (list->ids[j] < 0 || list->ids[j] >= atom_count)
          return TUG_FAIL(error, TUG_ERROR_INPUT, "%s names atom %d, but ids run from 0 to %d",
                          client->label, list->ids[j], atom_count - 1);
    }
  }
  return TUG_OK;
}

/* Gives how many atoms the clients' centres of mass need, and lists them if `ids` is not NULL. */
static int64_t list_summed_atoms(const tug_client_list *clients, int32_t *ids) {
  int64_t count = 0;
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_sums *sums = &clients->steering[i]->request.sums;
    for (int s = 0; s < sums->center_set_count; count += sums->centers[s++]->groups.atom_count)
      for (int32_t j = 0; ids && j < sums->centers[s]->groups.atom_count; j++)
        ids[count + j] = sums->centers[s]->groups.atoms[j].id;
  }
  return count;
}

/* Leaves the distinct ids of the sums and of all lists, or of the sums and of the lists that never
 * change, at the front of the scratch. */
static int32_t unite(tug_roster *roster, const tug_client_list *clients, bool all) {
  int32_t *ids = roster->scratch, count = (int32_t)list_summed_atoms(clients, ids), distinct = 0;
  for (int i = 0; i < clients->steering_count; i++)
    for (int l = 0; l < TUG_LIST_COUNT; l++) {
      const tug_list *list = &clients->steering[i]->request.lists[l];
      for (int32_t j = 0; j < list->count && (all || !list->capacity); j++)
        ids[count++] = list->ids[j];
    }
  qsort(ids, (size_t)count, sizeof *ids, compare_ids);
  for (int32_t j = 0; j < count; j++)
    if (j == 0 || ids[j] != ids[distinct - 1])
      ids[distinct++] = ids[j];
  return distinct;
}

/* Appends a route for each place in one kind of list. */
static int32_t route(const tug_roster *roster, const tug_client_list *clients, int kind,
                     tug_route *routes) {
  int32_t count = 0;
  for (int i = 0; i < clients->steering_count; i++) {
    const tug_list *list = &clients->steering[i]->request.lists[kind];
    for (int32_t j = 0; j < list->count; j++)
      routes[count++] = (tug_route){tug_ids_find(roster->ids, roster->count, list->ids[j]), i, j};
  }
  return count;
}

/* A counting sort by entry. It is stable, which fixes the order in which forces add up. */
static void route_pushes(tug_roster *roster, const tug_client_list *clients) {
  tug_route *unsorted = roster->copies;
  int32_t *next = roster->scratch;
  roster->push_count = route(roster, clients, TUG_PUSH, unsorted);
  memset(roster->first_pushes, 0, sizeof(int32_t) * ((size_t)roster->count + 1));
  for (int32_t i = 0; i < roster->push_count; i++)
    roster->first_pushes[unsorted[i].entry + 1]++;
  for (int32_t entry = 0; entry < roster->count; entry++) {
    next[entry] = roster->first_pushes[entry];
    roster->first_pushes[entry + 1] += roster->first_pushes[entry];
  }
  for (int32_t i = 0; i < roster->push_count; i++)
    roster->pushes[next[unsorted[i].entry]++] = unsorted[i];
}

tug_status tug_roster_update(tug_roster *roster, const tug_client_list *clients, tug_error *error) {
  TUG_TRY(check_lists(clients, roster->atom_count, error));
  roster->count = unite(roster, clients, true);
  if (roster->count > roster->capacity)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "a client changed a list that it had declared fixed");
  for (int32_t j = 0; j < roster->capacity; j++)
    roster->ids[j] = j < roster->count ? roster->scratch[j] : -1;
  roster->digest =
      tug_digest(TUG_DIGEST_START, roster->ids, sizeof(int32_t) * (size_t)roster->count);
  route_pushes(roster, clients);
  tug_center_table_route(&roster->centers, roster->ids, roster->count);
  roster->read_count = route(roster, clients, TUG_READ, roster->copies);
  roster->copy_count =
      roster->read_count + route(roster, clients, TUG_TOTAL, roster->copies + roster->read_count);
  return TUG_OK;
}

tug_status tug_roster_create(const tug_client_list *clients, int32_t atom_count, tug_roster *roster,
                             tug_error *error) {
  *roster = (tug_roster){.atom_count = atom_count};
  TUG_TRY(check_lists(clients, atom_count, error));
  int64_t places = list_summed_atoms(clients, NULL), capacity = 0;
  for (int i = 0; i < clients->steering_count; i++)
    for (int l = 0; l < TUG_LIST_COUNT; l++) {
      const tug_list *lists = clients->steering[i]->request.lists;
      places += tug_list_room(&lists[l]);
      /* A client may read just the atoms that it pushes, through one array. */
      bool shared = l == TUG_READ && lists[l].capacity == lists[TUG_PUSH].capacity &&
                    lists[l].ids && lists[l].ids == lists[TUG_PUSH].ids;
      capacity += shared ? 0 : lists[l].capacity;
    }
  if (places >= TUG_MAX_ATOMS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the clients' lists hold more than %d atoms",
                    TUG_MAX_ATOMS);
  roster->route_capacity = (int32_t)places;
  roster->scratch = calloc((size_t)places + 1, sizeof(int32_t));
  roster->copies = calloc((size_t)places + 1, sizeof(tug_route));
  roster->pushes = calloc((size_t)places + 1, sizeof(tug_route));
  if (!roster->scratch || !roster->copies || !roster->pushes)
    return TUG_NO_MEMORY(error);
  capacity += unite(roster, clients, false);
  roster->capacity = capacity < atom_count ? (int32_t)capacity : atom_count;
  roster->ids = calloc((size_t)roster->capacity + 1, sizeof(int32_t));
  roster->first_pushes = calloc((size_t)roster->capacity + 1, sizeof(int32_t));
  if (!roster->ids || !roster->first_pushes)
    return TUG_NO_MEMORY(error);
  TUG_TRY(tug_center_table_create(clients, roster->capacity, &roster->centers, error));
  return tug_roster_update(roster, clients, error);
}

void tug_roster_destroy(tug_roster *roster) {
  free(roster->ids);
  free(roster->copies);
  free(roster->pushes);
  free(roster->first_pushes);
  free(roster->scratch);
  tug_center_table_destroy(&roster->centers);
  *roster = (tug_roster){0};
}

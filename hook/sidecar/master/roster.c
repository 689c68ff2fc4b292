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

/* Leaves the distinct ids of the sums and of all lists, or of the sums and of the lists that never
 * change, at the front of the scratch. */
static int32_t unite(tug_roster *roster, const tug_client_list *clients, bool all) {
  int32_t *ids = roster->scratch, count = (int32_t)tug_sum_table_list_atoms(&roster->sums, ids),
          distinct = 0;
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

static void find_listed(tug_roster *roster) {
  int32_t *copied = memset(roster->scratch, 0, sizeof(int32_t) * (size_t)roster->count);
  for (int32_t i = 0; i < roster->copy_count; i++)
    copied[roster->copies[i].entry] = true;
  roster->listed_count = 0;
  for (int32_t entry = 0; entry < roster->count; entry++)
    if (copied[entry] || roster->first_pushes[entry] < roster->first_pushes[entry + 1])
      roster->listed[roster->listed_count++] = entry;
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
  roster->read_count = route(roster, clients, TUG_READ, roster->copies);
  roster->copy_count =
      roster->read_count + route(roster, clients, TUG_TOTAL, roster->copies + roster->read_count);
  find_listed(roster);
  return TUG_OK;
}

tug_status tug_roster_create(const tug_client_list *clients, int32_t atom_count, tug_roster *roster,
                             tug_error *error) {
  *roster = (tug_roster){.atom_count = atom_count};
  TUG_TRY(check_lists(clients, atom_count, error));
  TUG_TRY(tug_sum_table_create(clients, &roster->sums, error));
  int64_t places = tug_sum_table_list_atoms(&roster->sums, NULL), capacity = 0;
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
  roster->listed = calloc((size_t)roster->capacity + 1, sizeof(int32_t));
  if (!roster->ids || !roster->first_pushes || !roster->listed)
    return TUG_NO_MEMORY(error);
  return tug_roster_update(roster, clients, error);
}

void tug_roster_destroy(tug_roster *roster) {
  free(roster->ids);
  free(roster->copies);
  free(roster->pushes);
  free(roster->first_pushes);
  free(roster->scratch);
  free(roster->listed);
  tug_sum_table_destroy(&roster->sums);
  *roster = (tug_roster){0};
}

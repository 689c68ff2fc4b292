/* Adding and removing clients in the middle of a run. The engine is held between two evaluations
 * while the link is replaced by one for the new clients, so the other clients miss no step. */
#include "hook/base/clock.h"
#include "hook/sidecar/session/session_state.h"

#include <sys/stat.h>

/* How long the engine may take to come to the end of its evaluation. */
static const double LONGEST_EVALUATION_S = 30;

static void hold(tug_session *session, tug_client *removed, tug_error *guest_refusal) {
  session->change.pending = true;
  session->change.same_clients = false;
  session->change.deadline = tug_now() + LONGEST_EVALUATION_S;
  session->change.first_added = session->clients.count;
  session->change.removed = removed;
  session->change.guest_refusal = guest_refusal;
  tug_run_control_hold(&session->run_control);
}

static tug_status begin(tug_session *session, tug_client *removed, tug_error *error) {
  if (session->connection.bare)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "this sidecar serves only 'mdtug watch'; 'mdtug attach' takes its place");
  if (!session->link.view.header)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "clients can change again once the simulation has made its next step");
  hold(session, removed, NULL);
  session->run_control.leaving = true;
  return TUG_OK;
}

void tug_reconfigure_guest(tug_session *session, const tug_client_config *added,
                           tug_client *removed, tug_error *refusal) {
  session->change.guest = added ? *added : (tug_client_config){0};
  hold(session, removed, refusal);
}

void tug_reconfigure_heed_engine(tug_session *session) {
  if (session->change.pending || !atomic_load(&session->link.view.header->wants_new_link))
    return;
  hold(session, NULL, NULL);
  session->change.same_clients = session->run_control.leaving = true;
}

static tug_status check_files(const tug_session *session, const tug_config *config,
                              tug_error *error) {
  if (session->config->structure)
    TUG_TRY(tug_config_protect(config, session->config->structure, error));
  for (int i = 0; i < session->clients.count; i++) {
    const tug_client *client = session->clients.all[i];
    for (const tug_key *key = client->type->schema.keys; key && key->name; key++) {
      bool file = key->kind == TUG_KEY_INPUT || key->kind == TUG_KEY_OUTPUT;
      const char *path =
          file ? *(const char *const *)((const char *)client->settings + key->offset) : NULL;
      if (path)
        TUG_TRY(tug_config_protect(config, path, error));
    }
  }
  return TUG_OK;
}

static void drop_config(tug_reconfiguration *change) {
  tug_added_config *added = change->configs;
  change->configs = added->next;
  tug_config_free(&added->config);
  free(added);
}

static struct timespec modified(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

static tug_status read_config(tug_session *session, const char *path, tug_error *error) {
  tug_added_config *added = malloc(sizeof *added);
  if (!added)
    return TUG_NO_MEMORY(error);
  added->next = session->change.configs;
  session->change.configs = added;
  tug_status status = tug_config_read_addition(path, session->config, &added->config, error);
  if (status == TUG_OK)
    status = check_files(session, &added->config, error);
  if (status != TUG_OK)
    drop_config(&session->change);
  return status;
}

tug_status tug_reconfigure_add(tug_session *session, const char *path, tug_error *error) {
  tug_live_change *record = &session->change.record;
  *record = (tug_live_change){.first_number = session->clients.last_number + 1,
                              .modified = modified(path)};
  snprintf(record->path, sizeof record->path, "%s", path);
  TUG_TRY(read_config(session, path, error));
  tug_status status = begin(session, NULL, error);
  if (status != TUG_OK)
    drop_config(&session->change);
  return status;
}

tug_status tug_reconfigure_remove(tug_session *session, tug_client *client, tug_error *error) {
  int others = 0;
  for (int i = 0; i < session->clients.count; i++)
    others += session->clients.all[i] != client && !tug_is_guest(session->clients.all[i]);
  if (!others)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is the last; 'mdtug detach' ends the sidecar",
                    client->label);
  TUG_TRY(begin(session, client, error));
  session->change.record.removed = client->number;
  return TUG_OK;
}

static bool is_between_evaluations(const tug_session *session) {
  tug_link_header *header = session->link.view.header;
  return !atomic_load(&header->busy) && atomic_load(&header->posted) == session->lockstep.answered;
}

bool tug_reconfigure_is_due(const tug_session *session) {
  return session->change.pending &&
         (is_between_evaluations(session) || tug_now() > session->change.deadline);
}

static tug_status add_clients(tug_session *session, tug_error *error) {
  tug_client_list *clients = &session->clients;
  tug_roster roster = {0};
  tug_reasoned_plan choice;
  const tug_client_config *guest = &session->change.guest;
  tug_status status =
      session->change.guest_refusal
          ? tug_client_list_add_guest(clients, guest->type, guest->settings, &session->run, error)
          : tug_client_list_add(clients, &session->change.configs->config, &session->run, error);
  if (status == TUG_OK)
    status = tug_roster_create(clients, session->engine.atom_count, &roster, error);
  if (status == TUG_OK)
    status = tug_plan_make(session->config, &session->engine, clients, &roster, &choice, error);
  if (status == TUG_OK)
    status = tug_client_list_start(clients, session->change.first_added, &session->run, error);
  tug_roster_destroy(&roster);
  while (status != TUG_OK && clients->count > session->change.first_added)
    tug_client_list_remove(clients, clients->all[clients->count - 1]);
  return status;
}

static tug_status change_list(tug_session *session, FILE *news, tug_error *error) {
  tug_client *removed = session->change.removed;
  /* A change is due when the engine is between evaluations, or when the deadline has passed. The
   * hold keeps an engine that was between evaluations there, so only the second case needs a look.
   */
  if (tug_now() > session->change.deadline && !is_between_evaluations(session))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the simulation did not finish its step; nothing was changed");
  if (!removed) {
    TUG_TRY(add_clients(session, error));
    for (int i = session->change.first_added; i < session->clients.count; i++)
      fprintf(news, "added %s\n", session->clients.all[i]->label);
    return TUG_OK;
  }
  if (removed->type->stop)
    TUG_TRY(tug_client_blame(removed, removed->type->stop(removed, error), error));
  fprintf(news, "removed %s\n", removed->label);
  tug_client_list_remove(&session->clients, removed);
  return TUG_OK;
}

bool tug_reconfigure_make(tug_session *session) {
  session->change.pending = session->run_control.leaving = false;
  if (session->change.same_clients)
    return true;
  tug_error error;
  bool adding = !session->change.removed;
  FILE *news = fmemopen(session->change.news, sizeof session->change.news, "w");
  tug_status status = news ? change_list(session, news, &error) : TUG_NO_MEMORY(&error);
  if (news)
    fclose(news);
  if (status != TUG_OK && session->change.guest_refusal) {
    *session->change.guest_refusal = error;
    tug_guests_clear_files(session, false);
  } else if (status != TUG_OK) {
    if (adding)
      drop_config(&session->change);
    tug_orders_answer(&session->control.channel, status, error.message);
  }
  return status == TUG_OK;
}

void tug_reconfigure_confirm(tug_session *session) {
  tug_supervision *supervision = session->supervision;
  if (session->change.guest_refusal || session->change.same_clients)
    return;
  if (supervision && supervision->change_count < TUG_MAX_LIVE_CHANGES)
    supervision->changes[supervision->change_count] = session->change.record;
  if (supervision)
    supervision->change_count++;
  tug_orders_answer(&session->control.channel, TUG_OK, session->change.news);
}

static tug_status repeat_change(tug_session *session, const tug_live_change *change,
                                tug_error *error) {
  tug_client_list *clients = &session->clients;
  if (change->removed) {
    for (int i = 0; i < clients->count; i++)
      if (clients->all[i]->number == change->removed)
        tug_client_list_remove(clients, clients->all[i]);
    return TUG_OK;
  }
  struct timespec now = modified(change->path);
  if (now.tv_sec != change->modified.tv_sec || now.tv_nsec != change->modified.tv_nsec)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "%s has been changed or removed since 'mdtug add' read it, so its clients "
                    "cannot be started again",
                    change->path);
  TUG_TRY(read_config(session, change->path, error));
  clients->last_number = change->first_number - 1; /* a refused addition has used up numbers too */
  return tug_client_list_add(clients, &session->change.configs->config, &session->run, error);
}

tug_status tug_reconfigure_repeat(tug_session *session, tug_error *error) {
  int count = session->supervision ? session->supervision->change_count : 0;
  if (count > TUG_MAX_LIVE_CHANGES)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "clients were added or removed more than %d times, so they cannot be started "
                    "again",
                    TUG_MAX_LIVE_CHANGES);
  for (int i = 0; i < count; i++)
    TUG_TRY(repeat_change(session, &session->supervision->changes[i], error));
  return TUG_OK;
}

void tug_reconfigure_free(tug_reconfiguration *change) {
  while (change->configs)
    drop_config(change);
}

/* The commands that run a config: attach, replay and check. */
#include "hook/cli/sidecar.h"

#include "hook/base/log.h"
#include "hook/base/text.h"
#include "hook/cli/frame_flags.h"
#include "hook/cli/placeholders.h"
#include "hook/cli/preload.h"
#include "hook/molecule/formats/formats.h"
#include "hook/sidecar/master/client_list.h"
#include "hook/sidecar/session/replay.h"
#include "hook/sidecar/session/session.h"

#include <inttypes.h>
#include <signal.h>

static _Atomic bool interrupted;

static void interrupt(int number) {
  (void)number;
  interrupted = true;
}

/* The first signal asks for a clean end; a second of the same kind is not caught. A closed pipe
 * becomes a write error with a message. Signals that the parent set aside, as nohup does, stay so.
 */
const _Atomic bool *tug_catch_interrupts(void) {
  struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
                   hangup;
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, NULL);
  signal(SIGPIPE, SIG_IGN);
  return &interrupted;
}

/* Free the config even if this fails. */
static tug_status read_config(const tug_arguments *arguments, tug_replica_choice choice,
                              int64_t replica, tug_config *config, tug_error *error) {
  tug_overrides overrides = {tug_argument(arguments, "simulation"),
                             arguments->repeats,
                             arguments->repeat_count,
                             choice,
                             replica,
                             false};
  TUG_TRY(
      tug_config_read_overridden(arguments->operand, &overrides, tug_client_types, config, error));
  const char *const flags[] = {"structure", "index"},
                    **keys[] = {&config->structure, &config->index};
  for (int i = 0; i < 2; i++)
    if (tug_argument(arguments, flags[i])) {
      *keys[i] = tug_argument(arguments, flags[i]);
      TUG_TRY(tug_config_protect(config, *keys[i], error));
    }
  return TUG_OK;
}

tug_status tug_with_replica(const tug_arguments *arguments, int replica, tug_replica_work *work,
                            void *user, tug_error *error) {
  tug_config config;
  tug_status status = read_config(arguments, TUG_ONE_REPLICA, replica, &config, error);
  if (status == TUG_OK)
    status = work(user, &config, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "replica %d", replica);
  tug_config_free(&config);
  return status;
}

tug_status tug_with_config(const tug_arguments *arguments, unsigned traits, tug_config_work *work,
                           tug_error *error) {
  int64_t replica = 0;
  TUG_TRY(tug_argument_integer(arguments, "replica", 0, &replica, error));
  tug_replica_choice choice = tug_argument(arguments, "replica") ? TUG_ONE_REPLICA
                              : traits & TUG_ALL_REPLICAS        ? TUG_ANY_REPLICA
                                                                 : TUG_NO_REPLICA;
  tug_config config;
  tug_structure *structure = NULL;
  tug_status status = read_config(arguments, choice, replica, &config, error);
  if (status == TUG_OK)
    tug_preload(&config, traits & TUG_LIVE, arguments->line);
  if (status == TUG_OK && config.structure)
    status = tug_structure_read(config.structure, &structure, error);
  if (status == TUG_OK)
    status = work(arguments, &config, &structure, error);
  tug_structure_destroy(structure);
  tug_config_free(&config);
  return status;
}

static tug_status attach(const tug_arguments *arguments, tug_config *config,
                         tug_structure **structure, tug_error *error) {
  double wait_s = 5;
  const char *wait = tug_argument(arguments, "wait");
  if (wait && (tug_parse_number(wait, &wait_s, NULL) != TUG_OK || wait_s < 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--wait: '%s' is not a number of seconds", wait);
  tug_catch_interrupts();
  /* A terminal that closes is no wish for an unbiased run. */
  signal(SIGHUP, SIG_IGN);
  TUG_TRY(tug_attach(config, structure, wait_s, &interrupted, error));
  if (interrupted)
    tug_note("a signal detaches this sidecar at once; in a batch job use 'mdtug run', which "
             "serves the engine until it has ended");
  return TUG_OK;
}

static tug_status replay(const tug_arguments *arguments, tug_config *config,
                         tug_structure **structure, tug_error *error) {
  tug_replaying request = {.file_steps = tug_argument(arguments, "file-steps"), .stride = 1};
  bool numbered = tug_argument(arguments, "first-step") || tug_argument(arguments, "stride");
  request.by_default = !request.file_steps && !numbered;
  if (request.file_steps && numbered)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "give either --file-steps, or --first-step and --stride");
  TUG_TRY(tug_argument_integer(arguments, "first-step", 0, &request.first_step, error));
  TUG_TRY(tug_argument_integer(arguments, "stride", 1, &request.stride, error));
  TUG_TRY(tug_argument_frames(arguments, &request.frames, error));
  const char *rate = tug_argument(arguments, "rate");
  if (rate && (tug_parse_number(rate, &request.frames_per_second, NULL) != TUG_OK ||
               !(request.frames_per_second > 0)))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--rate: '%s' is not a number of frames a second",
                    rate);
  if (!*structure)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "a replay needs -s STRUCTURE, or 'structure' in the config");
  tug_catch_interrupts();
  return tug_replay(config, *structure, &request, &interrupted, error);
}

tug_status tug_check_clients(const tug_config *config, tug_error *error) {
  TUG_TRY(tug_client_list_check_room(&(tug_client_list){0}, config, error));
  for (int i = 0; i < config->client_count; i++)
    if (config->clients[i].type->check)
      TUG_TRY(config->clients[i].type->check(config->clients[i].settings, error));
  return TUG_OK;
}

static tug_status check_against(void *structure, tug_config *config, tug_error *error) {
  if (!structure)
    return tug_check_clients(config, error);
  tug_client_list clients = {0};
  tug_run run = {.structure = structure, .fields = ~0U /* whatever an engine might give */};
  tug_status status = tug_client_list_add(&clients, config, &run, error);
  tug_client_list_destroy(&clients);
  return status;
}

static tug_status check_replica(void *structure, tug_config *config, tug_error *error) {
  TUG_TRY(check_against(structure, config, error));
  printf("# replica %d: seed=%" PRId64 "%s\n", config->replica.number, config->replica.seed,
         tug_window_describe(&config->replica).text);
  return TUG_OK;
}

static tug_status check(const tug_arguments *arguments, tug_config *config,
                        tug_structure **structure, tug_error *error) {
  if (!*structure)
    tug_note("with no structure, atoms and reference files are not checked; -s gives one");
  if (config->replica.total && !tug_argument(arguments, "replica")) {
    tug_note_each_once();
    for (int i = 0; i < config->replica.total; i++)
      TUG_TRY(tug_with_replica(arguments, i, check_replica, *structure, error));
    puts("# The settings of replica 0:");
  } else {
    TUG_TRY(check_against(*structure, config, error));
  }
  tug_config_print(config, stdout);
  return TUG_OK;
}

static tug_status run_attach(const tug_arguments *arguments, tug_error *error) {
  return tug_with_config(arguments, TUG_LIVE, attach, error);
}

static tug_status run_replay(const tug_arguments *arguments, tug_error *error) {
  return tug_with_config(arguments, 0, replay, error);
}

static tug_status run_check(const tug_arguments *arguments, tug_error *error) {
  return tug_with_config(arguments, TUG_ALL_REPLICAS, check, error);
}

#define STRUCTURE_FLAG                                                                             \
  { "structure", 's', "FILE", "names, masses and bonds, in place of the config's", false }

static const tug_flag attach_flags[] = {
    TUG_OVERRIDE_FLAGS,
    {"wait", 0, "SECONDS", "how long to wait for the simulation to appear (default 5)", false},
    {0}};
static const tug_flag replay_flags[] = {
    STRUCTURE_FLAG,
    TUG_OVERRIDE_FLAGS,
    {"trajectory", 'f', "FILE...", "the frames; give it again for each of a run's segments", true},
    {"file-steps", 0, NULL, "take each frame's step and time from its file", false},
    {"first-step", 0, "N", "the step of the first frame (default 0)", false},
    {"stride", 0, "N", "the steps from one frame to the next (default 1)", false},
    {"rate", 0, "FPS", "play at most this many frames a second, for viewers", false},
    TUG_INDEX_FLAG,
    TUG_FRAME_FLAGS,
    {0}};
static const tug_flag check_flags[] = {STRUCTURE_FLAG, TUG_INDEX_FLAG, TUG_OVERRIDE_FLAGS, {0}};

const tug_command tug_attach_command = {"attach", "Steer and stream a running simulation.",
                                        "CONF.yaml", attach_flags, run_attach};
const tug_command tug_replay_command = {"replay", "Run a config's clients over a trajectory file.",
                                        "CONF.yaml", replay_flags, run_replay};
const tug_command tug_check_command = {"check",
                                       "Validate a config, and print the settings in effect.",
                                       "CONF.yaml", check_flags, run_check};

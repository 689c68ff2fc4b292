/* The commands that talk to a running simulation and its sidecar. */
#include "hook/base/clock.h"
#include "hook/base/error.h"
#include "hook/cli/command.h"
#include "hook/sidecar/clients/report.h"
#include "ipc/orders.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double DETACH_S = 90, WATCH_S = 1;

static const char *device_of(const tug_summary *summary) {
  return !summary->stepped ? "-" : summary->space == TUG_HOST ? "cpu" : "cuda";
}

static void report_engine(tug_report *report, const char *name, const tug_folder *folder) {
  tug_summary summary;
  bool answered = tug_channel_query(folder, &summary);
  const char *state = !answered ? "silent" : tug_folder_has_sidecar(folder) ? "attached" : "free";
  if (!report->json && report->depth) {
    printf("%-24s %-9s %8d %10d %-6s %12" PRId64 "\n", name, state, summary.process,
           summary.atom_count, device_of(&summary), summary.step);
    return;
  }
  tug_report_open(report, NULL, '{');
  tug_report_text(report, "simulation", name);
  tug_report_text(report, "state", state);
  if (answered) {
    tug_report_integer(report, "process", summary.process);
    tug_report_integer(report, "atoms", summary.atom_count);
  }
  if (summary.stepped) {
    tug_report_text(report, "device", device_of(&summary));
    tug_report_integer(report, "step", summary.step);
  }
  tug_report_close(report, '{');
}

static void list_one(const char *name, void *report) {
  tug_folder folder;
  if (tug_folder_visit(name, &folder, NULL) == TUG_OK)
    report_engine(report, name, &folder);
  tug_folder_leave(&folder);
}

static tug_status run_list(const tug_arguments *arguments, tug_error *error) {
  tug_report report = {.to = stdout, .json = tug_argument(arguments, "json")};
  if (!report.json)
    printf("%-24s %-9s %8s %10s %-6s %12s\n", "NAME", "STATE", "PROCESS", "ATOMS", "DEVICE",
           "STEP");
  tug_report_open(&report, NULL, '[');
  TUG_TRY(tug_folder_list(list_one, &report, error));
  tug_report_close(&report, '[');
  return TUG_OK;
}

typedef struct target {
  char name[64];
  int candidates;
  tug_folder folder;
} target;

static void consider(const char *name, void *argument) {
  target *found = argument;
  snprintf(found->name, sizeof found->name, "%s", name);
  found->candidates++;
}

/* The simulation that is named, or the only one that runs. */
static tug_status find(const tug_arguments *arguments, target *found, tug_error *error) {
  *found = (target){.folder.lock = -1};
  if (arguments->operand)
    consider(arguments->operand, found);
  else
    TUG_TRY(tug_folder_list(consider, found, error));
  if (!found->candidates)
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "no simulation is running");
  if (found->candidates > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%d simulations are running; name one from 'mdtug list'", found->candidates);
  return tug_folder_visit(found->name, &found->folder, error);
}

static tug_status show_status(const target *found, bool json, tug_error *error) {
  const char *const words[] = {"status", json ? "json" : "text"};
  /* A sidecar that goes while it is being asked is the same as none. */
  tug_status status = TUG_ERROR_LOST;
  if (tug_folder_has_sidecar(&found->folder))
    status = tug_orders_give(&found->folder, words, 2, stdout, error);
  if (status != TUG_ERROR_LOST || tug_folder_has_sidecar(&found->folder))
    return status;
  report_engine(&(tug_report){.to = stdout, .json = json}, found->name, &found->folder);
  return TUG_OK;
}

static tug_status run_status(const tug_arguments *arguments, tug_error *error) {
  target found;
  bool json = tug_argument(arguments, "json"), watch = tug_argument(arguments, "watch");
  tug_status status = find(arguments, &found, error);
  while (status == TUG_OK && tug_folder_peer_alive(&found.folder)) {
    if (watch && !json)
      fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "---\n", stdout);
    status = show_status(&found, json, error);
    if (!watch || fflush(stdout) != 0)
      break;
    tug_sleep(WATCH_S);
  }
  tug_folder_leave(&found.folder);
  return status;
}

static tug_status give(const tug_arguments *arguments, const target *found, tug_error *error) {
  const char *verb = arguments->command->name, *words[TUG_MAX_ORDER_WORDS] = {verb};
  char path[PATH_MAX];
  if (arguments->operand_count > TUG_MAX_ORDER_WORDS)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "more than %d operands", TUG_MAX_ORDER_WORDS);
  int count = 1;
  for (; count < arguments->operand_count; count++)
    words[count] = arguments->operands[count];
  if (strcmp(verb, "add") == 0) {
    words[1] = realpath(arguments->operands[1], path);
    if (!words[1])
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s: %s", arguments->operands[1], strerror(errno));
  }
  if (!tug_folder_has_sidecar(&found->folder))
    return TUG_FAIL(error, TUG_ERROR_UNAVAILABLE, "'%s' has no sidecar; 'mdtug attach' starts one",
                    found->name);
  TUG_TRY(tug_orders_give(&found->folder, words, count, stdout, error));
  if (strcmp(verb, "detach") != 0)
    return TUG_OK;
  /* So that its files are complete, and another can attach, when this returns. */
  for (double since = tug_now(); tug_folder_has_sidecar(&found->folder); tug_sleep(0.005))
    if (tug_now() - since > DETACH_S)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the sidecar has not ended");
  puts("detached");
  return TUG_OK;
}

static tug_status run_order(const tug_arguments *arguments, tug_error *error) {
  target found;
  tug_status status = find(arguments, &found, error);
  if (status == TUG_OK)
    status = give(arguments, &found, error);
  tug_folder_leave(&found.folder);
  return status;
}

#define JSON_FLAG                                                                                  \
  { "json", 0, NULL, "write JSON, one value on a line", false }
static const tug_flag no_flags[] = {{0}}, list_flags[] = {JSON_FLAG, {0}};
static const tug_flag status_flags[] = {
    JSON_FLAG, {"watch", 0, NULL, "repeat each second until the run ends", false}, {0}};

const tug_command tug_list_command = {"list", "List your running simulations.", NULL, list_flags,
                                      run_list};
const tug_command tug_status_command = {
    "status", "Show a run's step, rate and cost, and its clients' values.", "[NAME]", status_flags,
    run_status};
const tug_command tug_set_command = {"set", "Change a client's settings, such as k or velocity.",
                                     "NAME CLIENT KEY=VALUE...", no_flags, run_order};
const tug_command tug_add_command = {"add", "Add a config's clients to a running sidecar.",
                                     "NAME CONF.yaml", no_flags, run_order};
const tug_command tug_remove_command = {"remove", "Remove a client, by its number or its type.",
                                        "NAME CLIENT", no_flags, run_order};
const tug_command tug_pause_command = {"pause", "Hold a run before its next step.", "[NAME]",
                                       no_flags, run_order};
const tug_command tug_resume_command = {"resume", "Let a paused run go on.", "[NAME]", no_flags,
                                        run_order};
const tug_command tug_detach_command = {"detach", "End a run's sidecar; the run goes on unbiased.",
                                        "[NAME]", no_flags, run_order};

#include "hook/watch/watch.h"

#include "hook/base/text.h"
#include "hook/cli/frame_flags.h"
#include "hook/cli/sidecar.h"
#include "hook/sidecar/clients/watch/guests.h"
#include "hook/sidecar/session/session.h"
#include "ipc/folder.h"

#include <signal.h>
#include <sys/prctl.h>

static const double DEFAULT_CAP = 50;

static tug_status be_bare_sidecar(const char *simulation, tug_error *error) {
  static tug_config config = {.bare = true, .timeout_s = TUG_DEFAULT_TIMEOUT_S};
  tug_structure *structure = NULL;
  if (!simulation)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--sidecar needs the simulation's name");
  config.simulation = simulation;
  const _Atomic bool *interrupted = tug_catch_interrupts();
  /* The signal comes again for each thread of a dying parent, so it must stay caught. */
  struct sigaction action;
  sigaction(SIGTERM, NULL, &action);
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, NULL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  tug_status status = tug_attach(&config, &structure, 0, interrupted, error);
  tug_structure_destroy(structure);
  return status;
}

static tug_status read_options(const tug_arguments *arguments, tug_watch_options *options,
                               tug_error *error) {
  int64_t port = -1;
  const char *cap = tug_argument(arguments, "max-force");
  *options = (tug_watch_options){
      arguments->operand, tug_argument(arguments, "structure"), tug_argument(arguments, "index"),
      .steer = tug_argument(arguments, "steer"), .max_force = DEFAULT_CAP};
  TUG_TRY(tug_argument_integer(arguments, "port", 0, &port, error));
  if (port > UINT16_MAX)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--port: a port is at most %d", UINT16_MAX);
  options->port = (int)port;
  if (cap && (tug_parse_number(cap, &options->max_force, NULL) != TUG_OK ||
              !(options->max_force > 0 && options->max_force <= TUG_GREATEST_DRAG_CAP)))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "--max-force: '%s' is not above 0 and up to %g", cap,
                    TUG_GREATEST_DRAG_CAP);
  TUG_TRY(tug_argument_frames(arguments, &options->frames, error));
  if (!options->frames.path_count)
    return options->simulation ? tug_folder_check_name(options->simulation, error) : TUG_OK;
  if (options->simulation || options->steer)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a stored trajectory takes neither NAME nor --steer");
  if (!options->structure)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a stored trajectory needs -s STRUCTURE");
  return TUG_OK;
}

static tug_status run_watch(const tug_arguments *arguments, tug_error *error) {
  static tug_watch_options options;
  if (tug_argument(arguments, "sidecar"))
    return be_bare_sidecar(arguments->operand, error);
  TUG_TRY(read_options(arguments, &options, error));
  return tug_watch(&options, tug_catch_interrupts(), error);
}

static const tug_flag flags[] = {
    {"port", 0, "N", "on 127.0.0.1 (default 8891, or a free one if that is taken)", false},
    {"steer", 0, NULL, "let the page pause the run, change biases and drag atoms", false},
    {"max-force", 0, "F", "the cap on a drag's force, in kcal/mol/A (default 50)", false},
    {"structure", 's', "FILE", "names and bonds: for a trajectory, or in place of a run's", false},
    {"trajectory", 'f', "FILE...", "show these stored frames, and no live run", false},
    TUG_INDEX_FLAG,
    TUG_FRAME_FLAGS,
    {"sidecar", 0, NULL, "be the bare sidecar that watch starts for a run that has none", false},
    {0}};

const tug_command tug_watch_command = {"watch", "Watch and steer a run from a browser.", "[NAME]",
                                       flags, run_watch};

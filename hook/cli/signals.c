#include "hook/cli/signals.h"

#include "hook/base/clock.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How far apart a scheduler's signals to two processes of one job may be. */
static const double SPREAD_S = 0.25;
/* A relayed signal comes SPREAD_S after the original, or later on a busy machine. */
static const double RELAY_S = 2;
static const int STOP_SIGNALS[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2};
enum { STOP_SIGNAL_COUNT = sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS };

/* The witness drops our name and command line, or else `pkill mdtug` would pass for a signal to
 * the whole job. If it cannot be started, every signal is passed on to the engine. */
static void start_witness(tug_signals *signals) {
  pid_t parent = getpid();
  signals->witness = fork();
  if (signals->witness != 0)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "signal-witness");
  for (char *const *word = signals->command_line; *word; word++)
    memset(*word, 0, strlen(*word));
  sigprocmask(SIG_UNBLOCK, &signals->caught, NULL);
  while (getppid() == parent)
    pause();
  _exit(0);
}

void tug_signals_start(tug_signals *signals, char *const *command_line) {
  *signals = (tug_signals){.command_line = command_line};
  sigemptyset(&signals->caught);
  for (int i = 0; i < STOP_SIGNAL_COUNT; i++) {
    struct sigaction inherited;
    if (sigaction(STOP_SIGNALS[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
      sigaddset(&signals->caught, STOP_SIGNALS[i]);
  }
  signal(SIGCHLD, SIG_DFL); /* a process that ignores it cannot wait for its children */
  sigaddset(&signals->caught, SIGCHLD);
  sigset_t blocked = signals->caught;
  sigaddset(&blocked, SIGPIPE); /* a closed pipe is then a write error */
  sigprocmask(SIG_BLOCK, &blocked, &signals->original_mask);
  start_witness(signals);
}

void tug_signals_stop(tug_signals *signals) {
  if (signals->witness > 0 && kill(signals->witness, SIGKILL) == 0)
    waitpid(signals->witness, NULL, 0);
  signals->witness = 0;
}

int tug_signals_wait(tug_signals *signals, double limit_s) {
  struct timespec limit = tug_duration(limit_s);
  siginfo_t about;
  int number = sigtimedwait(&signals->caught, &about, &limit);
  if (number <= 0 || number == SIGCHLD)
    return 0;
  double latest = signals->latest[number];
  if (about.si_code == SI_QUEUE && latest > 0 && tug_now() - latest < RELAY_S)
    return number;
  signals->latest[number] = tug_now();
  if (signals->received[number] == 0)
    signals->received[number] = tug_now();
  return number;
}

void tug_signals_reaped(tug_signals *signals, pid_t child, int wait_status) {
  if (child != signals->witness)
    return;
  if (WIFSIGNALED(wait_status))
    signals->witnessed[WTERMSIG(wait_status)] = tug_now();
  start_witness(signals);
}

int tug_signals_take_lone(tug_signals *signals) {
  for (int i = 0; i < STOP_SIGNAL_COUNT; i++) {
    int number = STOP_SIGNALS[i];
    double received = signals->received[number];
    if (received == 0 || tug_now() - received < SPREAD_S)
      continue;
    signals->received[number] = 0;
    if (signals->witnessed[number] < received - SPREAD_S)
      return number;
  }
  return 0;
}

void tug_signals_relay(pid_t child, int number) {
  sigqueue(child, number, (union sigval){0});
}

void tug_signals_relay_pending(const tug_signals *signals, pid_t child) {
  sigset_t pending;
  sigpending(&pending);
  for (int i = 0; i < STOP_SIGNAL_COUNT; i++)
    if (sigismember(&pending, STOP_SIGNALS[i]) && sigismember(&signals->caught, STOP_SIGNALS[i]))
      tug_signals_relay(child, STOP_SIGNALS[i]);
}

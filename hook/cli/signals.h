/* The signals by which a scheduler or a user stops a job, and whom they have reached.
 *
 * An engine must get each one exactly once: at a second, GROMACS stops at a step from which it
 * cannot continue exactly, and mpirun kills its ranks. But a signal does not say whether it was
 * sent to one process or to the whole job. So the job holds a witness, an idle process that dies
 * of any such signal. A signal that spares the witness has not reached the engine either. */
#ifndef TUG_CLI_SIGNALS_H
#define TUG_CLI_SIGNALS_H

#include <signal.h>

typedef struct tug_signals {
  sigset_t caught, original_mask;
  char *const *command_line;
  pid_t witness;
  /* By signal number, 0 for never: when we got one that is not yet dealt with, and when the
   * witness last did. */
  double received[NSIG], witnessed[NSIG];
  double latest[NSIG]; /* when we last got one */
} tug_signals;

/* Blocks the signals, in this process and in those that it forks, and starts the witness. Those
 * that the parent set aside, as nohup does, stay ignored. */
void tug_signals_start(tug_signals *signals, char *const *command_line);
void tug_signals_stop(tug_signals *signals);

/* Sleeps until a signal comes, a child ends or the time is up. Returns the signal, or else 0. */
int tug_signals_wait(tug_signals *signals, double limit_s);

/* Takes the news that a child has ended, in case it was the witness. */
void tug_signals_reaped(tug_signals *signals, pid_t child, int wait_status);

/* Returns a signal that this process alone has got, once, or else 0. */
int tug_signals_take_lone(tug_signals *signals);

/* Passes a signal on to a child that is a job of its own. That ignores it if it has just had the
 * same, as it has after `pkill mdtug`. */
void tug_signals_relay(pid_t child, int number);

/* For a child that has just been forked: relays the signals that came too early to reach it. */
void tug_signals_relay_pending(const tug_signals *signals, pid_t child);

#endif

/* mdtug-engine: a small molecular dynamics code that shows how an engine carries the hook.
 * Start with `simulate` here, then read steering.c. */
#include "checkpoint.h"
#include "steering.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t stop_requested;

static void request_stop(int signal_number) {
  (void)signal_number;
  stop_requested = 1;
}

/* A signal ends the run after the step in progress. A second Ctrl-C kills it, but a second SIGTERM
 * does not: job runners often send that both to the process and to its group. */
static void catch_signals(void) {
  struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
  sigaction(SIGTERM, &action, NULL);
  action.sa_flags |= SA_RESETHAND;
  sigaction(SIGINT, &action, NULL);
}

static tug_status log_energies(engine *e, double bias, tug_error *error) {
  energies sum;
  double kelvin;
  TRY(engine_measure(e, &sum, &kelvin, error));
  printf("%10lld %10.3f %8.2f %14.4f %14.4f %12.4f %14.4f\n", (long long)e->world.step,
         (double)e->world.step * e->world.dt, kelvin, sum.kinetic, sum.potential, bias,
         sum.kinetic + sum.potential + bias);
  if (fflush(stdout) != 0)
    FAIL(TUG_ERROR_RUNTIME, "cannot write to stdout: %s", strerror(errno));
  return TUG_OK;
}

static tug_status save(engine *e, const char *path, tug_error *error) {
  TRY(engine_download(e, error));
  return checkpoint_write(path, e->model, error);
}

static tug_status simulate(engine *e, const options *o, tug_error *error) {
  printf("#%9s %10s %8s %14s %14s %12s %14s\n", "step", "time_ps", "kelvin", "kinetic", "potential",
         "bias", "total");
  for (int64_t done = 0;; done++) {
    int64_t step = e->world.step;
    bool last = done == o->steps || stop_requested;
    bool logging = last || done == 0 || step % o->output_every == 0;
    bool saving = o->checkpoint && (last || (done > 0 && step % o->checkpoint_every == 0));

    /* Asking for the bias before a checkpoint makes sure that every step so far was steered. */
    double bias = 0;
    tug_status status = steering_forces(e, logging || saving ? &bias : NULL, error);
    if (status == TUG_STOP_REQUESTED) {
      fprintf(stderr, "%s\n", error->message);
      return o->checkpoint ? save(e, o->checkpoint, error) : TUG_OK;
    }
    TRY(status);
    if (done == 0)
      catch_signals(); /* not sooner, so that the wait for a sidecar can be interrupted */
    if (saving)
      TRY(save(e, o->checkpoint, error));
    TRY(engine_kick(e, error));
    if (logging)
      TRY(log_energies(e, bias, error));
    if (last)
      return TUG_OK;
    TRY(engine_drift(e, error));
  }
}

/* With --continue, the flags describe the whole run, of which a checkpoint may hold a part. */
static tug_status make_model(options *o, model *m, tug_error *error) {
  if (o->continues && o->checkpoint && access(o->checkpoint, F_OK) == 0)
    o->restart = o->checkpoint;
  TRY(o->restart ? checkpoint_read(o->restart, m, error) : model_generate(&o->recipe, m, error));
  if (!o->continues)
    return TUG_OK;
  const model_recipe *saved = &m->recipe, *given = &o->recipe;
  if (saved->box != given->box || saved->water != given->water ||
      saved->fixed_residues != given->fixed_residues || saved->seed != given->seed)
    FAIL(TUG_ERROR_INPUT, "%s holds another system than the flags describe", o->checkpoint);
  o->steps = m->step < o->steps ? o->steps - m->step : 0;
  return TUG_OK;
}

static tug_status run(int argc, char **argv, model *m, engine *e, tug_error *error) {
  options o;
  TRY(options_parse(argc, argv, &o, error));
  if (o.help) {
    fputs(options_usage, stdout);
    return TUG_OK;
  }
  if (o.checkpoint)
    TRY(checkpoint_check_path(o.checkpoint, error));
  TRY(make_model(&o, m, error));
  TRY(engine_create(&o, m, e, error));
  fprintf(stderr, "mdtug-engine: '%s' has %d atoms, %d of them solute, in %s water, on %s\n",
          o.name, m->atom_count, m->solute_count, water_models[m->recipe.water].name,
          e->backend->name);
  if (!o.restart)
    TRY(engine_relax(e, error));
  return simulate(e, &o, error);
}

int main(int argc, char **argv) {
  model m = {0};
  engine e = {0};
  tug_error error = {""};
  tug_status status = run(argc, argv, &m, &e, &error);
  if (status != TUG_OK)
    fprintf(stderr, "mdtug-engine: error: %s\n", error.message);
  engine_destroy(&e);
  model_free(&m);
  return status == TUG_OK ? 0 : status == TUG_ERROR_INPUT ? 2 : 1;
}

/* What happens to the run when the sidecar is wrong, late or dead, and the other way round. */
#include "hook/base/clock.h"
#include "tests/system/pull.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static sidecar start(const char *pair, const char *settings, const char *rest) {
  engine = (toy){.count = 30, .domain_count = 2, .wait_s = 60};
  toy_start(&engine);
  sidecar pulling = sidecar_spawn("%s%s" PULL "%s", pair, settings, rest);
  pull_begin(0);
  pull_run(0, 4);
  return pulling;
}

static void stop_process(const sidecar *started) {
  int status;
  kill(started->process, SIGSTOP);
  assert_int_equal(waitpid(started->process, &status, WUNTRACED), started->process);
}

static void a_new_sidecar_resumes_exactly(void **state) {
  const char *log = test_path("resumed.log");
  unlink(log);
  sidecar pulling = start(PAIR(state), "", ", output: resumed.log}");
  assert_int_equal(sidecar_end(&pulling, SIGKILL), 128 + SIGKILL);
  FILE *file = fopen(log, "a"); /* as if it had died between a line and its commit */
  assert_true(file && fputs("SMD  5 torn", file) >= 0 && fclose(file) == 0);
  pulling = sidecar_spawn("%s" PULL ", output: resumed.log}", PAIR(state));
  pull_run(5, 9);
  toy_stop(&engine);
  assert_int_equal(sidecar_end(&pulling, 0), 0);
  char work[64];
  snprintf(work, sizeof work, "the work is %.10g", pull_work());
  work[strlen(work) - 3] = 0;
  assert_says(read_text(pulling.err), work);
  assert_int_equal(count_of(read_text(log), "SMD  "), 10);
  assert_int_equal(count_of(read_text(log), "SMD  5 "), 1);
}

#define HELD_PAIR "placement: mailbox\nsignal: doorbell\n"

/* `other` differs in one thing from the config of the sidecar that is lost. The step stays held
 * for that config, which shows that the one thing was the reason. */
static void assert_cannot_answer_a_held_step(const char *other) {
  sidecar pulling = start(HELD_PAIR, "", "}");
  sidecar_end(&pulling, SIGKILL);
  tug_step step = {.size = sizeof step, .step = 5};
  memcpy(step.cell, engine.cell, sizeof step.cell);
  assert_ok(tug_hook_post(engine.hook, &step, &test_error));
  pulling = sidecar_spawn("%s", other);
  assert_int_equal(sidecar_end(&pulling, 0), 2);
  assert_says(read_text(pulling.err), "holding a step for a lost sidecar");
  sidecar_spawn(HELD_PAIR PULL "}");
  tug_bias bias = {.size = sizeof bias};
  assert_ok(tug_hook_collect(engine.hook, &bias, &test_error));
  assert_true(bias.applied);
}

static void another_placement_cannot_answer_a_held_step(void **state) {
  (void)state;
  assert_cannot_answer_a_held_step("placement: in-place\nsignal: doorbell\n" PULL "}");
}

static void another_signal_cannot_answer_a_held_step(void **state) {
  (void)state;
  assert_cannot_answer_a_held_step("placement: mailbox\nsignal: zmq\n" PULL "}");
}

static void more_atoms_cannot_answer_a_held_step(void **state) {
  (void)state;
  assert_cannot_answer_a_held_step(HELD_PAIR "clients:\n- {type: smd, select: all, k: 7, k2: 2, "
                                             "velocity: 0.01, direction: [0, 3, 4]}");
}

static void as_many_other_atoms_cannot_answer_a_held_step(void **state) {
  (void)state;
  assert_cannot_answer_a_held_step(HELD_PAIR "clients:\n- {type: smd, select: index 0 to 9, k: 7, "
                                             "k2: 2, velocity: 0.01, direction: [0, 3, 4]}");
}

static void another_velocity_cannot_answer_a_held_step(void **state) {
  (void)state;
  assert_cannot_answer_a_held_step(HELD_PAIR "clients:\n- {type: smd, select: name A, k: 7, k2: 2, "
                                             "velocity: 0.02, direction: [0, 3, 4]}");
}

static void waiting_ends_in_an_error_once(void **state) {
  sidecar pulling = start(PAIR(state), "timeout: 1\n", "}");
  sidecar_end(&pulling, SIGKILL);
  assert_fails(toy_run_ahead(&engine, 5, 100), TUG_ERROR_LOST,
               "was lost; there is no bias from step 5 on");
  assert_unbiased();
  assert_ok(toy_evaluate(&engine, 105, 0));
  assert_unbiased();
}

static void stop_reports_without_waiting(void **state) {
  sidecar pulling = start(PAIR(state), "on_loss: stop\ntimeout: 1000\n", "}");
  sidecar_end(&pulling, SIGKILL);
  assert_fails(toy_evaluate(&engine, 5, 0), TUG_ERROR_LOST, "from step 5 on");
}

static void a_late_reply_is_never_applied(void **state) {
  sidecar pulling = start(PAIR(state), "on_loss: continue\ntimeout: 1\n", "}");
  stop_process(&pulling);
  assert_ok(toy_evaluate(&engine, 5, 0));
  assert_unbiased();
  assert_hook_says("missed its deadline; there is no bias from step 5 on");
  kill(pulling.process, SIGCONT);
  assert_ok(toy_run_ahead(&engine, 6, 200));
  assert_unbiased();
  assert_int_equal(sidecar_end(&pulling, 0), 1);
  assert_says(read_text(pulling.err), "missed the simulation's deadline");
}

static void no_part_of_a_bad_reply_is_applied(void **state) {
  static const char *const faults[][2] = {{"nan_at", "its force on atom"},
                                          {"stray_at", "names atom 30"}};
  for (int i = 0; i < 2; i++) {
    engine = (toy){.count = 30, .wait_s = 60};
    toy_start(&engine);
    sidecar faulty =
        sidecar_spawn("%son_loss: continue\n" PULL "}\n- {type: probe, size: 6, %s: 1}",
                      PAIR(state), faults[i][0]);
    assert_ok(toy_evaluate(&engine, 0, 0));
    assert_true(engine.result.applied);
    assert_ok(toy_evaluate(&engine, 1, 0));
    assert_unbiased();
    assert_hook_says("was lost; there is no bias from step 1 on");
    assert_int_equal(sidecar_end(&faulty, 0), 1);
    assert_says(read_text(faulty.err), faults[i][1]);
    toy_stop(&engine);
  }
}

static void an_atom_in_no_domain_is_named(void **state) {
  sidecar pulling = start(PAIR(state), "on_loss: stop\n", "}");
  toy_lose_atom(&engine, 9);
  assert_fails(toy_evaluate(&engine, 5, 0), TUG_ERROR_LOST, "from step 5 on");
  assert_int_equal(sidecar_end(&pulling, 0), 1);
  assert_says(read_text(pulling.err), "at step 5, atom 9 is");
}

static void bad_configs_leave_the_run_untouched(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {PULL ", spring: 3}", "unknown key: 'spring'"},
      {"clients: [", "line 3"},
      {"clients:\n- {type: smd, select: index 30, k: 1, direction: [0, 0, 1]}", "30"},
      {"clients:\n- {type: smd, select: index 2 31, k: 1, direction: [0, 0, 1]}", "31"},
      {"clients:\n- {type: smd, select: name CA, k: 1, direction: [0, 0, 1]}", "name CA"},
      {"clients:\n- {type: smd, file: absent.pdb, k: 1, direction: [0, 0, 1]}", "absent.pdb"},
      {"clients:\n- {type: stream, dcd: absent/frames.dcd}", "no folder"},
      {"structure: two.pdb\n" PULL "}", "has 2 atoms, but the simulation has 30"}};
  test_file("two.pdb",
            "ATOM      1  A   MOL A   1       0.000   0.000   0.000  1.00  0.00           C\n"
            "ATOM      2  B   MOL A   1       1.000   0.000   0.000  1.00  0.00           C\n");
  engine = (toy){.count = 30};
  toy_start(&engine);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    sidecar wrong = sidecar_spawn("%s\n", cases[i][0]);
    assert_int_equal(sidecar_end(&wrong, 0), 2);
    assert_says(read_text(wrong.err), cases[i][1]);
    assert_int_equal(count_of(read_text(wrong.err), "\n"), 1);
    assert_ok(toy_evaluate(&engine, (int64_t)i, 0));
    assert_unbiased();
  }
  assert_string_equal(toy_log(), "");
}

static void a_second_sidecar_is_refused(void **state) {
  (void)state;
  start("", "", "}");
  sidecar second = sidecar_spawn(PULL "}");
  assert_int_equal(sidecar_end(&second, 0), 1);
  assert_says(read_text(second.err), "already has a sidecar");
  pull_run(5, 6);
}

static void a_slow_engine_is_not_taken_for_dead(void **state) {
  (void)state;
  start("", "timeout: 0.5\n", "}");
  tug_sleep(1.5);
  pull_run(5, 6);
}

static void a_sidecar_outlives_its_engine_and_cleans_up(void **state) {
  if (test_space != TUG_HOST)
    skip(); /* a forked child cannot use CUDA */
  sidecar pulling = sidecar_spawn("%s" PULL "}\n- {type: stream, dcd: dying.dcd}", PAIR(state));
  pid_t child = fork();
  if (child == 0) {
    engine = (toy){.count = 30, .wait_s = 60};
    toy_start(&engine);
    toy_run_ahead(&engine, 0, 5);
    raise(SIGKILL);
  }
  assert_int_equal(waitpid(child, NULL, 0), child);
  assert_int_equal(sidecar_end(&pulling, 0), 1);
  assert_says(read_text(pulling.err), "the simulation 'toy' is gone");
  assert_int_equal(access(test_path("run/toy"), F_OK), -1);
}

int main(int argc, char **argv) {
  harness_start(argc, argv);
  const struct CMUnitTest tests[] = {EACH_PAIR(a_new_sidecar_resumes_exactly),
                                     ONCE(another_placement_cannot_answer_a_held_step),
                                     ONCE(another_signal_cannot_answer_a_held_step),
                                     ONCE(more_atoms_cannot_answer_a_held_step),
                                     ONCE(as_many_other_atoms_cannot_answer_a_held_step),
                                     ONCE(another_velocity_cannot_answer_a_held_step),
                                     EACH_PAIR(waiting_ends_in_an_error_once),
                                     EACH_PAIR(stop_reports_without_waiting),
                                     EACH_PAIR(a_late_reply_is_never_applied),
                                     EACH_PAIR(no_part_of_a_bad_reply_is_applied),
                                     EACH_PAIR(an_atom_in_no_domain_is_named),
                                     ONCE(bad_configs_leave_the_run_untouched),
                                     ONCE(a_second_sidecar_is_refused),
                                     ONCE(a_slow_engine_is_not_taken_for_dead),
                                     EACH_PAIR(a_sidecar_outlives_its_engine_and_cleans_up)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

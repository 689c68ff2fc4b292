/* Runs sidecars as real processes beside a toy engine, in a private runtime folder. */
#ifndef TUG_TEST_HARNESS_H
#define TUG_TEST_HARNESS_H

#include "tests/system/toy.h"

#include <sys/types.h>

typedef struct sidecar {
  pid_t process;
  const char *out, *err;
} sidecar;

/* The test's engine. The teardown stops it, and ends the sidecars that are left. */
extern toy engine;
int harness_teardown(void **state);

/* Call first, in place of test_start. */
void harness_start(int argc, char **argv);

/* The config lines of the four placement and signal pairs. */
extern const char *const pairs[4];

/* cmocka entries that run `test` once for each pair; `*state` points to the pair's lines. */
#define ONE_PAIR(test, name, index)                                                                \
  { #test "/" name, test, NULL, harness_teardown, (void *)&pairs[index] }
#define EACH_PAIR(test)                                                                            \
  ONE_PAIR(test, "in-place/zmq", 0), ONE_PAIR(test, "in-place/doorbell", 1),                       \
      ONE_PAIR(test, "mailbox/zmq", 2), ONE_PAIR(test, "mailbox/doorbell", 3)
#define ONCE(test) cmocka_unit_test_teardown(test, harness_teardown)
#define PAIR(state) (*(const char *const *)*(state))

/* Starts `mdtug attach` on "simulation: toy" and the given lines; with a client of type probe, the
 * tests' own sidecar. Paths in them are relative to test_path's folder. */
sidecar sidecar_spawn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Blocks until the sidecar will be in the engine's next evaluation. */
void sidecar_await_joining(const sidecar *started);

/* Sends the signal, unless it is 0, and gives the exit status, or 128 plus the fatal signal. */
int sidecar_end(sidecar *started, int signal);

/* The number that follows these words in its messages. */
double sidecar_number_after(const sidecar *ended, const char *words);

/* Runs `mdtug` with the blank-parted words, and checks its exit status. Gives, as read_text does,
 * its output, or its messages if it failed. */
const char *sidecar_order(const char *words, int status);

/* A file's text. It stays valid until the next call. */
const char *read_text(const char *path);
int count_of(const char *text, const char *words);
#define assert_says(text, words) harness_says(text, words, __FILE__, __LINE__)
void harness_says(const char *text, const char *words, const char *file, int line);

/* Some of the hook's lines are written by a thread of its own, after the event that they tell of,
 * so this waits for the words. */
#define assert_hook_says(words) harness_hook_says(words, __FILE__, __LINE__)
void harness_hook_says(const char *words, const char *file, int line);

#endif

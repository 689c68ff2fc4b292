/* What the C tests share. One test body serves both back ends: the program's argument, `cpu` or
 * `cuda`, says where test_upload puts memory. */
#ifndef TUG_TEST_SUPPORT_H
#define TUG_TEST_SUPPORT_H

#include <mdtug/base.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

extern tug_space test_space;
extern tug_error test_error;

/* Call first. Exits with 77, which CTest reports as skipped, if the back end is missing. */
void test_start(int argc, char **argv);

/* A copy of `host` in the back end's memory; zeros if `host` is NULL. */
void *test_upload(const void *host, size_t bytes);
/* These two wait for all queued work first. */
void test_write(void *memory, const void *host, size_t bytes);
void test_download(void *host, const void *memory, size_t bytes);
void test_release(void *memory);

/* Uniform in [low, high), repeatable from the seed. */
double test_uniform(uint64_t *seed, double low, double high);

/* A path in a private folder that is removed at exit. It stays valid until then. */
const char *test_path(const char *name);
const char *test_file(const char *name, const char *text);

/* These stop the test on failure; a NaN fails. The calls report into test_error. */
#define assert_close(actual, expected, tolerance)                                                  \
  test_close(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_ok(call) test_status(call, TUG_OK, "", #call, __FILE__, __LINE__)
#define assert_fails(call, status, words)                                                          \
  test_status(call, status, words, #call, __FILE__, __LINE__)

void test_close(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void test_status(tug_status actual, tug_status expected, const char *words, const char *what,
                 const char *file, int line);

#endif

#include "tests/readers/mutation.h"

#include "hook/base/error.h"
#include "hook/molecule/select/select.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char SAMPLE_PDB[] =
    "CRYST1   20.000   21.000   22.000  90.00  80.00  70.00 P 1           1\nMODEL        1\n"
    "ATOM      1  N   GLY A   1       1.000   2.000   3.000  1.00  0.00      PROA N\n"
    "ATOM      2  CA AGLY A   1       2.400   2.000   3.000  0.50 10.00      PROA C\n"
    "ATOM      3  C   GLY A   1       3.000   3.300   3.000  1.00  0.00      PROA C\n"
    "ATOM      4  O   GLY A   1       4.200   3.400   3.000  1.00  0.00      PROA O\nTER\n"
    "HETATMA0000  OH2 TIP3WA000B     -9.000  12.000   3.000  0.00  0.00      WAT  O\n"
    "HETATMA0001  H1  TIP3WA000B     -9.000  12.900   3.000  0.00  0.00      WAT  H\n"
    "ENDMDL\nCONECT    1    2\nCONECT    2    1    3\nEND\n";

static const char *const WORDS[] = {"\n",
                                    " ",
                                    "0",
                                    "-1",
                                    "2147483647",
                                    "-2147483648",
                                    "99999999999999999999",
                                    "-99999999999999999999",
                                    "nan",
                                    "(",
                                    "1e308",
                                    "1e-99",
                                    "\xff\xff\xff\x7f",
                                    "*a",
                                    "[",
                                    ": ",
                                    "\"",
                                    " to ",
                                    "\t",
                                    "*****",
                                    "1e9",
                                    "\xff\xff\xff\xff"};

static uint64_t seed;
static int rounds;
static FILE *quiet;

void start_mutating(void) {
  const char *count = getenv("TUG_MUTATIONS"), *first = getenv("TUG_SEED");
  rounds = count ? (int)strtol(count, NULL, 10) : 3000;
  seed = first ? strtoull(first, NULL, 10) : 1;
  quiet = fopen("/dev/null", "we");
  if (!quiet)
    abort();
}

static size_t below(size_t limit) {
  return (size_t)test_uniform(&seed, 0, (double)limit);
}

/* Changes, removes, repeats or cuts off a few places. Returns the new size. */
static size_t mutate(char *data, size_t size) {
  for (size_t left = 1 + below(3); left && size; left--) {
    char piece[80] = {(char)below(256)};
    size_t at = below(size), from = below(size), kind = below(16), added = 1;
    if (kind < 8) {
      added = (size_t)snprintf(piece, sizeof piece, "%s", WORDS[below(COUNT(WORDS))]);
    } else if (kind < 11) {
      added = below(size - from < sizeof piece ? size - from : sizeof piece);
      memcpy(piece, data + from, added);
    }
    size_t removed = kind == 15 ? size : below(2) ? added : below(6);
    removed = removed < size - at ? removed : size - at;
    memmove(data + at + added, data + at + removed, size - at - removed);
    memcpy(data + at, piece, added);
    size += added - removed;
  }
  data[size] = 0;
  return size;
}

void put_file(const char *path, const char *data, size_t bytes) {
  unlink(path);
  int file = creat(path, 0600);
  assert_true(write(file, data, bytes) == (ssize_t)bytes && close(file) == 0);
}

size_t get_file(const char *path, char *data, size_t room) {
  int file = open(path, O_RDONLY);
  ssize_t bytes = read(file, data, room);
  assert_true(bytes > 0 && (size_t)bytes < room && close(file) == 0);
  return (size_t)bytes;
}

/* The readers' notes are silenced; a sanitizer writes to the descriptor, and is not. */
void mutate_and_read(const char *name, const void *sample, size_t bytes, reader *read_it) {
  const char *path = test_path(name);
  FILE *messages = stderr;
  int accepted = 0;
  for (int round = 0; round <= rounds; round++) {
    char data[2 * ROOM] = "";
    memcpy(data, sample, bytes);
    size_t size = round ? mutate(data, bytes) : bytes;
    put_file(path, data, size);
    test_error.message[0] = 0;
    stderr = quiet;
    tug_status status = read_it(path, data);
    stderr = messages;
    accepted += status == TUG_OK;
    if (status != TUG_OK && (!round || status != TUG_ERROR_INPUT || !*test_error.message))
      fail_msg("round %d: status %d, '%s', for:\n%s", round, status, test_error.message, data);
  }
  assert_in_range(accepted, 2, rounds - 1);
}

tug_status unless(bool sound, tug_status status) {
  return sound ? status : TUG_FAIL(&test_error, TUG_ERROR_RUNTIME, "the result is unsound");
}

tug_status select_in(tug_structure *structure, const char *text) {
  int32_t *ids, count;
  TUG_TRY(tug_select(text, structure, NULL, NULL, &ids, &count, &test_error));
  bool sound = count > 0 && ids[0] >= 0 && ids[count - 1] < structure->atom_count;
  for (int32_t j = 1; j < count; j++)
    sound &= ids[j - 1] < ids[j];
  free(ids);
  return unless(sound, TUG_OK);
}

/* Damaged copies of good inputs: a reader must give something sound, or refuse with a message.
 * TUG_MUTATIONS and TUG_SEED make a longer or another run, best in a build with sanitizers. */
#ifndef TUG_TEST_MUTATION_H
#define TUG_TEST_MUTATION_H

#include "hook/molecule/model/structure.h"
#include "tests/support/support.h"

enum { ROOM = 8192 }; /* for a sample */
#define COUNT(array) (sizeof(array) / sizeof *(array))

extern const char SAMPLE_PDB[];

void start_mutating(void);
void put_file(const char *path, const char *data, size_t bytes);
size_t get_file(const char *path, char *data, size_t room);

typedef tug_status reader(const char *path, const char *text);
void mutate_and_read(const char *name, const void *sample, size_t bytes, reader *read_it);

/* What is unsound counts as a failure at run time. */
tug_status unless(bool sound, tug_status status);
tug_status select_in(tug_structure *structure, const char *text);

#endif

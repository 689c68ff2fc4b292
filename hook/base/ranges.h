/* Ascending atom ids as one short word, such as 0-21,40. */
#ifndef TUG_BASE_RANGES_H
#define TUG_BASE_RANGES_H

#include <mdtug/base.h>

#include <stdbool.h>

enum { TUG_RANGES_SIZE = 3072 };

/* False if they do not all fit; `text` then has the first of them. */
bool tug_ranges_print(const int32_t *ids, int32_t count, char text[TUG_RANGES_SIZE]);

/* The caller frees `*ids`, even after a failure. */
tug_status tug_ranges_parse(const char *text, int32_t atom_count, int32_t **ids, int32_t *count,
                            tug_error *error);

#endif

/* Values as users type them, on the command line or in a config. */
#ifndef TUG_BASE_TEXT_H
#define TUG_BASE_TEXT_H

#include <mdtug/base.h>

/* Counts such as 1e6 and 100.0 are whole numbers too. */
tug_status tug_parse_integer(const char *text, int64_t *value, tug_error *error);
tug_status tug_parse_number(const char *text, double *value, tug_error *error);

/* Three numbers, parted by commas or blanks, with or without square brackets. */
tug_status tug_parse_vector(const char *text, double value[3], tug_error *error);

/* The same, with a length that is neither 0 nor too large to compute. */
tug_status tug_parse_direction(const char *text, double value[3], tug_error *error);

/* The place of `text`, in any letter case, among `choices`, which end with NULL. */
tug_status tug_parse_choice(const char *text, const char *const *choices, int *value,
                            tug_error *error);

#endif

/* The keywords of another program's config, as a tree. Each ends up taken, noted or refused, and
 * one that no reader takes counts as refused, so that none can be dropped in silence. Readers go on
 * after a refusal, which lets one run name every line that needs attention. */
#ifndef TUG_IMPORT_ENTRY_H
#define TUG_IMPORT_ENTRY_H

#include <mdtug/base.h>

#include <stdbool.h>

typedef enum tug_entry_fate {
  TUG_ENTRY_UNREAD,
  TUG_ENTRY_TAKEN,
  TUG_ENTRY_NOTED,
  TUG_ENTRY_REFUSED
} tug_entry_fate;

typedef struct tug_entry {
  char key[48];
  char *value; /* without its braces, and with no blank at either end */
  bool braced;
  const char *file;
  int line, value_line;
  tug_entry_fate fate;
  char remark[320];
  struct tug_entry *first, *last, *next; /* its children, and its next sibling */
} tug_entry;

#define TUG_BLANKS " \t\r\n"

/* These do nothing to a NULL entry. The first refusal stands, and replaces any note. */
void tug_entry_refuse(tug_entry *entry, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tug_entry_note(tug_entry *entry, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Keys match in any letter case. A list of `keys` is parted by spaces. */
bool tug_entry_is(const tug_entry *entry, const char *keys);

/* Takes the first entry with one of these keys, from `from` on. NULL if there is none. */
tug_entry *tug_entry_next(tug_entry *from, const char *keys);

/* Takes a block's one entry with this key, and refuses any repeats. NULL if there is none. */
tug_entry *tug_entry_take(tug_entry *block, const char *key);

/* The same, but the block is refused if there is none. */
tug_entry *tug_entry_require(tug_entry *block, const char *key);

/* Gives a note to each unread entry with one of these keys. */
void tug_entry_pass_over(tug_entry *block, const char *keys, const char *why);

/* Refuses each of these switches that is not set to `harmless`. */
void tug_entry_insist(tug_entry *block, const char *keys, bool harmless, const char *why);

/* These give `fallback` for a NULL entry, and for a bad value, which they refuse. */
double tug_entry_number(tug_entry *entry, double fallback);
double tug_entry_positive(tug_entry *entry, double fallback);
int64_t tug_entry_count(tug_entry *entry, int64_t least, int64_t fallback);
bool tug_entry_switch(tug_entry *entry, bool fallback);

/* These leave `values` as they are for a NULL entry, and are then false, as after a refusal. */
bool tug_entry_numbers(tug_entry *entry, int count, double *values);
bool tug_entry_vector(tug_entry *entry, bool direction, double values[3]);

/* Prints the notes, or the refusals, of all that lies under a block. Gives their number. */
int tug_entry_report(const tug_entry *block, bool refusals);

#endif

/* The files that an import reads, and the memory that their entries take. */
#ifndef TUG_IMPORT_SOURCES_H
#define TUG_IMPORT_SOURCES_H

#include "hook/base/arena.h"
#include "hook/import/entry.h"
#include "hook/molecule/model/structure.h"

enum {
  TUG_IMPORT_CONFIG_BYTES = 4 << 20,
  TUG_IMPORT_INDEX_BYTES = 256 << 20,
  TUG_IMPORT_FILES = 64, /* configs and index files */
  TUG_IMPORT_ENTRIES = 20000,
  TUG_IMPORT_DEPTH = 16
};

typedef struct tug_sources {
  tug_arena arena;
  char *folder; /* of the first file: relative paths are tried here, then in the working one */
  int file_count, entry_count;
  /* The first failure that belongs to no entry, such as a lack of memory. */
  tug_status status;
  tug_error error;
} tug_sources;

void tug_sources_fail(tug_sources *sources, tug_status status, const char *message);

/* Makes a block from malloc last as long as the sources. Gives NULL, and fails, for NULL. */
void *tug_sources_keep(tug_sources *sources, void *block);

/* Adds a copy of `entry` to a block's children. NULL after a failure. */
tug_entry *tug_sources_add(tug_sources *sources, tug_entry *block, const tug_entry *entry);

/* A whole text file, without a byte-order mark. Errors leave out the path. */
tug_status tug_sources_read(tug_sources *sources, const char *path, size_t most_bytes, char **text,
                            tug_error *error);

/* These take the file that an entry names. They refuse the entry if they give NULL. */
const char *tug_sources_path(tug_sources *sources, tug_entry *entry); /* absolute */
char *tug_sources_text(tug_sources *sources, tug_entry *entry, size_t most_bytes);
tug_structure *tug_sources_structure(tug_sources *sources, tug_entry *entry); /* destroy it */

#endif

/* The files that a PLUMED input writes, as seen from outside PLUMED. */
#ifndef TUG_CLIENTS_PLUMED_OUTPUTS_H
#define TUG_CLIENTS_PLUMED_OUTPUTS_H

#include <mdtug/base.h>

#include <limits.h>
#include <stdbool.h>

/* The length of a file that is compressed, or that PLUMED replaces as it runs, as it does a grid.
 */
enum { TUG_PLUMED_UNCUTTABLE = -1 };

/* The start of a file. The digest of its last bytes identifies it even in a copy of the folder. */
typedef struct tug_plumed_extent {
  int64_t length;
  uint64_t digest;
} tug_plumed_extent;

typedef struct tug_plumed_output {
  const char *path;
  uint64_t name;        /* a digest of the path, from the input's folder if it lies there */
  int64_t inode, bytes; /* at the last look; 0 if there was no regular file */
  int64_t modified;     /* in ns; a replaced file may get the same inode and length */
  tug_plumed_extent extent;
  bool changed;   /* since the journal last recorded it */
  bool continued; /* this instance appends to what an earlier one wrote, and has not yet */
} tug_plumed_output;

/* Start it zeroed. */
typedef struct tug_plumed_outputs {
  tug_plumed_output *files;
  int count;
} tug_plumed_outputs;

/* `paths` come one after another, up to an empty one, and must outlive the list. */
tug_status tug_plumed_outputs_create(tug_plumed_outputs *outputs, const char *paths,
                                     const char *input, tug_error *error);
void tug_plumed_outputs_destroy(tug_plumed_outputs *outputs);

/* Before an instance opens, and again after it has. */
void tug_plumed_outputs_survey(tug_plumed_outputs *outputs);

/* In place of the second survey, for an instance that is to write nothing: takes back the backups
 * that PLUMED made, and removes the files that it created. */
tug_status tug_plumed_outputs_restore(const tug_plumed_outputs *outputs, tug_error *error);

/* After PLUMED has written and flushed. A header that only repeats the one in force is taken out of
 * a continued file, and without `keep_rows` so is all that follows the header. */
tug_status tug_plumed_outputs_follow(tug_plumed_outputs *outputs, bool keep_rows, tug_error *error);

int64_t tug_plumed_output_length(const tug_plumed_output *output);
bool tug_plumed_output_holds(const tug_plumed_output *output, tug_plumed_extent extent);

/* With `keep`, the rest goes to a file beside it, under the header that was in force. */
tug_status tug_plumed_output_cut(const tug_plumed_output *output, int64_t length, int64_t step,
                                 bool keep, tug_error *error);

#endif

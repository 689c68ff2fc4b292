/* Writes a whole trajectory in any format of the table. The file appears, or replaces an old one,
 * only at tug_writer_finish. Errors name the path. */
#ifndef TUG_MOLECULE_FORMATS_WRITER_H
#define TUG_MOLECULE_FORMATS_WRITER_H

#include "hook/molecule/formats/formats.h"

/* One frame as its format's bytes, in memory that is used again for the next. Start it zeroed. */
typedef struct tug_draft {
  FILE *stream;
  char *bytes;
  size_t length;
} tug_draft;

tug_status tug_draft_print(tug_draft *draft, const tug_format *format, const tug_subset *subset,
                           const tug_frame *frame, int64_t model, tug_error *error);
void tug_draft_free(tug_draft *draft);

typedef struct tug_writer tug_writer;

/* `path` and what `subset` points to are borrowed. `info` gives a DCD its spacing, and
 * may be NULL for another format. */
tug_status tug_writer_create(const tug_format *format, const char *path, const tug_subset *subset,
                             const tug_trajectory_info *info, tug_writer **writer,
                             tug_error *error);

/* The slow half of writing a frame, which several threads may do at once. `model` is as for a
 * printer. */
tug_status tug_writer_prepare(const tug_writer *self, const tug_frame *frame, int64_t model,
                              tug_draft *draft, tug_error *error);

/* The other half, for each frame in turn. */
tug_status tug_writer_append(tug_writer *self, const tug_frame *frame, const tug_draft *draft,
                             tug_error *error);

/* Both halves. */
tug_status tug_writer_write(tug_writer *self, const tug_frame *frame, int64_t model,
                            tug_error *error);
tug_status tug_writer_finish(tug_writer *self, tug_error *error);
void tug_writer_destroy(tug_writer *self);

#endif

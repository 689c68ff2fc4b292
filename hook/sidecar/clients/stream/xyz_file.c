/* The file is read backwards, so that the cost is that of the frames that go. */
#include "hook/sidecar/clients/stream/xyz_file.h"

#include "hook/base/log.h"
#include "hook/sidecar/clients/abandoned.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/mman.h>

/* No other program is known to write these properties, in this order, before the step. */
static const char SIGNATURE[] = "\" Properties=species:S:1:pos:R:3:index:I:1 step=";

typedef struct stored_frame {
  int64_t start, step; /* the step is INT64_MIN if there is no frame of ours */
  bool whole;
} stored_frame;

static int64_t start_of_line(const char *text, int64_t end) {
  const char *newline = end > 1 ? memrchr(text, '\n', (size_t)end - 1) : NULL;
  return newline ? newline + 1 - text : 0;
}

/* `end` follows a newline. Only a frame's first line starts with a digit. */
static stored_frame frame_before(const char *text, int64_t end) {
  for (int64_t atoms = 0; end > 0; atoms++) {
    int64_t line = start_of_line(text, end);
    if (isdigit((unsigned char)text[line]))
      break;
    const char *mark = memmem(text + line, (size_t)(end - line), SIGNATURE, strlen(SIGNATURE));
    int64_t start = mark && line ? start_of_line(text, line) : -1;
    if (start >= 0 && isdigit((unsigned char)text[start])) {
      int64_t count = strtoll(text + start, NULL, 10);
      if (atoms > count)
        break;
      return (stored_frame){start, strtoll(mark + strlen(SIGNATURE), NULL, 10), atoms == count};
    }
    end = line;
  }
  return (stored_frame){.step = INT64_MIN};
}

/* Leaves out a frame that was being written as its writer died. */
static int64_t end_of_whole_frames(const char *text, int64_t length) {
  int64_t end = text[length - 1] == '\n' ? length : start_of_line(text, length);
  int64_t line = start_of_line(text, end);
  if (end && text[line + (int64_t)strspn(text + line, "0123456789")] == '\n')
    end = line;
  stored_frame last = frame_before(text, end);
  if (last.step == INT64_MIN)
    return length;
  if (!last.whole)
    return last.start;
  return end < length && isdigit((unsigned char)text[end]) ? end : length;
}

static int64_t step_before(const char *text, int64_t end) {
  return end && text[end - 1] == '\n' ? frame_before(text, end).step : INT64_MIN;
}

tug_status tug_xyz_file_open(tug_xyz_file *file, const char *path, const char *label,
                             const tug_run *run, tug_file_mark *mark, tug_error *error) {
  *file = (tug_xyz_file){.label = label, .last_step = INT64_MIN};
  TUG_TRY(tug_resumable_open(&file->text, path, run, mark, error));
  int64_t length = file->text.length, end = length;
  if (length) {
    const char *text;
    TUG_TRY(tug_resumable_map(&file->text, &text, error));
    end = end_of_whole_frames(text, length);
    file->last_step = step_before(text, end);
    munmap((void *)text, (size_t)length);
  }
  if (end < length)
    tug_note("%s: the last frame of %s is truncated, and is cut off", label, path);
  return tug_resumable_truncate(&file->text, end, error);
}

void tug_xyz_file_close(tug_xyz_file *file) {
  tug_resumable_close(&file->text);
  tug_draft_free(&file->draft);
}

static tug_status move_aside(tug_xyz_file *file, const char *text, stored_frame from,
                             tug_abandoned *aside, tug_error *error) {
  size_t bytes = (size_t)(file->text.length - from.start);
  TUG_TRY(tug_abandoned_open(aside, file->text.path, error));
  TUG_TRY(tug_abandoned_write(aside, text + from.start, bytes, error));
  TUG_TRY(tug_abandoned_commit(aside, error));
  tug_note("%s: the frames of steps %" PRId64 " to %" PRId64 " are moved to %s", file->label,
           from.step, file->last_step, aside->output.target);
  file->last_step = step_before(text, from.start);
  return tug_resumable_truncate(&file->text, from.start, error);
}

/* With `first_too`, a frame of the step before also goes if it is the only one that would stay. */
static tug_status cut_from(tug_xyz_file *file, int64_t step, bool first_too, tug_error *error) {
  if (!file->text.regular || file->last_step < step - first_too)
    return TUG_OK;
  const char *text;
  int64_t length = file->text.length;
  TUG_TRY(tug_resumable_map(&file->text, &text, error));
  stored_frame from = {.start = length}, before;
  while ((before = frame_before(text, from.start)).whole &&
         before.step >= step - (first_too && !before.start))
    from = before;
  tug_abandoned aside = {.output.fd = -1};
  tug_status status = from.start < length ? move_aside(file, text, from, &aside, error) : TUG_OK;
  tug_output_close(&aside.output);
  munmap((void *)text, (size_t)length);
  return status;
}

tug_status tug_xyz_file_rewind(tug_xyz_file *file, const tug_evaluation *evaluation,
                               tug_error *error) {
  /* A run that began where the file does may be another run, and its first frame went unseen. */
  return cut_from(file, evaluation->start_step + 1, evaluation->start_step < evaluation->step,
                  error);
}

static tug_status ends_with_draft(const tug_xyz_file *file, bool *same, tug_error *error) {
  size_t length = (size_t)file->text.length, bytes = file->draft.length;
  const char *text;
  TUG_TRY(tug_resumable_map(&file->text, &text, error));
  *same = bytes <= length && memcmp(text + length - bytes, file->draft.bytes, bytes) == 0;
  munmap((void *)text, length);
  return TUG_OK;
}

tug_status tug_xyz_file_write(tug_xyz_file *file, const tug_subset *atoms, const tug_frame *frame,
                              tug_error *error) {
  TUG_TRY(tug_draft_print(&file->draft, &tug_xyz_format, atoms, frame, TUG_NO_MODEL, error));
  bool same = false;
  if (file->text.regular && file->last_step == frame->step)
    TUG_TRY(ends_with_draft(file, &same, error));
  if (same)
    return TUG_OK;
  TUG_TRY(cut_from(file, frame->step, false, error));
  file->last_step = frame->step;
  return tug_resumable_write(&file->text, file->draft.bytes, file->draft.length, error);
}

bool tug_xyz_file_has_earlier(const tug_xyz_file *file, int64_t step) {
  const char *text;
  if (!file->text.regular || file->last_step == INT64_MIN ||
      tug_resumable_map(&file->text, &text, NULL) != TUG_OK)
    return false;
  bool several = frame_before(text, file->text.length).start > 0;
  munmap((void *)text, (size_t)file->text.length);
  return several || file->last_step < step;
}

#include "hook/sidecar/clients/stream/frame_file.h"

#include "hook/base/log.h"
#include "hook/sidecar/clients/abandoned.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

static const char PROOF_TITLE[] =
    "# mdtug stream file 1: the first frame's step, bytes and digest\n";

typedef struct proof {
  int64_t step, bytes;
  uint64_t digest;
} proof;

/* All zeros if there is none that can be read. */
static proof read_proof(const tug_frame_file *file) {
  char line[sizeof PROOF_TITLE], *end;
  proof found = {0};
  FILE *text = fopen(file->proof_path, "re");
  if (text && fgets(line, sizeof line, text) && strcmp(line, PROOF_TITLE) == 0 &&
      fgets(line, sizeof line, text)) {
    found.step = strtoll(line, &end, 10);
    found.bytes = strtoll(end, &end, 10);
    found.digest = strtoull(end, NULL, 16);
  }
  if (text)
    fclose(text);
  return found.bytes > 0 && fabs((double)found.step) < 0x1p61 ? found : (proof){0};
}

static tug_status write_proof(const tug_frame_file *file, int64_t step, tug_error *error) {
  tug_output output;
  tug_status status = tug_output_open(&output, file->proof_path, error);
  if (status == TUG_OK)
    status = dprintf(output.fd, "%s%" PRId64 " %zu %016" PRIx64 "\n", PROOF_TITLE, step,
                     file->draft.length,
                     tug_digest(TUG_DIGEST_START, file->draft.bytes, file->draft.length)) > 0
                 ? tug_output_commit(&output, error)
                 : TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot write: %s", strerror(errno));
  tug_output_close(&output);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", file->proof_path);
  return status;
}

static tug_status digest_part(const tug_frame_file *file, int64_t start, int64_t bytes,
                              uint64_t *digest, tug_error *error) {
  const char *text;
  TUG_TRY(tug_resumable_map(&file->bytes, &text, error));
  *digest = tug_digest(TUG_DIGEST_START, text + start, (size_t)bytes);
  munmap((void *)text, (size_t)file->bytes.length);
  return TUG_OK;
}

/* A binary file has no last line to end. */
static tug_status shorten(tug_frame_file *file, int64_t length, tug_error *error) {
  TUG_TRY(tug_resumable_truncate(&file->bytes, length, error));
  file->bytes.torn &= (file->format->writes & TUG_WRITES_LABELS) != 0;
  return TUG_OK;
}

static tug_status move_aside(tug_frame_file *file, int64_t start, const char *what,
                             tug_error *error) {
  const char *text;
  size_t length = (size_t)file->bytes.length;
  TUG_TRY(tug_resumable_map(&file->bytes, &text, error));
  tug_abandoned aside;
  tug_status status = tug_abandoned_open(&aside, file->bytes.path, error);
  if (status == TUG_OK)
    status = tug_abandoned_write(&aside, text + start, length - (size_t)start, error);
  if (status == TUG_OK)
    status = tug_abandoned_commit(&aside, error);
  tug_output_close(&aside.output);
  munmap((void *)text, length);
  TUG_TRY(status);
  tug_note("%s: %s are moved to %s", file->label, what, aside.output.target);
  return shorten(file, start, error);
}

typedef struct survey {
  tug_trajectory_info info;
  int64_t end;       /* of the frames that stay */
  int64_t next_step; /* of the first that does not */
  const tug_format *format;
} survey;

/* Counts the frames before `step`, or before the first that is damaged. */
static tug_status count_frames(tug_frame_file *file, int64_t step, survey *found,
                               tug_error *error) {
  tug_trajectory *frames;
  *found = (survey){0};
  TUG_TRY(tug_trajectory_open(file->bytes.path, &frames, &found->info, error));
  found->format = tug_trajectory_format(frames);
  file->step_offset = file->ours ? file->first_step - found->info.first_step : 0;
  tug_frame_place place;
  for (file->count = 0; file->count < found->info.frame_count &&
                        tug_trajectory_locate(frames, file->count, &place, NULL) == TUG_OK;
       file->count++) {
    found->next_step = place.step + file->step_offset;
    if (found->next_step >= step)
      break;
    file->last_step = found->next_step;
    found->end = place.offset + place.bytes;
  }
  tug_trajectory_close(frames);
  return TUG_OK;
}

static tug_status take_up(tug_frame_file *file, int32_t atom_count, tug_error *error) {
  const char *path = file->bytes.path;
  proof first = read_proof(file);
  uint64_t digest = 0;
  if (first.bytes && first.bytes <= file->bytes.length)
    TUG_TRY(digest_part(file, 0, first.bytes, &digest, error));
  file->ours = first.bytes && digest == first.digest;
  file->first_step = first.step;
  survey found;
  tug_status status = count_frames(file, INT64_MAX, &found, error);
  if (status == TUG_ERROR_INPUT && first.bytes > file->bytes.length)
    return move_aside(file, 0, "the bytes of a truncated first frame", error);
  TUG_TRY(status);
  if (found.format != file->format || found.info.atom_count != atom_count)
    return TUG_FAIL(
        error, TUG_ERROR_INPUT,
        "%s: cannot continue a %s file of %d atoms as a %s file of %d: move it away, or "
        "choose another name",
        path, found.format->name, found.info.atom_count, file->format->name, atom_count);
  if (found.end < file->bytes.length && !file->ours)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s: cannot continue another program's file that does not end with a whole "
                    "frame: choose another name",
                    path);
  if (file->count < found.info.frame_count)
    return move_aside(file, found.end, "a damaged frame, and all after it,", error);
  return shorten(file, found.end, error);
}

tug_status tug_frame_file_open(tug_frame_file *file, const tug_format *format, const char *path,
                               int32_t atom_count, const char *label, const tug_run *run,
                               tug_error *error) {
  *file = (tug_frame_file){.format = format, .label = label, .replay = run->replay_interval};
  snprintf(file->proof_path, sizeof file->proof_path, "%s.stream", path);
  tug_status status = tug_format_check_output(format, path, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "%s", path);
  TUG_TRY(status);
  TUG_TRY(tug_resumable_open(&file->bytes, path, run, &file->mark, error));
  return file->bytes.length ? take_up(file, atom_count, error) : TUG_OK;
}

void tug_frame_file_close(tug_frame_file *file) {
  tug_resumable_close(&file->bytes);
  tug_draft_free(&file->draft);
}

static tug_status cut_from(tug_frame_file *file, int64_t step, tug_error *error) {
  if (!file->ours || !file->count || file->last_step < step)
    return TUG_OK;
  int64_t last_step = file->last_step;
  survey found;
  TUG_TRY(count_frames(file, step, &found, error));
  char what[96];
  snprintf(what, sizeof what, "the frames of steps %" PRId64 " to %" PRId64, found.next_step,
           last_step);
  return found.end < file->bytes.length ? move_aside(file, found.end, what, error) : TUG_OK;
}

tug_status tug_frame_file_rewind(tug_frame_file *file, const tug_evaluation *evaluation,
                                 tug_error *error) {
  return cut_from(file, tug_first_abandoned_frame(evaluation, file->first_step), error);
}

static tug_status ends_with_draft(const tug_frame_file *file, bool *same, tug_error *error) {
  int64_t bytes = (int64_t)file->draft.length;
  uint64_t digest = 0;
  if (bytes <= file->bytes.length)
    TUG_TRY(digest_part(file, file->bytes.length - bytes, bytes, &digest, error));
  *same = digest == tug_digest(TUG_DIGEST_START, file->draft.bytes, file->draft.length);
  return TUG_OK;
}

tug_status tug_frame_file_write(tug_frame_file *file, const tug_subset *atoms,
                                const tug_frame *frame, tug_error *error) {
  bool first = !file->written, same = false;
  file->written = true;
  if (file->count && file->last_step == frame->step) {
    TUG_TRY(tug_draft_print(&file->draft, file->format, atoms, frame, file->count, error));
    TUG_TRY(ends_with_draft(file, &same, error));
  }
  if (same)
    return TUG_OK;
  TUG_TRY(cut_from(file, frame->step, error));
  if (first && file->count && file->last_step >= frame->step)
    tug_note("warning: %s: nothing shows that a stream wrote %s, so it is only added to: step "
             "%" PRId64 " follows step %" PRId64,
             file->label, file->bytes.path, frame->step, file->last_step);
  TUG_TRY(tug_draft_print(&file->draft, file->format, atoms, frame, file->count + 1, error));
  if (!file->count) {
    file->first_step = frame->step;
    file->ours = file->bytes.regular && !file->replay;
    TUG_TRY(file->ours ? write_proof(file, frame->step, error) : TUG_OK);
  }
  int64_t length = file->bytes.length;
  tug_status status =
      tug_resumable_write(&file->bytes, file->draft.bytes, file->draft.length, error);
  if (status != TUG_OK) { /* a full disk must not leave half a frame */
    file->bytes.length += (int64_t)file->draft.length;
    shorten(file, length, NULL);
    return status;
  }
  file->count++;
  file->last_step = frame->step;
  return TUG_OK;
}

/* Outputs are cut before the journal is, and written before it, so a kill in between leaves only
 * bytes beyond a recorded length, which the next rewind takes out. */
#include "hook/sidecar/clients/plumed/journal.h"

#include "hook/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VERSION = 1 };
static const char MAGIC[8] = "mdtugpj";

typedef struct record {
  int64_t step;
  uint64_t name;
  tug_plumed_extent extent;
} record;

/* An output's last record, and its last before some step. NULL where there is none. */
typedef struct lookup {
  const record *latest, *kept;
} lookup;

static tug_status cannot(const tug_plumed_journal *journal, const char *verb, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot %s %s: %s", verb, journal->path,
                  strerror(errno));
}

static off_t end_of(int64_t record_count) {
  return (off_t)(sizeof(tug_plumed_journal_header) + sizeof(record) * (size_t)record_count);
}

tug_status tug_plumed_journal_open(tug_plumed_journal *journal, const char *input,
                                   const tug_run *run, tug_error *error) {
  snprintf(journal->path, sizeof journal->path, "%s%s.journal", input,
           run->suffix ? run->suffix : "");
  TUG_TRY(tug_resumable_open(&journal->file, journal->path, run, &journal->mark, error));
  int file = journal->file.descriptor;
  /* The header is rewritten in place, which a file that is open for appending does not allow. */
  ssize_t length =
      fcntl(file, F_SETFL, 0) == 0 ? pread(file, &journal->header, sizeof journal->header, 0) : -1;
  if (length < 0)
    return cannot(journal, "read", error);
  journal->begun = length == sizeof journal->header;
  if (length && (!journal->begun || memcmp(journal->header.magic, MAGIC, sizeof MAGIC) != 0 ||
                 journal->header.version > VERSION))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s is not a journal of version %d; move it away",
                    journal->path, VERSION);
  if (journal->begun)
    journal->record_count = (journal->file.length - end_of(0)) / (int64_t)sizeof(record);
  return TUG_OK;
}

void tug_plumed_journal_close(tug_plumed_journal *journal) {
  tug_resumable_close(&journal->file);
}

static tug_status put(const tug_plumed_journal *journal, const void *data, size_t bytes,
                      off_t place, tug_error *error) {
  errno = ENOSPC; /* which a short write means, and does not set */
  return pwrite(journal->file.descriptor, data, bytes, place) == (ssize_t)bytes
             ? TUG_OK
             : cannot(journal, "write", error);
}

static tug_status put_last_step(tug_plumed_journal *journal, int64_t step, tug_error *error) {
  journal->header.last_step = step;
  return put(journal, &journal->header, sizeof journal->header, 0, error);
}

static tug_status shorten(tug_plumed_journal *journal, int64_t record_count, int64_t last_step,
                          tug_error *error) {
  if (journal->begun && ftruncate(journal->file.descriptor, end_of(record_count)) != 0)
    return cannot(journal, "shorten", error);
  journal->record_count = record_count;
  journal->begun = true;
  return put_last_step(journal, last_step, error);
}

tug_status tug_plumed_journal_begin(tug_plumed_journal *journal, int64_t step, uint64_t positions,
                                    tug_error *error) {
  if (!journal->file.path)
    return TUG_OK;
  journal->header = (tug_plumed_journal_header){
      .version = VERSION, .first_step = step, .first_positions = positions};
  memcpy(journal->header.magic, MAGIC, sizeof MAGIC);
  return shorten(journal, 0, step - 1, error);
}

tug_status tug_plumed_journal_record(tug_plumed_journal *journal, tug_plumed_outputs *outputs,
                                     int64_t step, tug_error *error) {
  if (!journal->begun)
    return TUG_OK;
  for (int i = 0; i < outputs->count; i++) {
    tug_plumed_output *output = &outputs->files[i];
    if (!output->changed)
      continue;
    output->changed = false;
    TUG_TRY(put(journal, &(record){step, output->name, output->extent}, sizeof(record),
                end_of(journal->record_count++), error));
  }
  return put_last_step(journal, step, error);
}

static tug_status map(const tug_plumed_journal *journal, char **bytes, tug_error *error) {
  *bytes = mmap(NULL, (size_t)end_of(journal->record_count), PROT_READ, MAP_PRIVATE,
                journal->file.descriptor, 0);
  return *bytes == MAP_FAILED ? cannot(journal, "read", error) : TUG_OK;
}

static const record *records_in(const char *bytes) {
  return (const record *)(bytes + end_of(0));
}

static lookup look_up(const record *records, int64_t count, const tug_plumed_output *output,
                      int64_t step) {
  lookup found = {0};
  for (int64_t i = count - 1; i >= 0 && !found.kept; i--) {
    if (records[i].name != output->name)
      continue;
    found.latest = found.latest ? found.latest : &records[i];
    found.kept = records[i].step < step ? &records[i] : NULL;
  }
  return found;
}

/* Any file starts with no bytes, so one that is to be emptied needs the later record as proof. */
static bool is_ours(const tug_plumed_output *output, lookup found) {
  return found.kept && found.latest->extent.length != TUG_PLUMED_UNCUTTABLE &&
         tug_plumed_output_holds(output, found.kept->extent) &&
         (found.kept->extent.length || !tug_plumed_output_length(output) ||
          tug_plumed_output_holds(output, found.latest->extent));
}

tug_status tug_plumed_journal_leads_to(const tug_plumed_journal *journal,
                                       const tug_plumed_outputs *outputs, int64_t step, bool *leads,
                                       tug_error *error) {
  *leads = false;
  if (!journal->begun || step <= journal->header.first_step)
    return TUG_OK;
  char *bytes;
  TUG_TRY(map(journal, &bytes, error));
  for (int i = 0; i < outputs->count && !*leads; i++) {
    const tug_plumed_output *output = &outputs->files[i];
    lookup found = look_up(records_in(bytes), journal->record_count, output, step);
    *leads = is_ours(output, found) ||
             (found.latest && found.latest->extent.length == TUG_PLUMED_UNCUTTABLE &&
              tug_plumed_output_length(output) > 0);
  }
  munmap(bytes, (size_t)end_of(journal->record_count));
  return TUG_OK;
}

static tug_status rewind_output(const tug_plumed_output *output, lookup found, int64_t step,
                                bool cuts, bool keep, tug_error *error) {
  if (is_ours(output, found))
    return cuts ? tug_plumed_output_cut(output, found.kept->extent.length, step, keep, error)
                : TUG_OK;
  if (found.latest && found.latest->step >= step)
    tug_note("warning: %s cannot be cut back to step %" PRId64 ", since it is compressed or was "
             "replaced; if PLUMED reads it, it feels what was written up to step %" PRId64,
             output->path, step, found.latest->step);
  else if (found.latest && found.latest->extent.length > 0)
    tug_note("warning: %s is not as step %" PRId64 " left it", output->path, found.latest->step);
  return TUG_OK;
}

tug_status tug_plumed_journal_rewind(tug_plumed_journal *journal, const tug_plumed_outputs *outputs,
                                     int64_t step, bool keep, tug_error *error) {
  if (!journal->begun)
    return TUG_OK;
  /* If the run has gone on without this journal, another PLUMED may have added to the files. */
  bool cuts = step - 1 <= journal->header.last_step;
  char *bytes;
  TUG_TRY(map(journal, &bytes, error));
  const record *records = records_in(bytes);
  int64_t count = journal->record_count;
  tug_status status = TUG_OK;
  for (int i = 0; i < outputs->count && status == TUG_OK; i++)
    status = rewind_output(&outputs->files[i], look_up(records, count, &outputs->files[i], step),
                           step, cuts, keep, error);
  while (count && records[count - 1].step >= step)
    count--;
  munmap(bytes, (size_t)end_of(journal->record_count));
  TUG_TRY(status);
  return cuts ? shorten(journal, count, step - 1, error) : TUG_OK;
}

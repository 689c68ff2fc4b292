#include "hook/sidecar/clients/plumed/outputs.h"

#include "hook/base/digest.h"
#include "hook/base/error.h"
#include "hook/base/log.h"
#include "hook/sidecar/clients/abandoned.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGESTED_BYTES = 256 };

typedef struct span {
  const char *text;
  size_t bytes;
} span;

static tug_status cannot(const char *verb, const char *path, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot %s %s: %s", verb, path, strerror(errno));
}

tug_status tug_plumed_outputs_create(tug_plumed_outputs *outputs, const char *paths,
                                     const char *input, tug_error *error) {
  size_t folder = (size_t)(strrchr(input, '/') + 1 - input);
  for (const char *path = paths; *path; path += strlen(path) + 1) {
    tug_plumed_output *grown =
        reallocarray(outputs->files, (size_t)outputs->count + 1, sizeof *grown);
    if (!grown)
      return TUG_NO_MEMORY(error);
    outputs->files = grown;
    const char *name = strncmp(path, input, folder) == 0 ? path + folder : path;
    grown[outputs->count++] =
        (tug_plumed_output){path, .name = tug_digest(TUG_DIGEST_START, name, strlen(name))};
  }
  return TUG_OK;
}

void tug_plumed_outputs_destroy(tug_plumed_outputs *outputs) {
  free(outputs->files);
}

static struct stat look_at(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISREG(about.st_mode) ? about : (struct stat){0};
}

static int64_t modified_at(const struct stat *about) {
  return about->st_mtim.tv_sec * INT64_C(1000000000) + about->st_mtim.tv_nsec;
}

int64_t tug_plumed_output_length(const tug_plumed_output *output) {
  return look_at(output->path).st_size;
}

static tug_plumed_extent measure(const char *path, int64_t length) {
  char last[DIGESTED_BYTES];
  size_t bytes = length < DIGESTED_BYTES ? (size_t)length : sizeof last;
  const char *ending = strrchr(path, '.');
  int file =
      ending && strcmp(ending, ".gz") == 0 ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  bool found = file >= 0 && pread(file, last, bytes, length - (int64_t)bytes) == (ssize_t)bytes;
  if (file >= 0)
    close(file);
  return found ? (tug_plumed_extent){length, tug_digest(TUG_DIGEST_START, last, bytes)}
               : (tug_plumed_extent){.length = TUG_PLUMED_UNCUTTABLE};
}

bool tug_plumed_output_holds(const tug_plumed_output *output, tug_plumed_extent extent) {
  tug_plumed_extent found = extent.length < 0 ? extent : measure(output->path, extent.length);
  return found.length >= 0 && found.digest == extent.digest;
}

static void note_change(tug_plumed_output *output, bool replaced) {
  struct stat about = look_at(output->path);
  output->inode = (int64_t)about.st_ino;
  output->bytes = about.st_size;
  output->modified = modified_at(&about);
  output->extent = replaced || !output->inode ? (tug_plumed_extent){.length = TUG_PLUMED_UNCUTTABLE}
                                              : measure(output->path, output->bytes);
  output->changed = true;
}

void tug_plumed_outputs_survey(tug_plumed_outputs *outputs) {
  for (int i = 0; i < outputs->count; i++) {
    tug_plumed_output *output = &outputs->files[i];
    int64_t before = output->inode;
    note_change(output, false);
    output->continued = output->extent.length >= 0 && output->inode == before;
  }
}

/* PLUMED renames a file to the first free name of bck.0.NAME, bck.1.NAME and so on. */
static tug_status take_back(const tug_plumed_output *output, tug_error *error) {
  const char *name = strrchr(output->path, '/') + 1;
  for (int number = 0;; number++) {
    char backup[PATH_MAX + 32];
    snprintf(backup, sizeof backup, "%.*sbck.%d.%s", (int)(name - output->path), output->path,
             number, name);
    if (access(backup, F_OK) != 0)
      return TUG_OK;
    if ((int64_t)look_at(backup).st_ino == output->inode)
      return rename(backup, output->path) == 0 ? TUG_OK : cannot("rename", backup, error);
  }
}

tug_status tug_plumed_outputs_restore(const tug_plumed_outputs *outputs, tug_error *error) {
  for (int i = 0; i < outputs->count; i++) {
    const tug_plumed_output *output = &outputs->files[i];
    if ((int64_t)look_at(output->path).st_ino == output->inode)
      continue;
    if (output->inode)
      TUG_TRY(take_back(output, error));
    else if (unlink(output->path) != 0)
      return cannot("remove", output->path, error);
  }
  return TUG_OK;
}

static tug_status map(const char *path, span *whole, tug_error *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return cannot("read", path, error);
  whole->bytes = (size_t)lseek(file, 0, SEEK_END);
  whole->text = mmap(NULL, whole->bytes, PROT_READ, MAP_PRIVATE, file, 0);
  tug_status status = whole->text == MAP_FAILED ? cannot("read", path, error) : TUG_OK;
  close(file);
  return status;
}

/* The lines at the start of the text that begin with "#!". */
static span header_at(const char *text, size_t bytes) {
  size_t at = 0;
  for (const char *end; bytes - at > 2 && memcmp(text + at, "#!", 2) == 0 &&
                        (end = memchr(text + at, '\n', bytes - at));)
    at = (size_t)(end + 1 - text);
  return (span){text, at};
}

static span last_header(const char *text, size_t bytes) {
  static const char start[] = "#! FIELDS";
  size_t end = header_at(text, bytes).bytes ? bytes : 0;
  for (const char *mark; (mark = memrchr(text, '#', end)); end = (size_t)(mark - text)) {
    size_t rest = bytes - (size_t)(mark - text);
    if (rest >= strlen(start) && memcmp(mark, start, strlen(start)) == 0)
      return header_at(mark, rest);
  }
  return (span){text, 0};
}

/* PLUMED has a continued file open for appending, so it goes on from the new end. */
static tug_status trim(const tug_plumed_output *output, span whole, bool keep_rows,
                       tug_error *error) {
  size_t old = (size_t)output->bytes;
  span header = header_at(whole.text + old, whole.bytes - old);
  span before = last_header(whole.text, old);
  bool repeats = header.bytes && header.bytes == before.bytes &&
                 memcmp(header.text, before.text, header.bytes) == 0;
  if (keep_rows && !repeats)
    return TUG_OK;
  size_t rows = keep_rows ? whole.bytes - old - header.bytes : 0;
  off_t end = (off_t)(old + (repeats ? 0 : header.bytes));
  char *copy = malloc(rows + 1);
  if (!copy)
    return TUG_NO_MEMORY(error);
  memcpy(copy, header.text + header.bytes, rows);
  int file = open(output->path, O_WRONLY | O_CLOEXEC);
  bool done =
      file >= 0 && ftruncate(file, end) == 0 && pwrite(file, copy, rows, end) == (ssize_t)rows;
  done &= file >= 0 && close(file) == 0;
  tug_status status = done ? TUG_OK : cannot("write", output->path, error);
  free(copy);
  return status;
}

tug_status tug_plumed_outputs_follow(tug_plumed_outputs *outputs, bool keep_rows,
                                     tug_error *error) {
  for (int i = 0; i < outputs->count; i++) {
    tug_plumed_output *output = &outputs->files[i];
    struct stat now = look_at(output->path);
    bool replaced = (int64_t)now.st_ino != output->inode || now.st_size < output->bytes;
    bool uncuttable = output->extent.length == TUG_PLUMED_UNCUTTABLE;
    if (!replaced && now.st_size == output->bytes &&
        !(uncuttable && modified_at(&now) != output->modified))
      continue;
    if (output->continued && !replaced) {
      span whole;
      TUG_TRY(map(output->path, &whole, error));
      tug_status status = trim(output, whole, keep_rows, error);
      munmap((void *)whole.text, whole.bytes);
      TUG_TRY(status);
    }
    output->continued = false;
    note_change(output, replaced || uncuttable);
  }
  return TUG_OK;
}

static tug_status copy_aside(const char *path, span whole, size_t length, tug_abandoned *aside,
                             tug_error *error) {
  span rest = {whole.text + length, whole.bytes - length};
  span header = last_header(whole.text, header_at(rest.text, rest.bytes).bytes ? 0 : length);
  TUG_TRY(tug_abandoned_open(aside, path, error));
  TUG_TRY(tug_abandoned_write(aside, header.text, header.bytes, error));
  TUG_TRY(tug_abandoned_write(aside, rest.text, rest.bytes, error));
  return tug_abandoned_commit(aside, error);
}

tug_status tug_plumed_output_cut(const tug_plumed_output *output, int64_t length, int64_t step,
                                 bool keep, tug_error *error) {
  if (tug_plumed_output_length(output) <= length)
    return TUG_OK;
  if (keep) {
    span whole;
    tug_abandoned aside;
    TUG_TRY(map(output->path, &whole, error));
    tug_status status = copy_aside(output->path, whole, (size_t)length, &aside, error);
    tug_output_close(&aside.output);
    munmap((void *)whole.text, whole.bytes);
    TUG_TRY(status);
    tug_note("what %s held from step %" PRId64 " on is moved to %s", output->path, step,
             aside.output.target);
  }
  return truncate(output->path, length) == 0 ? TUG_OK : cannot("shorten", output->path, error);
}

#include "hook/sidecar/biases/adaptive/walkers.h"

#include "hook/base/clock.h"
#include "hook/base/digest.h"
#include "hook/base/log.h"
#include "hook/molecule/model/array.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_name {
  char text[PATH_MAX + 32];
} file_name;

static file_name file_of(const tug_walkers *self, uint32_t number) {
  file_name name;
  snprintf(name.text, sizeof name.text, "%s/walker-%08" PRIx32 "%s", self->folder, number,
           TUG_HISTORY_SUFFIX);
  return name;
}

/* The number of the next walker that has a file in the folder, or 0. */
static uint32_t next_walker(DIR *folder) {
  static const char start[] = "walker-";
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const char *digits = entry->d_name + strlen(start);
    if (strncmp(entry->d_name, start, strlen(start)) != 0 ||
        strspn(digits, "0123456789abcdef") != 8 || strcmp(digits + 8, TUG_HISTORY_SUFFIX) != 0)
      continue;
    uint32_t number = (uint32_t)strtoul(digits, NULL, 16);
    if (number)
      return number;
  }
  return 0;
}

static tug_status check_same_bias(const tug_walkers *self, const tug_history *other,
                                  tug_error *error) {
  if (other->header.identity != self->header->identity ||
      other->header.method != self->header->method ||
      other->header.axis_count != self->header->axis_count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%s is of a bias with other atoms, variables, widths, bounds, temperature or "
                    "bias factor",
                    other->path);
  return TUG_OK;
}

/* One stray file among the bias's own must not keep a walker from starting again. */
static tug_status check_folder(const tug_walkers *self, DIR *folder, tug_error *error) {
  tug_status status = TUG_OK;
  for (uint32_t number; (number = next_walker(folder));) {
    tug_history other;
    bool readable = tug_history_open(&other, file_of(self, number).text, NULL) == TUG_OK;
    tug_history_close(&other);
    status = readable ? check_same_bias(self, &other, error) : status;
    if (readable && status == TUG_OK)
      return TUG_OK;
  }
  if (status != TUG_OK)
    tug_error_prefix(error, "walkers: give this bias a folder of its own");
  return status;
}

tug_status tug_walkers_join(tug_walkers *self, const char *folder, const tug_history_header *header,
                            tug_walker_name *name, const char *label, tug_error *error) {
  *self = (tug_walkers){folder, label, header, .name = name};
  bool exists = mkdir(folder, 0777) == 0 || errno == EEXIST;
  DIR *listing = exists && access(folder, W_OK) == 0 ? opendir(folder) : NULL;
  if (!listing)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "walkers: cannot use the folder %s: %s", folder,
                    strerror(errno));
  tug_status status = check_folder(self, listing, error);
  closedir(listing);
  if (!name->number)
    tug_walkers_rename(self);
  return status;
}

void tug_walkers_leave(tug_walkers *self) {
  tug_history_close(&self->own);
  free(self->known);
}

void tug_walkers_rename(tug_walkers *self) {
  if (!self->folder)
    return;
  tug_history_close(&self->own);
  self->gathered = false;
  *self->name = (tug_walker_name){0};
  while (!self->name->number || access(file_of(self, self->name->number).text, F_OK) == 0) {
    double seeds[2] = {tug_now(), getpid()};
    if (getrandom(&self->name->number, sizeof(uint32_t), 0) != sizeof(uint32_t))
      self->name->number = (uint32_t)tug_digest(TUG_DIGEST_START, seeds, sizeof seeds);
  }
}

/* Adds it if it is new. */
static tug_status find(tug_walkers *self, uint32_t number, tug_walker **found, tug_error *error) {
  size_t low = 0;
  for (size_t high = self->known_count; low < high;) {
    size_t middle = (low + high) / 2;
    if (self->known[middle].number < number)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == self->known_count || self->known[low].number != number) {
    TUG_TRY(tug_reserve((void *)&self->known, &self->known_capacity, self->known_count + 1,
                        sizeof *self->known, error));
    memmove(self->known + low + 1, self->known + low,
            sizeof *self->known * (self->known_count++ - low));
    self->known[low] = (tug_walker){.number = number};
  }
  *found = &self->known[low];
  return TUG_OK;
}

tug_status tug_walkers_count(tug_walkers *self, const tug_record *record, tug_error *error) {
  if (!self->folder)
    return TUG_OK;
  tug_walker *walker;
  TUG_TRY(find(self, record->walker, &walker, error));
  walker->count++;
  self->imported += record->imported;
  return TUG_OK;
}

void tug_walkers_forget(tug_walkers *self) {
  self->known_count = 0;
  self->imported = 0;
}

/* A file with a record missing could not be read past that, so the walker then starts another. */
void tug_walkers_publish(tug_walkers *self, const tug_record *record) {
  if (!self->folder || record->walker != self->name->number)
    return;
  tug_error error = {0};
  tug_status status = TUG_OK;
  if (!self->own.open)
    status =
        tug_history_continue(&self->own, file_of(self, record->walker).text, self->header, &error);
  bool follows = self->own.count >= self->name->made - 1;
  if (status == TUG_OK && follows)
    status = tug_history_write(&self->own, self->name->made - 1, record, 1, &error);
  if (status != TUG_OK && !self->cannot_write)
    tug_note("warning: %s: the other walkers miss what this one learns from step %" PRId64
             " on, while this lasts: %s",
             self->label, record->step, error.message);
  self->cannot_write = status != TUG_OK;
  if (status != TUG_OK || !follows)
    tug_walkers_rename(self);
}

typedef struct gathering {
  uint32_t number;
  tug_record_visitor *take;
  void *context;
  tug_status status; /* of `take` */
} gathering;

/* A network file system may show zeros in place of a record that is still being written. */
static tug_status take_if_written(const tug_record *record, void *context, bool *stop,
                                  tug_error *error) {
  gathering *from = context;
  *stop = record->walker != from->number;
  return *stop ? TUG_OK : (from->status = from->take(record, from->context, stop, error));
}

static tug_status gather_from(tug_walkers *self, gathering *from, tug_error *error) {
  tug_walker *walker;
  TUG_TRY(find(self, from->number, &walker, error));
  file_name name = file_of(self, from->number);
  struct stat file;
  if (stat(name.text, &file) != 0 ||
      file.st_size < tug_history_offset(self->header, walker->count + 1))
    return TUG_OK;
  tug_history other;
  tug_error fault = {0};
  tug_status status = tug_history_open(&other, name.text, &fault);
  if (status == TUG_OK)
    status = check_same_bias(self, &other, &fault);
  if (status == TUG_OK)
    status = tug_history_visit(&other, walker->count, other.count, take_if_written, from, &fault);
  tug_history_close(&other);
  if (from->status != TUG_OK)
    return TUG_FAIL(error, from->status, "%s", fault.message);
  if (status != TUG_OK && !walker->refused)
    tug_note("warning: %s: a walker is left out: %s", self->label, fault.message);
  walker->refused |= status != TUG_OK;
  return TUG_OK;
}

tug_status tug_walkers_gather(tug_walkers *self, int64_t step, int64_t every,
                              tug_record_visitor *take, void *context, tug_error *error) {
  if (!self->folder || (self->gathered && imaxabs(step - self->gathered_step) < every))
    return TUG_OK;
  self->gathered = true;
  self->gathered_step = step;
  DIR *folder = opendir(self->folder);
  if (!folder && !self->cannot_list)
    tug_note("warning: %s: it misses what the other walkers learn while it cannot read %s: %s",
             self->label, self->folder, strerror(errno));
  self->cannot_list = !folder;
  if (!folder)
    return TUG_OK;
  tug_status status = TUG_OK;
  for (uint32_t number; status == TUG_OK && (number = next_walker(folder));)
    if (number != self->name->number)
      status = gather_from(self, &(gathering){number, take, context, TUG_OK}, error);
  closedir(folder);
  return status;
}

/* A header, the atoms, the bonds, and the positions of each slot. Frame n goes into slot n % SLOTS.
 */
#include "hook/sidecar/clients/watch/shared_frames.h"

#include "hook/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { VERSION = 1, SLOTS = 3 };

typedef struct slot {
  int64_t step;
  double time, cell[9];
} slot;

typedef struct tug_shared_header {
  uint32_t version, atom_bytes, has, derived;
  int64_t atom_count, bond_count;
  _Atomic int64_t posted;
  slot slots[SLOTS];
  tug_atom atoms[];
} header;

static size_t frame_bytes(int64_t atom_count) {
  return sizeof(float[3]) * (size_t)atom_count;
}

static size_t file_bytes(int64_t atom_count, int64_t bond_count) {
  return sizeof(header) + sizeof(tug_atom) * (size_t)atom_count +
         sizeof(int32_t[2]) * (size_t)bond_count + SLOTS * frame_bytes(atom_count);
}

static int32_t *bonds_of(header *head) {
  return (int32_t *)&head->atoms[head->atom_count];
}

static float *positions_of(header *head, int64_t frame) {
  return (float *)(bonds_of(head) + 2 * head->bond_count) + frame % SLOTS * 3 * head->atom_count;
}

/* Leaves errno set if it fails. */
static bool map(tug_shared_frames *self, int descriptor, int protection) {
  struct stat status;
  if (fstat(descriptor, &status) != 0)
    return false;
  void *base = mmap(NULL, (size_t)status.st_size, protection, MAP_SHARED, descriptor, 0);
  if (base != MAP_FAILED)
    *self = (tug_shared_frames){base, (size_t)status.st_size};
  return base != MAP_FAILED;
}

/* The hook then makes a link with a ring of frames in the same folder. If that found no room, the
 * run would lose its sidecar, so room for twice the file is asked for. */
static bool reserve(int descriptor, size_t bytes) {
  struct statvfs space;
  if (fstatvfs(descriptor, &space) != 0)
    return false;
  errno = space.f_blocks && space.f_bavail * space.f_frsize < 2 * bytes
              ? ENOSPC
              : posix_fallocate(descriptor, 0, (off_t)bytes);
  return errno == 0;
}

tug_status tug_shared_frames_create(tug_shared_frames *self, const char *path,
                                    const tug_structure *structure, tug_error *error) {
  char draft[PATH_MAX];
  snprintf(draft, sizeof draft, "%s.new", path);
  int descriptor = open(draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  bool made = descriptor >= 0 &&
              reserve(descriptor, file_bytes(structure->atom_count, structure->bond_count)) &&
              map(self, descriptor, PROT_READ | PROT_WRITE);
  if (made) {
    header *head = self->header;
    *head = (header){VERSION,
                     sizeof(tug_atom),
                     structure->has,
                     structure->derived,
                     .atom_count = structure->atom_count,
                     .bond_count = structure->bond_count};
    memcpy(head->atoms, structure->atoms, sizeof(tug_atom) * (size_t)head->atom_count);
    if (head->bond_count)
      memcpy(bonds_of(head), structure->bonds, sizeof(int32_t[2]) * (size_t)head->bond_count);
    made = rename(draft, path) == 0;
  }
  if (!made) {
    tug_error_format(error, "cannot make %s: %s", path, strerror(errno));
    unlink(draft);
  }
  if (descriptor >= 0)
    close(descriptor);
  return made ? TUG_OK : TUG_ERROR_RUNTIME;
}

float *tug_shared_frames_next(const tug_shared_frames *self) {
  return positions_of(self->header, self->header->posted);
}

size_t tug_shared_frames_frame_bytes(const tug_shared_frames *self) {
  return frame_bytes(self->header->atom_count);
}

void tug_shared_frames_post(const tug_shared_frames *self, int64_t step, double time,
                            const double cell[9]) {
  slot *next = &self->header->slots[self->header->posted % SLOTS];
  *next = (slot){.step = step, .time = time};
  memcpy(next->cell, cell, sizeof next->cell);
  self->header->posted++;
}

tug_status tug_shared_frames_open(tug_shared_frames *self, const char *path,
                                  tug_structure **structure, tug_error *error) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  bool mapped = descriptor >= 0 && map(self, descriptor, PROT_READ);
  if (!mapped)
    tug_error_format(error, "cannot read %s: %s", path, strerror(errno));
  if (descriptor >= 0)
    close(descriptor);
  if (!mapped)
    return TUG_ERROR_RUNTIME;
  header *head = self->header;
  if (self->bytes < sizeof *head || head->version != VERSION ||
      head->atom_bytes != sizeof(tug_atom) ||
      self->bytes != file_bytes(head->atom_count, head->bond_count))
    return TUG_FAIL(error, TUG_ERROR_RUNTIME,
                    "the sidecar is of another release; watch with the mdtug that runs it");
  TUG_TRY(tug_structure_create((int32_t)head->atom_count, structure, error));
  tug_structure *made = *structure;
  made->bonds = calloc((size_t)head->bond_count + 1, sizeof(int32_t[2]));
  if (!made->bonds)
    return TUG_NO_MEMORY(error);
  memcpy(made->atoms, head->atoms, sizeof(tug_atom) * (size_t)head->atom_count);
  memcpy(made->bonds, bonds_of(head), sizeof(int32_t[2]) * (size_t)head->bond_count);
  made->bond_count = head->bond_count;
  made->has = head->has;
  made->derived = head->derived;
  return tug_structure_index(made, error);
}

int64_t tug_shared_frames_count(const tug_shared_frames *self) {
  return self->header ? self->header->posted : 0;
}

bool tug_shared_frames_read(const tug_shared_frames *self, tug_frame *frame) {
  int64_t latest = tug_shared_frames_count(self) - 1;
  if (latest < 0)
    return false;
  header *head = self->header;
  const slot *from = &head->slots[latest % SLOTS];
  frame->step = from->step;
  frame->time = from->time;
  memcpy(frame->cell, from->cell, sizeof frame->cell);
  memcpy(frame->xyz, positions_of(head, latest), frame_bytes(head->atom_count));
#ifndef __SANITIZE_THREAD__ /* which has no fences, and does not see the other process anyway */
  atomic_thread_fence(memory_order_acquire);
#endif
  return head->posted < latest + SLOTS;
}

void tug_shared_frames_close(tug_shared_frames *self) {
  if (self->header)
    munmap(self->header, self->bytes);
  *self = (tug_shared_frames){0};
}

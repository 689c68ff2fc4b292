#include "ipc/block.h"

#include "hook/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct block_path {
  char text[sizeof((tug_folder *)0)->path + 20];
} block_path;

static block_path path_of(const tug_folder *folder, uint32_t serial) {
  block_path path;
  snprintf(path.text, sizeof path.text, "%s/block-%u", folder->path, serial);
  return path;
}

/* Maps a whole file. A nonzero `*bytes` creates it, with its pages reserved: a full file system
 * then fails here, and not with a SIGBUS on first touch. */
static tug_status map_file(const block_path *path, size_t *bytes, void **base, tug_error *error) {
  bool create = *bytes != 0;
  struct stat status = {0};
  int file = open(path->text, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (create ? O_CREAT : 0), 0600);
  int failure = file < 0 ? errno : create ? posix_fallocate(file, 0, (off_t)*bytes) : 0;
  if (!failure && fstat(file, &status) != 0)
    failure = errno;
  void *mapped = MAP_FAILED;
  if (!failure) {
    *bytes = (size_t)status.st_size;
    mapped = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    failure = errno;
  }
  if (file >= 0)
    close(file);
  if (mapped != MAP_FAILED) {
    *base = mapped;
    return TUG_OK;
  }
  if (create)
    unlink(path->text);
  return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot map %zu bytes of shared memory at %s: %s",
                  *bytes, path->text, strerror(failure));
}

/* A forked child would take the same file names as its parent, and has no sidecar to share with. */
static tug_status create_private(size_t bytes, tug_block *block, tug_error *error) {
  void *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED)
    return TUG_NO_MEMORY(error);
  *block = (tug_block){.base = base, .handle.length = bytes};
  return TUG_OK;
}

static tug_status create(const tug_folder *folder, tug_space space, size_t bytes, bool pin,
                         tug_block *block, tug_error *error) {
  static _Atomic uint32_t serials;
  const tug_gpu *gpu = NULL;
  if (space != TUG_HOST || pin)
    TUG_TRY(tug_gpu_get(&gpu, error));
  if (space != TUG_HOST) {
    block->handle.kind = TUG_CUDA_IPC;
    TUG_TRY(gpu->memory.allocate(bytes, false, &block->base, error));
    return gpu->export_range(block->base, bytes, &block->handle, error);
  }
  if (tug_folder_is_inherited(folder))
    return create_private(bytes, block, error);
  block->handle = (tug_handle){.kind = TUG_SHARED_FILE, .serial = ++serials, .length = bytes};
  block_path path = path_of(folder, block->handle.serial);
  TUG_TRY(map_file(&path, &bytes, &block->base, error));
  if (pin)
    TUG_TRY(gpu->pin(block->base, bytes, error));
  block->pinned = pin;
  return TUG_OK;
}

tug_status tug_block_create(const tug_folder *folder, tug_space space, size_t bytes, bool pin,
                            tug_block *block, tug_error *error) {
  *block = (tug_block){0};
  tug_status status = bytes ? create(folder, space, bytes, pin, block, error) : TUG_OK;
  if (status != TUG_OK)
    tug_block_destroy(folder, block);
  return status;
}

void tug_block_destroy(const tug_folder *folder, tug_block *block) {
  const tug_gpu *gpu = NULL;
  bool on_gpu = block->handle.kind == TUG_CUDA_IPC;
  if (block->base && (on_gpu || block->pinned) && tug_gpu_get(&gpu, NULL) == TUG_OK) {
    if (on_gpu)
      gpu->memory.release(block->base, false);
    else
      gpu->unpin(block->base);
  }
  if (block->base && !on_gpu) {
    block_path path = path_of(folder, block->handle.serial);
    munmap(block->base, block->handle.length);
    if (!tug_folder_is_inherited(folder))
      unlink(path.text);
  }
  *block = (tug_block){0};
}

void tug_block_make_private(const tug_folder *folder, const tug_block *block) {
  block_path path = path_of(folder, block->handle.serial);
  /* If the file is gone, the parent has freed the block, and there is nothing left to protect. */
  int file = open(path.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (file < 0)
    return;
  /* A fork handler cannot report a failure. A child that crashes is better than a corrupt parent.
   */
  if (mmap(block->base, block->handle.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file,
           0) == MAP_FAILED)
    mprotect(block->base, block->handle.length, PROT_READ);
  close(file);
}

bool tug_block_part(const tug_block *block, const void *start, size_t bytes, tug_handle *handle) {
  uintptr_t offset = (uintptr_t)start - (uintptr_t)block->base;
  if (offset > block->handle.length || bytes > block->handle.length - offset)
    return false;
  *handle = block->handle;
  handle->offset += offset;
  handle->length = bytes;
  return true;
}

struct tug_mapping {
  struct tug_mapping *next;
  tug_handle handle;
  void *base;
  size_t bytes;
};

static bool same_block(const tug_handle *a, const tug_handle *b) {
  return a->kind == b->kind && a->serial == b->serial &&
         memcmp(a->cuda, b->cuda, sizeof a->cuda) == 0;
}

static tug_status map(const tug_folder *folder, struct tug_mapping *mapping, tug_error *error) {
  if (mapping->handle.kind == TUG_SHARED_FILE) {
    block_path path = path_of(folder, mapping->handle.serial);
    return map_file(&path, &mapping->bytes, &mapping->base, error);
  }
  const tug_gpu *gpu;
  TUG_TRY(tug_gpu_get(&gpu, error));
  return gpu->map(&mapping->handle, &mapping->base, &mapping->bytes, error);
}

tug_status tug_mappings_open(tug_mappings *mappings, const tug_folder *folder,
                             const tug_handle *handle, size_t bytes, void **memory,
                             tug_error *error) {
  *memory = NULL;
  if (handle->kind == TUG_NO_HANDLE && bytes == 0)
    return TUG_OK;
  if ((handle->kind != TUG_SHARED_FILE && handle->kind != TUG_CUDA_IPC) || handle->length < bytes)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the engine's hook sent a bad memory handle");
  struct tug_mapping *mapping = mappings->list;
  while (mapping && !same_block(&mapping->handle, handle))
    mapping = mapping->next;
  if (!mapping) {
    mapping = malloc(sizeof *mapping);
    if (!mapping)
      return TUG_NO_MEMORY(error);
    *mapping = (struct tug_mapping){.next = mappings->list, .handle = *handle};
    mappings->list = mapping;
    TUG_TRY(map(folder, mapping, error));
  }
  if (handle->offset > mapping->bytes || handle->length > mapping->bytes - handle->offset)
    return TUG_FAIL(error, TUG_ERROR_RUNTIME, "the engine's hook sent a range outside its block");
  *memory = (char *)mapping->base + handle->offset;
  return TUG_OK;
}

void tug_mappings_close(tug_mappings *mappings) {
  while (mappings->list) {
    struct tug_mapping *mapping = mappings->list;
    const tug_gpu *gpu;
    mappings->list = mapping->next;
    if (mapping->base && mapping->handle.kind == TUG_SHARED_FILE)
      munmap(mapping->base, mapping->bytes);
    else if (mapping->base && tug_gpu_get(&gpu, NULL) == TUG_OK)
      gpu->unmap(mapping->base);
    free(mapping);
  }
}

/* Memory that one process owns and the other maps: a file in the simulation's folder, which is
 * POSIX shared memory, or a CUDA allocation. */
#ifndef TUG_IPC_BLOCK_H
#define TUG_IPC_BLOCK_H

#include "ipc/folder.h"
#include "ipc/memory.h"

/* The owner's side. A zeroed block is empty, and so is one of no bytes. */
typedef struct tug_block {
  void *base;
  tug_handle handle;
  bool pinned;
} tug_block;

/* Zeroed. With `pin`, host memory can be reached from the GPU. */
tug_status tug_block_create(const tug_folder *folder, tug_space space, size_t bytes, bool pin,
                            tug_block *block, tug_error *error);
void tug_block_destroy(const tug_folder *folder, tug_block *block);

/* In a forked child: keeps what it writes to a host block from reaching the parent. */
void tug_block_make_private(const tug_folder *folder, const tug_block *block);

/* Gives a handle for a range if the block holds all of it. */
bool tug_block_part(const tug_block *block, const void *start, size_t bytes, tug_handle *handle);

/* The other side: the blocks that it has mapped, each once. Start it zeroed. */
typedef struct tug_mappings {
  struct tug_mapping *list;
} tug_mappings;

/* Checks that the range lies in its block and is at least `bytes` long. An absent handle gives
 * NULL, if `bytes` is 0. */
tug_status tug_mappings_open(tug_mappings *mappings, const tug_folder *folder,
                             const tug_handle *handle, size_t bytes, void **memory,
                             tug_error *error);
void tug_mappings_close(tug_mappings *mappings);

#endif

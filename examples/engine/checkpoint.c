#include "checkpoint.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "mdtugeng"

/* A checkpoint stores the model's recipe and not the model, so a change to the generator needs a
 * new version too. */
enum { VERSION = 1 };

typedef struct checkpoint_header {
  char magic[8];
  int64_t version;
  uint64_t checksum; /* of all that follows it */
  model_recipe recipe;
  int64_t step, atom_count;
} checkpoint_header;

_Static_assert(sizeof(checkpoint_header) == 72 && sizeof(atom_state) == 72, "version 1's layout");

/* FNV-1a */
static uint64_t hash(uint64_t sum, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    sum = (sum ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
  return sum;
}

static uint64_t checksum(const checkpoint_header *header, const model *m) {
  size_t start = offsetof(checkpoint_header, recipe);
  uint64_t sum = hash(0xcbf29ce484222325U, (const char *)header + start, sizeof *header - start);
  return hash(sum, m->states, (size_t)m->atom_count * sizeof *m->states);
}

tug_status checkpoint_check_path(const char *path, tug_error *error) {
  struct stat existing;
  if (!*path || (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode)))
    FAIL(TUG_ERROR_INPUT, "--checkpoint needs the name of a file, not '%s'", path);
  char copy[PATH_MAX];
  snprintf(copy, sizeof copy, "%s", path);
  if (access(dirname(copy), W_OK | X_OK) != 0)
    FAIL(TUG_ERROR_INPUT, "cannot write %s: %s", path, strerror(errno));
  return TUG_OK;
}

tug_status checkpoint_write(const char *path, const model *m, tug_error *error) {
  checkpoint_header header = {MAGIC, VERSION, 0, m->recipe, m->step, m->atom_count};
  header.checksum = checksum(&header, m);
  char partial[PATH_MAX + 32];
  snprintf(partial, sizeof partial, "%s.%d.partial", path, (int)getpid());
  FILE *file = fopen(partial, "wb");
  if (!file)
    FAIL(TUG_ERROR_RUNTIME, "cannot write %s: %s", path, strerror(errno));
  size_t count = (size_t)m->atom_count;
  bool whole = fwrite(&header, sizeof header, 1, file) == 1 &&
               fwrite(m->states, sizeof *m->states, count, file) == count && fflush(file) == 0 &&
               fsync(fileno(file)) == 0;
  if (fclose(file) == 0 && whole && rename(partial, path) == 0)
    return TUG_OK;
  int cause = errno;
  unlink(partial);
  FAIL(TUG_ERROR_RUNTIME, "cannot write %s: %s", path, strerror(cause));
}

static tug_status read_open(FILE *file, const char *path, model *m, tug_error *error) {
  checkpoint_header header;
  if (fread(&header, sizeof header, 1, file) != 1 ||
      memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
    FAIL(TUG_ERROR_INPUT, "%s is not a checkpoint of mdtug-engine", path);
  if (header.version != VERSION)
    FAIL(TUG_ERROR_INPUT, "%s is a checkpoint of version %lld; this engine reads version %d", path,
         (long long)header.version, VERSION);
  tug_status generated = model_generate(&header.recipe, m, error);
  if (generated == TUG_ERROR_RUNTIME)
    return generated;
  if (generated != TUG_OK || header.atom_count != m->atom_count)
    FAIL(TUG_ERROR_INPUT, "%s is damaged: its header describes no system", path);
  size_t found = fread(m->states, sizeof *m->states, (size_t)m->atom_count, file);
  if (found < (size_t)m->atom_count)
    FAIL(TUG_ERROR_INPUT, "%s is cut short: it has %zu of %d atoms", path, found, m->atom_count);
  if (header.checksum != checksum(&header, m))
    FAIL(TUG_ERROR_INPUT, "%s is damaged: its checksum is wrong", path);
  m->step = header.step;
  return TUG_OK;
}

tug_status checkpoint_read(const char *path, model *m, tug_error *error) {
  FILE *file = fopen(path, "rb");
  if (!file)
    FAIL(TUG_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  tug_status status = read_open(file, path, m, error);
  fclose(file);
  return status;
}

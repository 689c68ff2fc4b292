#include "hook/molecule/formats/input.h"

#include "hook/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Real structures and frames shrink 2 to 20 times. A file that unpacks to far more would only fill
 * the disk. */
enum { MOST_EXPANSION = 200, EXPANSION_GRACE_MIB = 64 };

static tug_status copy_unpacked(gzFile from, int64_t packed, const char *folder, tug_input *to,
                                tug_error *error) {
  char chunk[1 << 16];
  int got, fault;
  for (to->bytes = 0; (got = gzread(from, chunk, sizeof chunk)) > 0; to->bytes += got) {
    if (to->bytes > MOST_EXPANSION * packed + (EXPANSION_GRACE_MIB << 20))
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "it unpacks to more than %d times its size plus %d MiB: if that is meant, "
                      "decompress it first",
                      MOST_EXPANSION, EXPANSION_GRACE_MIB);
    errno = ENOSPC; /* which a short write does not set */
    if (write(to->fd, chunk, (size_t)got) != got)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot unpack it into %s (set TMPDIR): %s", folder,
                      strerror(errno));
  }
  gzerror(from, &fault);
  if (fault != Z_OK)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "its gzip data are %s",
                    fault == Z_BUF_ERROR ? "truncated" : "damaged");
  lseek(to->fd, 0, SEEK_SET);
  return TUG_OK;
}

static tug_status unpack(tug_input *input, tug_error *error) {
  const char *chosen = getenv("TMPDIR"), *folder = chosen && *chosen ? chosen : "/tmp";
  char name[PATH_MAX];
  snprintf(name, sizeof name, "%s/mdtug-XXXXXX", folder);
  gzFile packed = gzdopen(input->fd, "rb");
  if (!packed)
    return TUG_NO_MEMORY(error);
  input->fd = mkostemp(name, O_CLOEXEC);
  tug_status status =
      input->fd >= 0 && unlink(name) == 0
          ? copy_unpacked(packed, input->bytes, folder, input, error)
          : TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot unpack it into %s (set TMPDIR): %s", folder,
                     strerror(errno));
  gzclose(packed);
  return status;
}

tug_status tug_input_open(tug_input *input, const char *path, tug_error *error) {
  *input = (tug_input){path, open(path, O_RDONLY | O_CLOEXEC), -1};
  struct stat file;
  if (input->fd < 0 || fstat(input->fd, &file) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot open: %s", strerror(errno));
  if (!S_ISREG(file.st_mode))
    return TUG_OK;
  input->bytes = file.st_size;
  char magic[3];
  bool packed = pread(input->fd, magic, 3, 0) == 3 && memcmp(magic, "\x1f\x8b\x08", 3) == 0;
  return packed ? unpack(input, error) : TUG_OK;
}

void tug_input_close(tug_input *input) {
  if (input->fd >= 0)
    close(input->fd);
  input->fd = -1;
}

tug_status tug_input_read(const tug_input *input, void *to, size_t bytes, int64_t offset,
                          tug_error *error) {
  for (size_t done = 0; done < bytes;) {
    ssize_t got = pread(input->fd, (char *)to + done, bytes - done, offset + (int64_t)done);
    if (got == 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "the file is truncated");
    if (got < 0 && errno != EINTR)
      return TUG_FAIL(error, TUG_ERROR_RUNTIME, "cannot read: %s", strerror(errno));
    done += got < 0 ? 0 : (size_t)got;
  }
  return TUG_OK;
}

tug_status tug_input_load(const tug_input *input, int64_t offset, int64_t bytes, size_t spare,
                          uint8_t **data, tug_error *error) {
  *data = NULL;
  if (offset < 0 || bytes < 0 || bytes > input->bytes - offset)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the file is truncated");
  *data = malloc((size_t)bytes + spare + 1);
  if (!*data)
    return TUG_NO_MEMORY(error);
  memset(*data + bytes, 0, spare);
  return tug_input_read(input, *data, (size_t)bytes, offset, error);
}

bool tug_same_file(const char *a, const char *b) {
  struct stat first, second;
  return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

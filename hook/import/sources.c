#include "hook/import/sources.h"

#include "hook/base/error.h"
#include "hook/molecule/formats/formats.h"
#include "hook/molecule/formats/lines.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

void tug_sources_fail(tug_sources *sources, tug_status status, const char *message) {
  if (sources->status == TUG_OK)
    sources->status = TUG_FAIL(&sources->error, status, "%s", message);
}

static void release(const void *allocator, void *block) {
  (void)allocator;
  free(block);
}

void *tug_sources_keep(tug_sources *sources, void *block) {
  if (block && tug_arena_adopt(&sources->arena, block, release, NULL, NULL) == TUG_OK)
    return block;
  tug_sources_fail(sources, TUG_ERROR_RUNTIME, "out of memory");
  return NULL;
}

tug_entry *tug_sources_add(tug_sources *sources, tug_entry *block, const tug_entry *entry) {
  if (sources->status == TUG_OK && ++sources->entry_count > TUG_IMPORT_ENTRIES)
    sources->status =
        TUG_FAIL(&sources->error, TUG_ERROR_INPUT, "more than %d keywords", TUG_IMPORT_ENTRIES);
  tug_entry *added =
      sources->status == TUG_OK ? tug_sources_keep(sources, malloc(sizeof *added)) : NULL;
  if (!added)
    return NULL;
  *added = *entry;
  *(block->last ? &block->last->next : &block->first) = added;
  return block->last = added;
}

static tug_status read_bytes(FILE *file, size_t most, char **text, tug_error *error) {
  char chunk[1 << 14];
  size_t size = 0;
  FILE *copy = open_memstream(text, &size);
  if (!copy)
    return TUG_NO_MEMORY(error);
  for (size_t total = 0; total <= most && !feof(file) && !ferror(file) && !ferror(copy);)
    total += fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, file), copy);
  int cause = errno;
  bool copied = !ferror(copy);
  if (fclose(copy) != 0 || !copied)
    return TUG_NO_MEMORY(error);
  if (ferror(file))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read: %s", strerror(cause));
  if (size > most)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "larger than %zu MiB", most >> 20);
  if (tug_encoding_fault(*text))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", tug_encoding_fault(*text));
  if (strlen(*text) < size)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "it is not text");
  for (const char *at = *text; (at = strchr(at, '\r'));) {
    at += strspn(at, "\r \t");
    if (*at && *at != '\n')
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "lines end with CR alone: save the file with LF or CRLF");
  }
  return TUG_OK;
}

tug_status tug_sources_read(tug_sources *sources, const char *path, size_t most_bytes, char **text,
                            tug_error *error) {
  if (++sources->file_count > TUG_IMPORT_FILES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "more than %d files are named", TUG_IMPORT_FILES);
  FILE *file = fopen(path, "rbe");
  if (!file)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot open: %s", strerror(errno));
  char *bytes = NULL;
  tug_status status = read_bytes(file, most_bytes, &bytes, error);
  fclose(file);
  if (!tug_sources_keep(sources, bytes))
    return TUG_NO_MEMORY(error);
  TUG_TRY(status);
  *text = bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
  return TUG_OK;
}

const char *tug_sources_path(tug_sources *sources, tug_entry *entry) {
  if (entry && !*entry->value)
    tug_entry_refuse(entry, "it needs a file's name");
  if (!entry || !*entry->value)
    return NULL;
  char joined[2 * PATH_MAX];
  snprintf(joined, sizeof joined, "%s/%s", *entry->value == '/' ? "" : sources->folder,
           entry->value);
  char *path = realpath(joined, NULL);
  if (!path && errno == ENOENT)
    path = realpath(entry->value, NULL);
  if (!path)
    tug_entry_refuse(entry, "%.200s: %s", entry->value, strerror(errno));
  return path ? tug_sources_keep(sources, path) : NULL;
}

char *tug_sources_text(tug_sources *sources, tug_entry *entry, size_t most_bytes) {
  const char *path = tug_sources_path(sources, entry);
  char *text = NULL;
  tug_error error;
  if (path && tug_sources_read(sources, path, most_bytes, &text, &error) != TUG_OK)
    tug_entry_refuse(entry, "%.200s: %s", entry->value, error.message);
  return text;
}

tug_structure *tug_sources_structure(tug_sources *sources, tug_entry *entry) {
  const char *path = tug_sources_path(sources, entry);
  tug_structure *structure = NULL;
  tug_error error;
  if (path && tug_structure_read(path, &structure, &error) != TUG_OK)
    tug_entry_refuse(entry, "%s", error.message);
  return structure;
}

/* Colvars' syntax: a keyword, and then the rest of its line or what stands between braces. Only the
 * keyword's reader knows whether braces hold a list or more keywords, so blocks are opened on
 * demand. The text is cut up in place. */
#include "hook/base/error.h"
#include "hook/import/colvars/colvars.h"

/* Blanks out the comments, and checks the braces. */
static tug_status prepare(char *text, int line, tug_error *error) {
  int depth = 0, opened[TUG_IMPORT_DEPTH];
  for (char *at = text; *at; line += *at++ == '\n') {
    if (*at == '#')
      memset(at, ' ', strcspn(at, "\n"));
    if (strncmp(at, "\u00a0", 2) == 0 || strncmp(at, "\u200b", 3) == 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "line %d holds a no-break or zero-width space; type it again", line);
    if (*at == '{' && depth == TUG_IMPORT_DEPTH)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "line %d: braces nest more than %d deep", line,
                      TUG_IMPORT_DEPTH);
    if (*at == '{')
      opened[depth++] = line;
    if (*at == '}' && depth-- == 0)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "line %d: this '}' closes nothing", line);
  }
  if (depth)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "line %d: this '{' is never closed", opened[depth - 1]);
  return TUG_OK;
}

/* The first `stop` that no further braces enclose, or the end of the text. */
static char *find_outside_braces(char *at, char stop) {
  for (int depth = 0; *at && (depth || *at != stop); at++)
    depth += (*at == '{') - (*at == '}');
  return at;
}

static int count_lines(const char *from, const char *to) {
  int count = 0;
  while (from < to)
    count += *from++ == '\n';
  return count;
}

static void split(tug_sources *sources, tug_entry *block, const char *file, char *at, int line) {
  for (char *key; *(key = at + strspn(at, TUG_BLANKS));) {
    tug_entry entry = {.file = file, .line = line + count_lines(at, key)};
    char *after = key + strcspn(key, TUG_BLANKS "{"), *brace = after + strspn(after, TUG_BLANKS);
    snprintf(entry.key, sizeof entry.key, "%.*s", after > key ? (int)(after - key) : 1, key);
    entry.braced = *brace == '{';
    entry.value = entry.braced ? brace + 1 : after + strspn(after, " \t");
    entry.value_line = entry.line + count_lines(key, entry.value);
    char *end = find_outside_braces(entry.value, entry.braced ? '}' : '\n');
    at = end + (*end != 0);
    line = entry.value_line + count_lines(entry.value, at);
    while (end > entry.value && strchr(TUG_BLANKS, end[-1]))
      end--;
    *end = 0;
    char *start = entry.value + strspn(entry.value, TUG_BLANKS);
    entry.value_line += count_lines(entry.value, start);
    entry.value = start;
    if (!tug_sources_add(sources, block, &entry))
      return;
  }
}

bool tug_colvars_parse(tug_sources *sources, tug_entry *root, const char *file, int line,
                       char *text) {
  tug_error error;
  if (prepare(text, line, &error) == TUG_OK)
    split(sources, root, file, text, line);
  else
    tug_entry_refuse(root, "%s", error.message);
  return root->fate != TUG_ENTRY_REFUSED;
}

bool tug_colvars_open(tug_sources *sources, tug_entry *block) {
  if (block && block->braced)
    split(sources, block, block->file, block->value, block->value_line);
  else
    tug_entry_refuse(block, "its keywords must follow it between braces");
  return block && block->braced;
}

#include "hook/import/colvars/colvars.h"

#include <ctype.h>
#include <strings.h>

void tug_named_add(tug_sources *sources, tug_named **list, const char *name, const char *text) {
  tug_named *named = tug_sources_keep(sources, malloc(sizeof *named));
  if (!named)
    return;
  *named = (tug_named){name, text, *list};
  *list = named;
}

/* Unlike Colvars, mdtug does not tell names apart by their letter case. */
static bool is_free(const tug_named *list, const char *name) {
  while (list && strcasecmp(list->name, name) != 0)
    list = list->next;
  return !list && tug_definitions_check_name(name, NULL) == TUG_OK;
}

const char *tug_named_claim(tug_sources *sources, tug_named **list, const char *wanted) {
  char name[TUG_MAX_NAME_BYTES + 1];
  bool starts_well = isalpha((unsigned char)*wanted) || *wanted == '_';
  snprintf(name, sizeof name, "%s%s", starts_well ? "" : "cv", wanted);
  for (char *c = name; *c; c++)
    if (!isalnum((unsigned char)*c) && *c != '-')
      *c = '_';
  size_t stem = strnlen(name, sizeof name - 12);
  for (int number = 2; !is_free(*list, name); number++)
    snprintf(name + stem, 12, "_%d", number);
  const char *kept = tug_sources_keep(sources, strdup(name));
  if (kept)
    tug_named_add(sources, list, kept, NULL);
  return kept ? kept : "";
}

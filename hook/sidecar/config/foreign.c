#include "hook/sidecar/config/foreign.h"

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>

#define LINE_START "^(\xef\xbb\xbf)?[ \t]*"

static bool has_line(const char *text, const char *pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB) != 0)
    return false;
  bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

/* A config of mdtug's that lacks the colon after `structure` must not pass for NAMD's. NAMD comes
 * before Colvars, since its config may hold one of Colvars'. */
tug_foreign_kind tug_foreign_kind_of(const char *text) {
  if (has_line(text, LINE_START "[\"']?(clients|simulation|variables)[\"']?[ \t]*:"))
    return TUG_FOREIGN_NONE;
  if (has_line(text, LINE_START "(SMD|SMDFile|colvarsConfig|structure|coordinates|source)"
                                "[ \t=]+[^: \t\r]") ||
      has_line(text, LINE_START "cv[ \t]+config"))
    return TUG_FOREIGN_NAMD;
  return has_line(text, LINE_START "(colvar|harmonic|harmonicWalls|linear|metadynamics|abf)"
                                   "[ \t\r]*([{#]|$)")
             ? TUG_FOREIGN_COLVARS
             : TUG_FOREIGN_NONE;
}

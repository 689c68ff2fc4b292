/* As much of Tcl as NAMD configs commonly use. Nothing is run. */
#include "hook/base/text.h"
#include "hook/import/namd/namd.h"

#include <ctype.h>

enum { MOST_WORDS = 32, MOST_VALUE_BYTES = 1 << 16 };

typedef struct script {
  tug_sources *sources;
  tug_entry *root;
  const char *wanted;
  tug_named *variables; /* the newest first; the text is NULL if only Tcl could tell it */
} script;

typedef struct place {
  const char *file;
  int line, depth;
  bool doubtful; /* within a loop, a procedure or a condition that only Tcl could decide */
} place;

typedef struct word {
  const char *start, *end; /* without its braces or quotes */
  bool braced;
  int line;
} word;

static bool equals(word w, const char *text) {
  return strlen(text) == (size_t)(w.end - w.start) && strncmp(w.start, text, strlen(text)) == 0;
}

static const char *look_up(const script *s, word name) {
  const tug_named *variable = s->variables;
  while (variable && !equals(name, variable->name))
    variable = variable->next;
  return variable ? variable->text : NULL;
}

static void assign(script *s, word name, const char *value) {
  char *key = tug_sources_keep(s->sources, strndup(name.start, (size_t)(name.end - name.start)));
  if (key)
    tug_named_add(s->sources, &s->variables, key, value);
}

/* Reads the name after a '$', and gives its value or NULL. */
static const char *substitute(const script *s, const char **at, const char *end) {
  bool braced = *at < end && **at == '{';
  word name = {.start = *at + braced};
  for (name.end = name.start; name.end < end; name.end++)
    if (braced ? *name.end == '}' : !isalnum((unsigned char)*name.end) && *name.end != '_')
      break;
  *at = name.end + (braced && name.end < end);
  return !braced && *at < end && strchr("(:", **at) ? NULL : look_up(s, name);
}

/* The words, parted by spaces, or NULL if only Tcl could tell them. */
static char *expand(script *s, const word *words, int count) {
  char text[MOST_VALUE_BYTES];
  size_t used = 0;
  for (const word *w = words; w < words + count; w++)
    for (const char *at = w->start; at <= w->end;) {
      char c[2] = {(char)(at < w->end ? *at : ' ')};
      const char *piece = c;
      at++;
      if (!w->braced && strchr("$[\\", *c))
        piece = *c == '$' ? substitute(s, &at, w->end) : NULL;
      if (!piece || used + strlen(piece) >= sizeof text)
        return NULL;
      used = (size_t)(stpcpy(text + used, piece) - text);
    }
  size_t first = 0;
  while (used && strchr(TUG_BLANKS, text[used - 1]))
    used--;
  while (first < used && strchr(TUG_BLANKS, text[first]))
    first++;
  return tug_sources_keep(s->sources, strndup(used ? text + first : "", used - first));
}

/* Moves past one word. False if a brace, bracket or quote is left open. */
static bool read_word(const char **cursor, const char *end, int *line, word *w) {
  const char *at = *cursor;
  bool braced = *at == '{', quoted = *at == '"';
  *w = (word){at += braced || quoted, .braced = braced, .line = *line};
  int depth = 0;
  for (; at < end; *line += *at++ == '\n') {
    bool continued = *at == '\\' && (at[1] == '\n' || at[1] == '\r');
    if (!depth && (braced   ? *at == '}'
                   : quoted ? *at == '"'
                            : continued || strchr("; \t\r\n", *at)))
      break;
    if (*at == '\\' && at + 1 < end)
      at++;
    else
      depth += (*at == (braced ? '{' : '[')) - (depth && *at == (braced ? '}' : ']'));
  }
  w->end = at;
  *cursor = at + ((braced || quoted) && at < end);
  return at < end || !(depth || braced || quoted);
}

static void run(script *s, const char *at, const char *end, place where);

static void run_word(script *s, word body, place where, bool doubtful) {
  run(s, body.start, body.end,
      (place){where.file, body.line, where.depth + 1, where.doubtful || doubtful});
}

/* `if {1} {...} else {...}`, with which people switch parts of a config on and off. */
static bool run_plain_if(script *s, const word *words, int count, place where) {
  if (count != 3 && (count != 5 || !equals(words[3], "else")))
    return false;
  const char *condition = expand(s, &(word){words[1].start, words[1].end, false, 0}, 1);
  double value;
  if (!condition || tug_parse_number(condition, &value, NULL) != TUG_OK)
    return false;
  if (value != 0 || count == 5)
    run_word(s, words[value != 0 ? 2 : 4], where, false);
  return true;
}

/* Any other command may change a variable that it names, as `incr` does, and may run a script that
 * it holds. Such a script may run later or again, so what it sets stays unknown. */
static void run_unknown(script *s, const word *words, int count, place where) {
  for (int i = 1; i < count; i++) {
    if (look_up(s, words[i]))
      assign(s, words[i], NULL);
    if (words[i].braced)
      run_word(s, words[i], where, true);
  }
}

static void run_command(script *s, const word *words, int count, place where) {
  tug_entry given = {.file = where.file, .line = words->line};
  int length = (int)(words->end - words->start), first = count > 2 && equals(words[1], "=") ? 2 : 1;
  const char *joined = memchr(words->start, '=', (size_t)length);
  snprintf(given.key, sizeof given.key, "%.*s", joined ? (int)(joined - words->start) : length,
           words->start);
  char *value = where.doubtful || joined ? NULL : expand(s, words + first, count - first);
  tug_entry *entry = tug_sources_add(s->sources, s->root, &given);
  if (!entry)
    return;
  entry->value = value ? value : entry->key + strlen(entry->key);
  if (equals(*words, "source"))
    entry->fate = TUG_ENTRY_TAKEN;
  if (tug_entry_is(entry, s->wanted) || equals(*words, "source")) {
    if (!value)
      tug_entry_refuse(entry, where.doubtful ? "only Tcl could tell whether this line runs"
                                             : "only Tcl could tell its value; write it out, "
                                               "after a space");
    const char *text = value && equals(*words, "source")
                           ? tug_sources_text(s->sources, entry, TUG_IMPORT_CONFIG_BYTES)
                           : NULL;
    if (text)
      run(s, text, text + strlen(text), (place){value, 1, where.depth + 1, false});
  } else if (equals(*words, "set") && count == 3) {
    assign(s, words[1], where.doubtful ? NULL : expand(s, words + 2, 1));
  } else if (!equals(*words, "if") || !run_plain_if(s, words, count, where)) {
    run_unknown(s, words, count, where);
  }
}

static void fail(script *s, place where, const char *problem) {
  char message[512];
  snprintf(message, sizeof message, "line %d of %.300s: %s", where.line, where.file, problem);
  tug_sources_fail(s->sources, TUG_ERROR_INPUT, message);
}

/* NAMD also ends a keyword's value at a word that starts with '#'. */
static void run(script *s, const char *at, const char *end, place where) {
  word words[MOST_WORDS];
  int count = 0;
  if (where.depth > TUG_IMPORT_DEPTH)
    fail(s, where, "braces and files nest more than 16 deep");
  while (s->sources->status == TUG_OK && (at < end || count)) {
    if (at >= end || *at == '\n' || *at == ';') {
      if (count)
        run_command(s, words, count, where);
      count = 0;
      where.line += at < end && *at == '\n';
      at += at < end;
    } else if (*at == '\\' && (at[1] == '\n' || at[1] == '\r')) {
      at += 1 + strspn(at + 1, "\r");
      bool continued = at < end && *at == '\n';
      where.line += continued;
      at += continued;
    } else if (strchr(TUG_BLANKS, *at)) {
      at++;
    } else if (*at == '#') {
      for (; at < end && (*at != '\n' || at[at[-1] == '\r' ? -2 : -1] == '\\'); at++)
        where.line += *at == '\n';
    } else {
      place start = where;
      count -= count == MOST_WORDS;
      /* Braces may hold a list or any other text, which need not be a sound script. */
      if (!read_word(&at, end, &where.line, &words[count++]) && !where.doubtful)
        fail(s, start, "a brace, bracket or quote is never closed");
    }
  }
}

void tug_tcl_parse(tug_sources *sources, tug_entry *root, const char *file, const char *text,
                   const char *wanted) {
  run(&(script){sources, root, wanted, NULL}, text, text + strlen(text),
      (place){file, 1, 0, false});
}

/* The values after a keyword: words, numbers, `A to B`, 'literal text' and "patterns". */
#include "hook/molecule/model/array.h"
#include "hook/molecule/select/parser.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { LONGEST_PATTERN = 1024, MOST_REPEATS = 4096 };

static bool next_is(const tug_parser *parser, const char *word, bool any_case) {
  size_t length = strlen(word);
  return tug_item_length(parser->at) == length &&
         (any_case ? strncasecmp : strncmp)(parser->at, word, length) == 0;
}

/* The first value may be spelled like a keyword, as in `chain x`. */
static bool list_ends(const tug_parser *parser, bool first) {
  static const char *const reserved[] = {"and",  "or",     "not",      "to",      "all",
                                         "same", "within", "exwithin", "pbwithin"};
  size_t length = tug_item_length(parser->at);
  if (length == 0)
    return *parser->at != '"';
  for (size_t i = 0; i < TUG_LENGTH(reserved); i++)
    if (next_is(parser, reserved[i], i < 4 && !first))
      return true;
  return !first && tug_keyword_find(parser->at, length);
}

/* Finds the next item's text, and its whole length with any quotes. */
static tug_status peek_item(const tug_parser *parser, const char **text, size_t *length,
                            size_t *span) {
  char quote = *parser->at;
  *text = parser->at;
  *span = *length = tug_item_length(parser->at);
  if (quote == '"' || quote == '\'') {
    const char *end = strchr(++*text, quote);
    if (!end)
      return TUG_SYNTAX(parser, "the quote is never closed");
    *length = (size_t)(end - *text);
    *span = *length + 2;
    return TUG_OK;
  }
  for (size_t i = 0; i < *length; i++) {
    unsigned char c = (unsigned char)parser->at[i];
    if (c == ',')
      return TUG_SYNTAX(parser, "part values with blanks, and write decimals with a point");
    if (c > 127)
      return TUG_SYNTAX(parser, "not ASCII: type plain quotes, blanks and minus signs");
    if (!isalnum(c) && !strchr("_'+-.:", c))
      return TUG_SYNTAX(parser, "put a pattern in double quotes, as in \"C.*\", and a name that "
                                "has signs in single quotes, as in 'C5*'");
  }
  return *length ? TUG_OK : TUG_SYNTAX(parser, "expected a value");
}

/* VMD's patterns are Perl's. Of what POSIX lacks, names need only \d and (?:. */
static tug_status translate(const tug_parser *parser, const char *text, size_t length, char *out) {
  bool in_class = false;
  double repeats = 1;
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '\\' && i + 1 < length) {
      char c = text[++i];
      if (isalnum((unsigned char)c) && !strchr(in_class ? "d" : "dDwWsS", c))
        return TUG_SYNTAX(parser, "patterns have no \\%c", c);
      out += c == 'd'   ? sprintf(out, in_class ? "0-9" : "[0-9]")
             : c == 'D' ? sprintf(out, "[^0-9]")
                        : sprintf(out, "%s%c", in_class ? "" : "\\", c);
      continue;
    }
    in_class = text[i] == '[' || (in_class && text[i] != ']');
    /* regcomp copies a subpattern for each count in {n}, and twice under +, so nested repeats could
     * take any amount of memory. */
    if (text[i] == '{') {
      char *end;
      double least = strtod(text + i + 1, &end);
      repeats *= 1 + fmax(least, *end == ',' ? strtod(end + 1, NULL) : 0);
    } else if (text[i] == '+' && i > 0 && strchr(")+*?}", text[i - 1])) {
      repeats *= 2;
    }
    if (!(repeats <= MOST_REPEATS))
      return TUG_SYNTAX(parser, "the pattern repeats more than %d times", MOST_REPEATS);
    *out++ = text[i];
    i += strncmp(text + i, "(?:", 3) == 0 ? 2 : 0;
  }
  *out = 0;
  return TUG_OK;
}

static tug_status parse_pattern(tug_parser *parser, bool whole, tug_value *value) {
  const char *text;
  size_t length, span;
  TUG_TRY(peek_item(parser, &text, &length, &span));
  if (length > LONGEST_PATTERN)
    return TUG_SYNTAX(parser, "the pattern is longer than %d characters", LONGEST_PATTERN);
  char posix[3 * LONGEST_PATTERN + 1], anchored[sizeof posix + 4];
  TUG_TRY(translate(parser, text, length, posix));
  snprintf(anchored, sizeof anchored, whole ? "^(%s)$" : "%s", posix);
  regex_t *pattern = malloc(sizeof *pattern);
  if (!pattern)
    return TUG_NO_MEMORY(parser->error);
  int failure = regcomp(pattern, anchored, REG_EXTENDED | REG_NOSUB);
  if (failure) {
    regerror(failure, pattern, posix, sizeof posix);
    free(pattern);
    return TUG_SYNTAX(parser, "not a pattern: %.100s", posix);
  }
  value->pattern = pattern;
  tug_parser_advance(parser, span);
  return TUG_OK;
}

static tug_status parse_label(tug_parser *parser, char label[TUG_LABEL_SIZE]) {
  const char *text;
  size_t length, span;
  TUG_TRY(peek_item(parser, &text, &length, &span));
  if (length >= TUG_LABEL_SIZE)
    return TUG_SYNTAX(parser, "no name is longer than %d characters", TUG_LABEL_SIZE - 1);
  /* VMD has a blank for no insertion code. */
  snprintf(label, TUG_LABEL_SIZE, "%.*s", length == 1 && *text == ' ' ? 0 : (int)length, text);
  tug_parser_advance(parser, span);
  return TUG_OK;
}

/* VMD wants a negative number quoted; here it may also stand bare. */
static tug_status parse_number(tug_parser *parser, const tug_keyword *keyword, double *number) {
  const char *text;
  size_t length, span;
  TUG_TRY(peek_item(parser, &text, &length, &span));
  char copy[64] = "";
  tug_parser item = {.at = copy};
  memcpy(copy, text, length < sizeof copy ? length : 0);
  if (!tug_parser_number(&item, number) || *item.at)
    return TUG_SYNTAX(parser, "%s takes numbers%s", keyword->name,
                      strpbrk(copy + 1, "-:") ? "; write a range as '1 to 5'" : "");
  if (keyword->kind == TUG_KEYWORD_INTEGER && *number != floor(*number))
    return TUG_SYNTAX(parser, "%s takes whole numbers", keyword->name);
  tug_parser_advance(parser, span);
  return TUG_OK;
}

/* Double quotes that hold nothing special are compared as they are. */
static bool is_pattern(const tug_parser *parser) {
  const char *text = parser->at + 1;
  return *parser->at == '"' && strcspn(text, "\\.*+?[](){}|^$") < strcspn(text, "\"");
}

static tug_status parse_item(tug_parser *parser, const tug_keyword *keyword, tug_value *value) {
  if (keyword->kind == TUG_KEYWORD_LABEL) {
    if (is_pattern(parser))
      return parse_pattern(parser, true, value);
    TUG_TRY(parse_label(parser, value->first));
    memcpy(value->last, value->first, sizeof value->last);
    return tug_parser_accept(parser, "to") ? parse_label(parser, value->last) : TUG_OK;
  }
  TUG_TRY(parse_number(parser, keyword, &value->low));
  /* As in VMD, one real number matches to a thousandth of itself: `mass 12` is carbon. */
  double margin = keyword->kind == TUG_KEYWORD_REAL ? fabs(value->low) / 1000 : 0;
  value->high = value->low + margin;
  if (tug_parser_accept(parser, "to"))
    TUG_TRY(parse_number(parser, keyword, &value->high));
  else
    value->low -= margin;
  value->low = tug_as_stored(value->low);
  value->high = tug_as_stored(value->high);
  return TUG_OK;
}

static tug_status add_value(tug_parser *parser, tug_node *node, tug_value **value) {
  TUG_TRY(tug_reserve(&node->values, &node->value_capacity, node->value_count + 1, sizeof **value,
                      parser->error));
  *value = &node->values[node->value_count++];
  **value = (tug_value){0};
  return TUG_OK;
}

static int compare_values(const void *left, const void *right) {
  const tug_value *a = left, *b = right;
  return (a->low > b->low) - (a->low < b->low);
}

/* Sorts and merges ranges of numbers, so that a list of any length is searched by halves. */
static void order_values(tug_node *node) {
  tug_value *values = node->values;
  qsort(values, node->value_count, sizeof *values, compare_values);
  size_t kept = 0;
  for (size_t i = 0; i < node->value_count; i++)
    if (kept > 0 && values[i].low <= values[kept - 1].high)
      values[kept - 1].high = fmax(values[kept - 1].high, values[i].high);
    else if (values[i].low <= values[i].high)
      values[kept++] = values[i];
  node->value_count = kept;
}

tug_status tug_parse_values(tug_parser *parser, const tug_keyword *keyword, tug_node **node) {
  TUG_TRY(tug_parser_node(parser, TUG_NODE_LIST, keyword, NULL, node));
  tug_value *value;
  bool pattern = tug_parser_accept(parser, "=~");
  if (!pattern && keyword->kind == TUG_KEYWORD_LABEL)
    (*node)->operation = tug_parser_relation(parser);
  if (pattern) {
    TUG_TRY(add_value(parser, *node, &value));
    TUG_TRY(parse_pattern(parser, false, value));
  } else if ((*node)->operation) {
    TUG_TRY(add_value(parser, *node, &value));
    TUG_TRY(parse_label(parser, value->first));
  } else {
    if (list_ends(parser, true))
      return TUG_SYNTAX(parser, "%s needs a value", keyword->name);
    do {
      TUG_TRY(add_value(parser, *node, &value));
      TUG_TRY(parse_item(parser, keyword, value));
    } while (!list_ends(parser, false));
    (*node)->numeric = keyword->kind != TUG_KEYWORD_LABEL;
  }
  if ((*node)->numeric)
    order_values(*node);
  return TUG_OK;
}

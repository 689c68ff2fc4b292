#include "hook/molecule/model/array.h"
#include "hook/molecule/select/parser.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void tug_parser_advance(tug_parser *parser, size_t length) {
  parser->at += length;
  while (isspace((unsigned char)*parser->at))
    parser->at++;
}

size_t tug_word_length(const char *at) {
  size_t length = 0;
  while (isalnum((unsigned char)at[length]) || at[length] == '_')
    length++;
  return length;
}

size_t tug_item_length(const char *at) {
  return strcspn(at, " \t\r\n\v\f()<>=!&|\"");
}

bool tug_parser_accept(tug_parser *parser, const char *token) {
  size_t length = strlen(token);
  if (strncmp(parser->at, token, length) != 0 ||
      (isalpha((unsigned char)*token) && tug_word_length(parser->at) != length))
    return false;
  tug_parser_advance(parser, length);
  return true;
}

void tug_parser_complain(const tug_parser *parser, const char *format, ...) {
  enum { CONTEXT = 60 };
  char cause[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  size_t column = (size_t)(parser->at - parser->text), length = tug_item_length(parser->at);
  const char *from = column > CONTEXT ? parser->at - CONTEXT : parser->text;
  char place[100] = "at the end";
  if (*parser->at)
    snprintf(place, sizeof place, "at '%.*s' (column %zu)",
             (int)(length == 0   ? 1
                   : length < 40 ? length
                                 : 40),
             parser->at, column + 1);
  tug_error_format(parser->error, "selection '%s%.*s%s': %s: %s", from > parser->text ? "..." : "",
                   2 * CONTEXT, from, strlen(from) > 2 * (size_t)CONTEXT ? "..." : "", place,
                   cause);
}

tug_status tug_parser_descend(tug_parser *parser) {
  if (++parser->depth > TUG_SELECT_MAX_DEPTH)
    return TUG_SYNTAX(parser, "nested more than %d deep", TUG_SELECT_MAX_DEPTH);
  return TUG_OK;
}

tug_status tug_parser_node(tug_parser *parser, tug_node_kind kind, const tug_keyword *keyword,
                           tug_node *child, tug_node **node) {
  tug_node *made = malloc(sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(parser->error);
  *made = (tug_node){.kind = kind, .child = child, .older = parser->selection->newest};
  if (keyword) {
    made->keyword = keyword;
    made->word = parser->macro ? parser->macro : keyword->name;
    made->needs = keyword->needs;
  }
  *node = parser->selection->newest = made;
  return TUG_OK;
}

bool tug_parser_number(tug_parser *parser, double *number) {
  char *end;
  *number = strtod(parser->at, &end);
  size_t length = (size_t)(end - parser->at);
  if (length == 0 || strspn(parser->at, "+-.0123456789eE") < length || tug_word_length(end) ||
      !isfinite(*number))
    return false;
  tug_parser_advance(parser, length);
  return true;
}

int tug_parser_relation(tug_parser *parser) {
  static const struct {
    const char *sign, *word;
    int outcomes;
  } relations[] = {{"<=", "le", TUG_LESS | TUG_EQUAL},
                   {">=", "ge", TUG_GREATER | TUG_EQUAL},
                   {"!=", "ne", TUG_LESS | TUG_GREATER},
                   {"==", "eq", TUG_EQUAL},
                   {"<", "lt", TUG_LESS},
                   {">", "gt", TUG_GREATER},
                   {"=", "eq", TUG_EQUAL}};
  for (size_t i = 0; i < TUG_LENGTH(relations) && strncmp(parser->at, "=~", 2) != 0; i++)
    if (tug_parser_accept(parser, relations[i].sign) ||
        tug_parser_accept(parser, relations[i].word))
      return relations[i].outcomes;
  return 0;
}

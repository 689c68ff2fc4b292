/* What the parts of the selection parser share. It reads the text directly, because what a word is
 * depends on its place: `-` and `*` are arithmetic in a comparison, but part of CL- in a list. */
#ifndef TUG_MOLECULE_SELECT_PARSER_H
#define TUG_MOLECULE_SELECT_PARSER_H

#include "hook/molecule/select/tree.h"

typedef struct tug_parser {
  tug_selection *selection;
  const char *text, *at; /* `at` never rests on a blank */
  const char *macro;     /* the outermost one that is being expanded */
  int depth;
  tug_error *error;
} tug_parser;

void tug_parser_advance(tug_parser *parser, size_t length);

/* The length of the run of letters and digits, or of the list item, at `at`. */
size_t tug_word_length(const char *at);
size_t tug_item_length(const char *at);

/* Moves past `token`, a whole word or a sign, if it is next. */
bool tug_parser_accept(tug_parser *parser, const char *token);

/* Describes an error at the next word. */
void tug_parser_complain(const tug_parser *parser, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define TUG_SYNTAX(parser, ...) (tug_parser_complain(parser, __VA_ARGS__), TUG_ERROR_INPUT)

/* Counts one more level, which the caller takes off again. */
tug_status tug_parser_descend(tug_parser *parser);

/* `keyword` and `child` may be NULL. */
tug_status tug_parser_node(tug_parser *parser, tug_node_kind kind, const tug_keyword *keyword,
                           tug_node *child, tug_node **node);

/* Moves past a plain decimal number, if one is next. */
bool tug_parser_number(tug_parser *parser, double *number);

/* A comparison operator's outcomes, and moves past it; 0 if none is next. */
int tug_parser_relation(tug_parser *parser);

/* `*node` is NULL, and the parser has not moved, if what follows is not a comparison of numbers. */
tug_status tug_parse_comparison(tug_parser *parser, tug_node **node);

/* What follows a keyword that has values: a list, or a comparison of text. */
tug_status tug_parse_values(tug_parser *parser, const tug_keyword *keyword, tug_node **node);

/* What follows `group`. */
tug_status tug_parse_group(tug_parser *parser, tug_node **node);

#endif

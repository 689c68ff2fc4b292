/* The grammar, loosest first:
 *
 *   selection = all-of { "or" all-of }
 *   all-of    = term { "and" term }
 *   term      = "not" term | "(" selection ")" | comparison | keyword values | word [selection]
 *             | "within" number "of" selection | "same" keyword "as" selection
 *             | "group" name
 *
 * As in VMD, the forms that end in a selection take all that follows them. */
#include "hook/molecule/model/array.h"
#include "hook/molecule/select/parser.h"

#include <strings.h>

static tug_status parse_chain(tug_parser *parser, tug_node_kind kind, tug_node **node);

static tug_status parse_selection(tug_parser *parser, tug_node **node) {
  return parse_chain(parser, TUG_NODE_OR, node);
}

static bool accept_joint(tug_parser *parser, tug_node_kind kind) {
  return tug_parser_accept(parser, kind == TUG_NODE_OR ? "or" : "and") ||
         tug_parser_accept(parser, kind == TUG_NODE_OR ? "||" : "&&");
}

static tug_status unexpected(const tug_parser *parser, const char *expected) {
  static const char *const operators[] = {"and", "or",     "not",  "to", "of",
                                          "as",  "within", "same", "all"};
  size_t length = tug_word_length(parser->at);
  for (size_t i = 0; i < TUG_LENGTH(operators); i++)
    if (length == strlen(operators[i]) && strncasecmp(parser->at, operators[i], length) == 0)
      return strncmp(parser->at, operators[i], length) == 0
                 ? TUG_SYNTAX(parser, "expected %s", expected)
                 : TUG_SYNTAX(parser, "write '%s' in lower case", operators[i]);
  const char *meant = tug_keyword_suggest(parser->at, length);
  if (meant && !tug_keyword_find(parser->at, length))
    return TUG_SYNTAX(parser, "unknown keyword; did you mean '%s'?", meant);
  return TUG_SYNTAX(parser, "expected %s", expected);
}

static tug_status parse_within(tug_parser *parser, const char *word, tug_node **node) {
  double cutoff;
  if (*parser->at == '-' || !tug_parser_number(parser, &cutoff))
    return TUG_SYNTAX(parser, "%s needs a distance in angstrom, 0 or more", word);
  if (!tug_parser_accept(parser, "of"))
    return unexpected(parser, "'of'");
  TUG_TRY(parse_selection(parser, node));
  TUG_TRY(tug_parser_node(parser, TUG_NODE_WITHIN, NULL, *node, node));
  (*node)->word = word;
  (*node)->number = cutoff;
  (*node)->operation = (unsigned char)word[0];
  (*node)->needs = TUG_NEEDS_POSITIONS | (word[0] == 'p' ? TUG_NEEDS_CELL : 0);
  return TUG_OK;
}

static tug_status parse_same(tug_parser *parser, tug_node **node) {
  size_t length = tug_word_length(parser->at);
  const tug_keyword *keyword = tug_keyword_find(parser->at, length);
  if (!keyword || keyword->kind >= TUG_KEYWORD_ROLE)
    return unexpected(parser, "a keyword that has values, such as residue");
  tug_parser_advance(parser, length);
  if (!tug_parser_accept(parser, "as"))
    return unexpected(parser, "'as'");
  TUG_TRY(parse_selection(parser, node));
  return tug_parser_node(parser, TUG_NODE_SAME, keyword, *node, node);
}

/* `keyword` is NULL for `all`. `protein name CA` means `protein and name CA`. */
static tug_status parse_word(tug_parser *parser, const tug_keyword *keyword, tug_node **node) {
  if (keyword && keyword->macro) {
    tug_parser inner = {parser->selection,
                        keyword->macro,
                        keyword->macro,
                        parser->macro ? parser->macro : keyword->name,
                        0,
                        parser->error};
    TUG_TRY(parse_selection(&inner, node));
  } else {
    TUG_TRY(tug_parser_node(parser, keyword ? TUG_NODE_ROLE : TUG_NODE_ALL, keyword, NULL, node));
  }
  tug_parser ahead = *parser;
  if (!*ahead.at || *ahead.at == ')' || accept_joint(&ahead, TUG_NODE_AND) ||
      accept_joint(&ahead, TUG_NODE_OR))
    return TUG_OK;
  TUG_TRY(parse_selection(parser, &(*node)->sibling));
  return tug_parser_node(parser, TUG_NODE_AND, NULL, *node, node);
}

static tug_status parse_term(tug_parser *parser, tug_node **node) {
  static const char *const withins[] = {"within", "exwithin", "pbwithin"};
  TUG_TRY(tug_parse_comparison(parser, node));
  if (*node)
    return TUG_OK;
  if (tug_parser_accept(parser, "not")) {
    TUG_TRY(parse_chain(parser, TUG_NODE_NOT, node));
    return tug_parser_node(parser, TUG_NODE_NOT, NULL, *node, node);
  }
  if (tug_parser_accept(parser, "(")) {
    TUG_TRY(parse_selection(parser, node));
    return tug_parser_accept(parser, ")") ? TUG_OK : unexpected(parser, "')', 'and' or 'or'");
  }
  for (size_t i = 0; i < TUG_LENGTH(withins); i++)
    if (tug_parser_accept(parser, withins[i]))
      return parse_within(parser, withins[i], node);
  if (tug_parser_accept(parser, "same"))
    return parse_same(parser, node);
  if (tug_parser_accept(parser, "group"))
    return tug_parse_group(parser, node);
  if (tug_parser_accept(parser, "all"))
    return parse_word(parser, NULL, node);
  size_t length = tug_word_length(parser->at);
  const tug_keyword *keyword = tug_keyword_find(parser->at, length);
  if (!keyword)
    return unexpected(parser, "a keyword");
  tug_parser_advance(parser, length);
  return keyword->kind >= TUG_KEYWORD_ROLE ? parse_word(parser, keyword, node)
                                           : tug_parse_values(parser, keyword, node);
}

/* Operands joined by `kind`, as one node however many they are. TUG_NODE_NOT asks for one term. */
static tug_status parse_chain(tug_parser *parser, tug_node_kind kind, tug_node **node) {
  if (kind == TUG_NODE_NOT) {
    TUG_TRY(tug_parser_descend(parser));
    TUG_TRY(parse_term(parser, node));
    parser->depth--;
    return TUG_OK;
  }
  tug_node_kind inner = kind == TUG_NODE_OR ? TUG_NODE_AND : TUG_NODE_NOT;
  tug_node *operand;
  TUG_TRY(parse_chain(parser, inner, &operand));
  *node = operand;
  for (bool first = true; accept_joint(parser, kind); first = false) {
    if (first)
      TUG_TRY(tug_parser_node(parser, kind, NULL, operand, node));
    TUG_TRY(parse_chain(parser, inner, &operand->sibling));
    operand = operand->sibling;
  }
  return TUG_OK;
}

static bool find_dynamic(tug_node *node) {
  node->dynamic = node->needs & TUG_NEEDS_POSITIONS;
  for (tug_node *child = node->child; child; child = child->sibling)
    node->dynamic |= find_dynamic(child);
  return node->dynamic;
}

tug_status tug_selection_parse(const char *text, tug_selection **selection, tug_error *error) {
  tug_selection *made = calloc(1, sizeof *made);
  if (!made)
    return TUG_NO_MEMORY(error);
  tug_parser parser = {.selection = made, .text = text, .at = text, .error = error};
  tug_parser_advance(&parser, 0);
  tug_status status = parse_selection(&parser, &made->root);
  if (status == TUG_OK && *parser.at)
    status = unexpected(&parser, "'and' or 'or'");
  if (status != TUG_OK) {
    tug_selection_destroy(made);
    return status;
  }
  find_dynamic(made->root);
  *selection = made;
  return TUG_OK;
}

void tug_selection_destroy(tug_selection *selection) {
  if (!selection)
    return;
  tug_selection_forget(selection);
  for (tug_node *node = selection->newest, *older; node; node = older) {
    for (size_t i = 0; i < node->value_count; i++)
      if (node->values[i].pattern) {
        regfree(node->values[i].pattern);
        free(node->values[i].pattern);
      }
    older = node->older;
    free(node->group);
    free(node->values);
    free(node);
  }
  free(selection);
}

bool tug_selection_is_dynamic(const tug_selection *selection) {
  return selection->root->dynamic;
}

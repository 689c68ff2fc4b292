/* Comparisons of numbers, with VMD's arithmetic: a sign binds tightest, then powers, from the left.
 */
#include "hook/molecule/model/array.h"
#include "hook/molecule/select/parser.h"

#include <math.h>

static double square(double x) {
  return x * x;
}

static double negate(double x) {
  return -x;
}

static const struct {
  const char *name;
  double (*function)(double);
} functions[] = {{"sqr", square},  {"sqrt", sqrt}, {"abs", fabs},  {"floor", floor},
                 {"ceil", ceil},   {"sin", sin},   {"cos", cos},   {"tan", tan},
                 {"asin", asin},   {"acos", acos}, {"atan", atan}, {"sinh", sinh},
                 {"cosh", cosh},   {"tanh", tanh}, {"exp", exp},   {"log", log},
                 {"log10", log10}, {"-", negate}};

enum { SUM, PRODUCT, POWER, OPERAND };

static tug_status parse_level(tug_parser *parser, int level, tug_node **node);

static tug_status parse_operand(tug_parser *parser, tug_node **node) {
  if (tug_parser_accept(parser, "(")) {
    TUG_TRY(parse_level(parser, SUM, node));
    return tug_parser_accept(parser, ")") ? TUG_OK : TUG_SYNTAX(parser, "expected ')'");
  }
  double number;
  if (tug_parser_number(parser, &number)) {
    TUG_TRY(tug_parser_node(parser, TUG_NODE_CONSTANT, NULL, NULL, node));
    (*node)->number = number;
    return TUG_OK;
  }
  for (size_t i = 0; i < TUG_LENGTH(functions); i++)
    if (tug_parser_accept(parser, functions[i].name)) {
      TUG_TRY(parse_level(parser, OPERAND, node));
      TUG_TRY(tug_parser_node(parser, TUG_NODE_FUNCTION, NULL, *node, node));
      (*node)->function = functions[i].function;
      return TUG_OK;
    }
  size_t length = tug_word_length(parser->at);
  const tug_keyword *keyword = tug_keyword_find(parser->at, length);
  if (!keyword || (keyword->kind != TUG_KEYWORD_INTEGER && keyword->kind != TUG_KEYWORD_REAL))
    return TUG_SYNTAX(parser, "expected a number");
  tug_parser_advance(parser, length);
  return tug_parser_node(parser, TUG_NODE_PROPERTY, keyword, NULL, node);
}

static int accept_sign(tug_parser *parser, int level) {
  static const char *const signs[] = {[SUM] = "+-", [PRODUCT] = "*/%", [POWER] = "^"};
  if (level == POWER && tug_parser_accept(parser, "**"))
    return '^';
  int sign = (unsigned char)*parser->at;
  if (!sign || !strchr(signs[level], sign))
    return 0;
  tug_parser_advance(parser, 1);
  return sign;
}

static tug_status parse_level(tug_parser *parser, int level, tug_node **node) {
  int depth = parser->depth;
  if (level == OPERAND) {
    TUG_TRY(tug_parser_descend(parser));
    TUG_TRY(parse_operand(parser, node));
  } else {
    TUG_TRY(parse_level(parser, level + 1, node));
    for (int sign; (sign = accept_sign(parser, level));) {
      TUG_TRY(tug_parser_descend(parser));
      TUG_TRY(parse_level(parser, level + 1, &(*node)->sibling));
      TUG_TRY(tug_parser_node(parser, TUG_NODE_ARITHMETIC, NULL, *node, node));
      (*node)->operation = sign;
    }
  }
  parser->depth = depth;
  return TUG_OK;
}

/* Whether a comparison operator follows, past arithmetic and whole parentheses. */
static bool relation_ahead(const tug_parser *parser) {
  tug_parser ahead = *parser;
  for (int open = 0; *ahead.at && open >= 0 && open <= TUG_SELECT_MAX_DEPTH;) {
    if (tug_parser_relation(&ahead))
      return open == 0;
    double number;
    if (tug_parser_number(&ahead, &number))
      continue;
    size_t length = tug_word_length(ahead.at);
    const tug_keyword *keyword = tug_keyword_find(ahead.at, length);
    bool fits = keyword ? keyword->kind == TUG_KEYWORD_INTEGER || keyword->kind == TUG_KEYWORD_REAL
                        : !length && strchr("+-*/%^()", *ahead.at);
    for (size_t i = 0; i < TUG_LENGTH(functions) && !fits; i++)
      fits = strlen(functions[i].name) == length && !strncmp(ahead.at, functions[i].name, length);
    if (!fits)
      return false;
    open += (*ahead.at == '(') - (*ahead.at == ')');
    tug_parser_advance(&ahead, length ? length : 1);
  }
  return false;
}

tug_status tug_parse_comparison(tug_parser *parser, tug_node **node) {
  *node = NULL;
  if (!relation_ahead(parser))
    return TUG_OK;
  tug_node *left;
  TUG_TRY(parse_level(parser, SUM, &left));
  int outcomes = tug_parser_relation(parser);
  if (!outcomes)
    return TUG_SYNTAX(parser, "expected a comparison; join conditions with 'and' or 'or'");
  TUG_TRY(parse_level(parser, SUM, &left->sibling));
  TUG_TRY(tug_parser_node(parser, TUG_NODE_COMPARE, NULL, left, node));
  (*node)->operation = outcomes;
  tug_parser ahead = *parser;
  if (tug_parser_relation(&ahead))
    return TUG_SYNTAX(parser, "comparisons do not chain: write 'x > 1 and x < 5'");
  return TUG_OK;
}

static double value_of(const tug_node *node, const tug_atom_view *view, int32_t id) {
  if (node->kind == TUG_NODE_CONSTANT)
    return node->number;
  if (node->kind == TUG_NODE_PROPERTY)
    return tug_keyword_number(node->keyword, view, id);
  double a = value_of(node->child, view, id);
  if (node->kind == TUG_NODE_FUNCTION)
    return node->function(a);
  double b = value_of(node->child->sibling, view, id);
  switch (node->operation) {
  case '+':
    return a + b;
  case '-':
    return a - b;
  case '*':
    return a * b;
  case '/':
    return a / b;
  case '%':
    return fmod(a, b);
  default:
    return pow(a, b);
  }
}

void tug_mark_compared(const tug_node *node, const tug_atom_view *view, uint8_t *marks) {
  for (int32_t i = 0; i < view->structure->atom_count; i++) {
    double a = tug_as_stored(value_of(node->child, view, i));
    double b = tug_as_stored(value_of(node->child->sibling, view, i));
    int outcome = (a < b) * TUG_LESS + (a == b) * TUG_EQUAL + (a > b) * TUG_GREATER;
    marks[i] = (outcome & node->operation) != 0;
  }
}

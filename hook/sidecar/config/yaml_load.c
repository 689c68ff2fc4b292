#include "hook/sidecar/config/yaml_load.h"

#include "hook/base/error.h"
#include "hook/sidecar/config/foreign.h"
#include "hook/sidecar/config/mapping.h"

#include <errno.h>

enum { MOST_MERGED_KEYS = 256 };

typedef struct source {
  const char *text; /* with a NUL after it */
  size_t bytes;
} source;

/* What web pages and word processors leave in pasted text. */
static bool has_invisible(const char *text) {
  return strstr(text, "\u00a0") || strstr(text, "\u200b") || strstr(text, "\u202f") ||
         strstr(text, "\ufeff");
}

static const char *advise(const source *from, size_t number, const char *problem) {
  const char *at = from->text;
  for (size_t i = 0; i < number && *at; i++)
    at += strcspn(at, "\n"), at += *at == '\n';
  char line[256];
  snprintf(line, sizeof line, "%.*s", (int)strcspn(at, "\n"), at);
  if (line[strspn(line, " ")] == '\t')
    return "indent with spaces, not tabs";
  if (strncmp(line, "```", 3) == 0)
    return "remove the ``` lines";
  if (strstr(problem, "expected ':'") && !has_invisible(line))
    return "write 'key: value', with a space after the colon";
  if (strstr(problem, "escape"))
    return "put text that holds a backslash in single quotes";
  if (strstr(problem, "alias"))
    return "*name needs an &name before it; quote a value that starts with *";
  if (has_invisible(from->text + (*from->text == '\xef')))
    return "the file holds no-break or zero-width spaces; replace them with plain ones";
  return "check the indentation, and quote a value that holds ': ' or starts with a sign";
}

static tug_status syntax_error(const yaml_parser_t *parser, const source *from, tug_error *error) {
  if (!parser->problem)
    return TUG_NO_MEMORY(error);
  size_t line = 0;
  if (parser->error == YAML_READER_ERROR) {
    for (size_t i = 0; i < parser->problem_offset && i < from->bytes; i++)
      line += from->text[i] == '\n';
    return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: %s; save the file as UTF-8 text", line + 1,
                    parser->problem);
  }
  /* A key with no colon, or an open quote, is noticed only on a later line. */
  bool unfinished =
      strstr(parser->problem, "expected ':'") || strstr(parser->problem, "end of stream");
  line = unfinished ? parser->context_mark.line : parser->problem_mark.line;
  return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: %s%s%s (%s)", line + 1, parser->problem,
                  parser->context ? " " : "", parser->context ? parser->context : "",
                  advise(from, line, parser->problem));
}

typedef struct tally {
  int depth, items, tokens;
  size_t bytes;
  bool ended; /* the first document has */
} tally;

static tug_status check_tally(const tally *so_far, size_t line, const char *remark,
                              tug_error *error) {
  if (so_far->depth <= TUG_MAX_CONFIG_DEPTH && so_far->items <= TUG_MAX_CONFIG_ITEMS &&
      so_far->tokens <= 8 * TUG_MAX_CONFIG_ITEMS && so_far->bytes <= TUG_MAX_CONFIG_BYTES)
    return TUG_OK;
  return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: more than %d levels, %d items or %d bytes%s",
                  line, TUG_MAX_CONFIG_DEPTH, TUG_MAX_CONFIG_ITEMS, TUG_MAX_CONFIG_BYTES, remark);
}

static tug_status count_token(const yaml_token_t *token, tally *so_far, tug_error *error) {
  yaml_token_type_t type = token->type;
  size_t line = token->start_mark.line + 1;
  bool opens = type == YAML_BLOCK_SEQUENCE_START_TOKEN || type == YAML_BLOCK_MAPPING_START_TOKEN ||
               type == YAML_FLOW_SEQUENCE_START_TOKEN || type == YAML_FLOW_MAPPING_START_TOKEN;
  bool closes = type == YAML_BLOCK_END_TOKEN || type == YAML_FLOW_SEQUENCE_END_TOKEN ||
                type == YAML_FLOW_MAPPING_END_TOKEN;
  bool item =
      opens || type == YAML_SCALAR_TOKEN || type == YAML_ALIAS_TOKEN || type == YAML_ANCHOR_TOKEN;
  if (type == YAML_TAG_DIRECTIVE_TOKEN ||
      (type == YAML_TAG_TOKEN && strcmp((const char *)token->data.tag.handle, "!!") != 0))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: tags such as !include mean nothing here; quote a value that starts "
                    "with !",
                    line);
  if (item && so_far->ended)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: a second document; remove the '---'", line);
  so_far->ended |=
      so_far->items && (type == YAML_DOCUMENT_START_TOKEN || type == YAML_DOCUMENT_END_TOKEN);
  so_far->depth += opens - (closes && so_far->depth);
  so_far->items += item;
  so_far->tokens++;
  return check_tally(so_far, line, "", error);
}

/* libyaml takes quadratic time over deep nesting, many anchors and many %TAG lines, so a first pass
 * counts. It ends without an error at bad syntax, which the loader may find on an earlier line. */
static tug_status count_tokens(yaml_parser_t *scanner, tug_error *error) {
  tally so_far = {0};
  yaml_token_t token;
  while (yaml_parser_scan(scanner, &token) && token.type != YAML_STREAM_END_TOKEN) {
    tug_status status = count_token(&token, &so_far, error);
    yaml_token_delete(&token);
    TUG_TRY(status);
  }
  return TUG_OK;
}

static tug_status parse(const source *from, yaml_parser_t *scanner, yaml_parser_t *loader,
                        yaml_document_t *document, tug_error *error) {
  if (!yaml_parser_initialize(scanner) || !yaml_parser_initialize(loader))
    return TUG_NO_MEMORY(error);
  yaml_parser_set_input_string(scanner, (const unsigned char *)from->text, from->bytes);
  yaml_parser_set_input_string(loader, (const unsigned char *)from->text, from->bytes);
  TUG_TRY(count_tokens(scanner, error));
  if (!yaml_parser_load(loader, document))
    return syntax_error(loader, from, error);
  return scanner->error ? syntax_error(scanner, from, error) : TUG_OK;
}

/* Gives a mapping those of another's keys that it lacks. */
static tug_status inherit(yaml_document_t *document, int heir, int donor, size_t line,
                          tug_error *error) {
  const yaml_node_t *from = yaml_document_get_node(document, donor);
  const yaml_node_t *to = yaml_document_get_node(document, heir);
  if (from->type != YAML_MAPPING_NODE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: << takes a mapping's alias, as in <<: *first", line);
  for (const yaml_node_pair_t *pair = from->data.mapping.pairs.start;
       pair < from->data.mapping.pairs.top; pair++) {
    if (to->data.mapping.pairs.top - to->data.mapping.pairs.start >= MOST_MERGED_KEYS)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: << gives more than %d keys", line,
                      MOST_MERGED_KEYS);
    const char *name = tug_keys_text(yaml_document_get_node(document, pair->key));
    if (!tug_keys_find(document, to, name) &&
        !yaml_document_append_mapping_pair(document, heir, pair->key, pair->value))
      return TUG_NO_MEMORY(error);
  }
  return TUG_OK;
}

/* A second << is left in place, and is then an unknown key. */
static tug_status merge(yaml_document_t *document, int index, tug_error *error) {
  yaml_node_t *node = yaml_document_get_node(document, index);
  yaml_node_pair_t *pair = node->data.mapping.pairs.start, *end = node->data.mapping.pairs.top;
  while (pair < end &&
         strcmp(tug_keys_text(yaml_document_get_node(document, pair->key)), "<<") != 0)
    pair++;
  if (pair == end)
    return TUG_OK;
  size_t line = tug_keys_line(yaml_document_get_node(document, pair->key));
  int value = pair->value;
  memmove(pair, pair + 1, sizeof *pair * (size_t)(--node->data.mapping.pairs.top - pair));
  const yaml_node_t *list = yaml_document_get_node(document, value);
  if (list->type != YAML_SEQUENCE_NODE)
    return inherit(document, index, value, line, error);
  for (const int *item = list->data.sequence.items.start; item < list->data.sequence.items.top;
       item++)
    TUG_TRY(inherit(document, index, *item, line, error));
  return TUG_OK;
}

/* The newline that ends a | or > block is no part of the value. */
static tug_status settle_scalar(yaml_node_t *node, tug_error *error) {
  char *text = (char *)node->data.scalar.value;
  size_t *length = &node->data.scalar.length;
  yaml_scalar_style_t style = node->data.scalar.style;
  if (style == YAML_SINGLE_QUOTED_SCALAR_STYLE || style == YAML_DOUBLE_QUOTED_SCALAR_STYLE)
    return TUG_OK;
  while (*length && text[*length - 1] == '\n')
    text[--*length] = 0;
  if (has_invisible(text))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: '%.60s' holds a no-break or zero-width space; type it again",
                    tug_keys_line(node), text);
  return TUG_OK;
}

/* Visits each node once for each way to it, as readers will. An alias within its own anchor ends at
 * the limit on depth. */
static tug_status settle(yaml_document_t *document, int index, tally *so_far, tug_error *error) {
  yaml_node_t *node = yaml_document_get_node(document, index);
  bool scalar = node->type == YAML_SCALAR_NODE;
  so_far->items++;
  so_far->depth += !scalar;
  so_far->bytes += scalar ? node->data.scalar.length : 0;
  TUG_TRY(check_tally(so_far, tug_keys_line(node), ", with its aliases written out", error));
  if (scalar)
    return settle_scalar(node, error);
  if (node->type == YAML_SEQUENCE_NODE) {
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++)
      TUG_TRY(settle(document, *item, so_far, error));
  } else {
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
      TUG_TRY(settle(document, pair->key, so_far, error));
      TUG_TRY(settle(document, pair->value, so_far, error));
    }
    TUG_TRY(merge(document, index, error));
  }
  so_far->depth--;
  return TUG_OK;
}

static tug_status load_source(source from, yaml_document_t *document, tug_error *error) {
  if (from.bytes > TUG_MAX_CONFIG_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "larger than %d bytes", TUG_MAX_CONFIG_BYTES);
  yaml_parser_t scanner = {0}, loader = {0};
  *document = (yaml_document_t){0};
  tug_status status = parse(&from, &scanner, &loader, document, error);
  yaml_parser_delete(&scanner);
  yaml_parser_delete(&loader);
  if (status == TUG_OK && yaml_document_get_root_node(document))
    status = settle(document, 1, &(tally){0}, error);
  if (status != TUG_OK)
    yaml_document_delete(document);
  return status;
}

static tug_status read_document(FILE *file, char *text, yaml_document_t *document,
                                tug_error *error) {
  source from = {text, fread(text, 1, TUG_MAX_CONFIG_BYTES + 1, file)};
  if (ferror(file))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "cannot read it; is it a folder?");
  tug_foreign_kind kind =
      from.bytes > TUG_MAX_CONFIG_BYTES ? TUG_FOREIGN_NONE : tug_foreign_kind_of(text);
  if (kind != TUG_FOREIGN_NONE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "this is a %s config; 'mdtug import FILE > FILE.yaml' makes mdtug's from it",
                    kind == TUG_FOREIGN_NAMD ? "NAMD" : "Colvars");
  return load_source(from, document, error);
}

tug_status tug_yaml_parse(const char *text, yaml_document_t *document, tug_error *error) {
  return load_source((source){text, strlen(text)}, document, error);
}

tug_status tug_yaml_load(const char *path, yaml_document_t *document, tug_error *error) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%s", strerror(errno));
  char *text = calloc(TUG_MAX_CONFIG_BYTES + 1, 1);
  tug_status status = text ? read_document(file, text, document, error) : TUG_NO_MEMORY(error);
  free(text);
  fclose(file);
  return status;
}

/* Nodes are held by index, because adding a node to a document moves all the others. */
#include "hook/sidecar/config/overrides.h"

#include "hook/base/text.h"
#include "hook/sidecar/config/yaml_load.h"
#include "ipc/folder.h"

#include <strings.h>

/* The nodes of the n-th --set are marked with this line plus n, which no file reaches. Errors
 * start with their node's line, so that tug_overrides_blame can put the flag in its place. */
enum { FIRST_SET_LINE = 2 * TUG_MAX_CONFIG_BYTES };
enum { ROOT = 1, MOST_KEY_BYTES = 256 };

typedef struct edit {
  yaml_document_t *document;
  const tug_key *keys;
  const tug_client_type *const *types;
  size_t line;      /* for the nodes that it adds */
  int first_varied; /* the first node that a replica's window has added; 0 for a --set */
} edit;

static yaml_node_t *node_at(const edit *e, int index) {
  return yaml_document_get_node(e->document, index);
}

static int marked(const edit *e, int index) {
  if (index)
    node_at(e, index)->start_mark.line = e->line - 1;
  return index;
}

static yaml_node_pair_t *find_pair(const edit *e, int mapping, const char *name) {
  const yaml_node_t *node = node_at(e, mapping);
  if (!node || node->type != YAML_MAPPING_NODE)
    return NULL;
  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
       pair++)
    if (strcasecmp(tug_keys_text(node_at(e, pair->key)), name) == 0)
      return pair;
  return NULL;
}

/* 0 if the node is no mapping, or lacks the key. */
static int find_value(const edit *e, int mapping, const char *name) {
  const yaml_node_pair_t *pair = find_pair(e, mapping, name);
  return pair ? pair->value : 0;
}

static int item_count(const edit *e, int list) {
  const yaml_node_t *node = node_at(e, list);
  return node && node->type == YAML_SEQUENCE_NODE
             ? (int)(node->data.sequence.items.top - node->data.sequence.items.start)
             : 0;
}

static int *item_at(const edit *e, int list, int place) {
  return &node_at(e, list)->data.sequence.items.start[place];
}

static const char *type_of(const edit *e, int item) {
  int type = find_value(e, item, "type");
  return type ? tug_keys_text(node_at(e, type)) : "";
}

/* Copies a node, with all that is below it, into the edited document. Returns 0 with no memory. */
static int copy_node(const edit *e, yaml_document_t *from, int index) {
  const yaml_node_t node = *yaml_document_get_node(from, index);
  int copy = 0;
  if (node.type == YAML_SCALAR_NODE) {
    copy = yaml_document_add_scalar(e->document, NULL, node.data.scalar.value,
                                    (int)node.data.scalar.length, node.data.scalar.style);
  } else if (node.type == YAML_SEQUENCE_NODE) {
    copy = yaml_document_add_sequence(e->document, NULL, node.data.sequence.style);
    for (const int *item = node.data.sequence.items.start;
         copy && item < node.data.sequence.items.top; item++) {
      int value = copy_node(e, from, *item);
      if (!value || !yaml_document_append_sequence_item(e->document, copy, value))
        return 0;
    }
  } else {
    copy = yaml_document_add_mapping(e->document, NULL, node.data.mapping.style);
    for (const yaml_node_pair_t *pair = node.data.mapping.pairs.start;
         copy && pair < node.data.mapping.pairs.top; pair++) {
      int key = copy_node(e, from, pair->key), value = copy_node(e, from, pair->value);
      if (!key || !value || !yaml_document_append_mapping_pair(e->document, copy, key, value))
        return 0;
    }
  }
  if (copy && from == e->document)
    node_at(e, copy)->start_mark = node.start_mark;
  return from == e->document ? copy : marked(e, copy);
}

/* An alias or a merge key makes two places share one node, and --set is to change only one. */
static tug_status write_out_aliases(const edit *e, tug_error *error) {
  const yaml_node_t root = *node_at(e, ROOT);
  for (yaml_node_pair_t *pair = root.data.mapping.pairs.start; pair < root.data.mapping.pairs.top;
       pair++) {
    pair->value = copy_node(e, e->document, pair->value);
    if (!pair->value)
      return TUG_NO_MEMORY(error);
  }
  return TUG_OK;
}

/* A window must not undo in silence what a --set or another of its own keys has asked for. */
static tug_status check_replaceable(const edit *e, int old, tug_error *error) {
  if (e->first_varied && old >= e->first_varied)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'replicas' gives this key twice");
  if (e->first_varied && tug_keys_line(node_at(e, old)) >= FIRST_SET_LINE)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "each replica has its own value, so --set cannot give one");
  return TUG_OK;
}

/* A value of 0 takes the key out. */
static tug_status put(const edit *e, int mapping, const char *name, int value, tug_error *error) {
  yaml_node_pair_t *pair = find_pair(e, mapping, name);
  if (!pair && !value)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "there is no '%s' to take out", name);
  if (!value) {
    const yaml_node_pair_t *last = --node_at(e, mapping)->data.mapping.pairs.top;
    memmove(pair, pair + 1, sizeof *pair * (size_t)(last - pair));
  } else if (pair) {
    TUG_TRY(check_replaceable(e, pair->value, error));
    pair->value = value;
  } else {
    int key = marked(e, tug_keys_scalar(e->document, name));
    if (!key || !yaml_document_append_mapping_pair(e->document, mapping, key, value))
      return TUG_NO_MEMORY(error);
  }
  return TUG_OK;
}

/* An item is named by its number, from 1, or by a type that only it has. */
static tug_status find_item(const edit *e, int list, const char *name, int *place,
                            tug_error *error) {
  int64_t number = 0;
  int count = item_count(e, list), matches = 0;
  if (tug_parse_integer(name, &number, NULL) == TUG_OK) {
    if (number < 1 || number > count)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "there is no item %s; they count from 1 to %d", name,
                      count);
    *place = (int)number - 1;
    return TUG_OK;
  }
  for (int i = count - 1; i >= 0; i--)
    if (strcasecmp(type_of(e, *item_at(e, list, i)), name) == 0) {
      *place = i;
      matches++;
    }
  if (!matches)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "nothing there has the type '%s'; give a number from 1 to %d", name, count);
  if (matches > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "%d clients have the type '%s'; give one's number, as in clients.%d.KEY",
                    matches, name, *place + 1);
  return TUG_OK;
}

static void put_item(const edit *e, int list, int place, int value) {
  int *item = item_at(e, list, place);
  *item = value;
  if (!value) {
    const int *last = --node_at(e, list)->data.sequence.items.top;
    memmove(item, item + 1, sizeof *item * (size_t)(last - item));
  }
}

/* Follows a dotted path from a node, making the sections that it lacks, and puts the value there.
 */
static tug_status put_at(const edit *e, int node, char *path, int value, tug_error *error) {
  const char *name = strsep(&path, ".");
  if (node_at(e, node)->type == YAML_SEQUENCE_NODE) {
    int place = 0;
    TUG_TRY(find_item(e, node, name, &place, error));
    if (path)
      return put_at(e, *item_at(e, node, place), path, value, error);
    TUG_TRY(check_replaceable(e, *item_at(e, node, place), error));
    put_item(e, node, place, value);
    return TUG_OK;
  }
  if (node_at(e, node)->type != YAML_MAPPING_NODE)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "'%.60s' is one value, and has no part '%s'",
                    tug_keys_text(node_at(e, node)), name);
  if (!path)
    return put(e, node, name, value, error);
  int section = find_value(e, node, name);
  if (!section) {
    section = marked(e, yaml_document_add_mapping(e->document, NULL, YAML_ANY_MAPPING_STYLE));
    if (!section)
      return TUG_NO_MEMORY(error);
    TUG_TRY(put(e, node, name, section, error));
  }
  return put_at(e, section, path, value, error);
}

static bool type_takes(const edit *e, int client, const char *name) {
  for (const tug_client_type *const *type = e->types; *type; type++)
    if (strcasecmp((*type)->schema.name, type_of(e, client)) == 0)
      return tug_key_named((*type)->schema.keys, name);
  return false;
}

typedef struct owners {
  int count, node;
  char paths[200]; /* for the user to choose from */
} owners;

static void add_owner(owners *found, int node, const char *section, const char *name,
                      const char *key) {
  size_t used = strlen(found->paths);
  snprintf(found->paths + used, sizeof found->paths - used, "%s%s.%.40s.%.40s",
           found->count++ ? " or " : "", section, name, key);
  found->node = node;
}

/* The clients and variables that spell the key out, or else the clients whose type takes it. */
static owners find_owners(const edit *e, const char *key) {
  owners written = {0}, allowed = {0};
  int clients = find_value(e, ROOT, "clients");
  for (int i = 0; i < item_count(e, clients); i++) {
    int client = *item_at(e, clients, i);
    char number[16];
    snprintf(number, sizeof number, "%d", i + 1);
    if (find_pair(e, client, key))
      add_owner(&written, client, "clients", number, key);
    if (type_takes(e, client, key))
      add_owner(&allowed, client, "clients", number, key);
  }
  const yaml_node_t *variables = node_at(e, find_value(e, ROOT, "variables"));
  if (variables && variables->type == YAML_MAPPING_NODE)
    for (const yaml_node_pair_t *pair = variables->data.mapping.pairs.start;
         pair < variables->data.mapping.pairs.top; pair++)
      if (find_pair(e, pair->value, key))
        add_owner(&written, pair->value, "variables", tug_keys_text(node_at(e, pair->key)), key);
  return written.count ? written : allowed;
}

static bool names_client(const edit *e, int clients, const char *name) {
  for (int i = 0; i < item_count(e, clients); i++)
    if (strcasecmp(type_of(e, *item_at(e, clients, i)), name) == 0)
      return true;
  return item_count(e, clients) && tug_parse_integer(name, &(int64_t){0}, NULL) == TUG_OK;
}

/* The node from which a path starts. It may leave out `clients` or `variables`, and the client or
 * the variable too if only one has the key. A bare `force` is thus the key, and not the type. */
static tug_status find_start(const edit *e, const char *path, int *start, tug_error *error) {
  char first[MOST_KEY_BYTES];
  snprintf(first, sizeof first, "%.*s", (int)strcspn(path, "."), path);
  int clients = find_value(e, ROOT, "clients"), variables = find_value(e, ROOT, "variables");
  bool dotted = strchr(path, '.');
  *start = tug_key_named(e->keys, first)               ? ROOT
           : dotted && names_client(e, clients, first) ? clients
           : dotted && find_pair(e, variables, first)  ? variables
                                                       : 0;
  if (*start)
    return TUG_OK;
  owners found = find_owners(e, first);
  if (!found.count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'%s' is neither a key, a client's type nor a variable of this config", first);
  if (found.count > 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "say which is meant: %s", found.paths);
  *start = found.node;
  return TUG_OK;
}

/* Gives 0 for null. An empty value is refused, since an unset shell variable gives one. */
static tug_status parse_value(const edit *e, const char *text, int *value, tug_error *error) {
  yaml_document_t parsed;
  TUG_TRY(tug_yaml_parse(text, &parsed, error));
  bool empty = !yaml_document_get_root_node(&parsed);
  bool null = strcasecmp(text, "null") == 0 || strcmp(text, "~") == 0;
  *value = empty || null ? 0 : copy_node(e, &parsed, ROOT);
  yaml_document_delete(&parsed);
  if (empty)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the value is missing; 'null' takes a key out");
  return *value || null ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status copy_path(const char *key, size_t length, char path[MOST_KEY_BYTES],
                            tug_error *error) {
  if (length >= MOST_KEY_BYTES)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the key is too long");
  snprintf(path, MOST_KEY_BYTES, "%.*s", (int)length, key);
  if (!length || *path == '.' || path[length - 1] == '.' || strstr(path, ".."))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a part of the key is missing");
  return TUG_OK;
}

static tug_status apply_set(const edit *e, const char *set, tug_error *error) {
  char path[MOST_KEY_BYTES];
  size_t length = strcspn(set, "=");
  if (!set[length] || length >= sizeof path)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "write KEY=VALUE, as in smd.k=7");
  TUG_TRY(copy_path(set, length, path, error));
  int start = 0, value = 0;
  TUG_TRY(find_start(e, path, &start, error));
  TUG_TRY(parse_value(e, set + length + 1, &value, error));
  return put_at(e, start, path, value, error);
}

/* The value is copied, so that it lies after `first_varied`. */
static tug_status vary(const edit *e, const tug_variation *change, tug_error *error) {
  const char *key = tug_keys_text(node_at(e, change->key));
  char path[MOST_KEY_BYTES];
  int start = 0;
  TUG_TRY(copy_path(key, strlen(key), path, error));
  TUG_TRY(find_start(e, path, &start, error));
  if (start == ROOT && strncasecmp(path, "clients.", strlen("clients.")) != 0 &&
      strncasecmp(path, "variables.", strlen("variables.")) != 0)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "only the keys of clients and variables can differ between replicas");
  int value = copy_node(e, e->document, change->value);
  return value ? put_at(e, start, path, value, error) : TUG_NO_MEMORY(error);
}

tug_status tug_overrides_vary(const tug_variation *changes, int count, const tug_key *keys,
                              const tug_client_type *const *types, yaml_document_t *document,
                              tug_error *error) {
  edit e = {document, keys, types, 1, 0};
  TUG_TRY(write_out_aliases(&e, error));
  e.first_varied = (int)(document->nodes.top - document->nodes.start) + 1;
  for (int i = 0; i < count; i++) {
    e.line = tug_keys_line(node_at(&e, changes[i].key));
    tug_status status = vary(&e, &changes[i], error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "line %zu: %.60s", e.line,
                       tug_keys_text(node_at(&e, changes[i].key)));
      return status;
    }
  }
  return TUG_OK;
}

/* The name is quoted, so that it stays text whatever it spells. */
static tug_status apply_simulation(const edit *e, const char *name, tug_error *error) {
  if (tug_folder_check_name(name, error) != TUG_OK) {
    tug_error_prefix(error, "--simulation");
    return TUG_ERROR_INPUT;
  }
  int value = yaml_document_add_scalar(e->document, NULL, (const yaml_char_t *)name, -1,
                                       YAML_SINGLE_QUOTED_SCALAR_STYLE);
  return value ? put(e, ROOT, "simulation", value, error) : TUG_NO_MEMORY(error);
}

tug_status tug_overrides_apply(const tug_overrides *overrides, const tug_key *keys,
                               const tug_client_type *const *types, yaml_document_t *document,
                               tug_error *error) {
  edit e = {document, keys, types, 1, 0};
  const yaml_node_t *root = yaml_document_get_root_node(document);
  /* A document that is no mapping is left for the reader to refuse. */
  if (!overrides || !root || root->type != YAML_MAPPING_NODE)
    return TUG_OK;
  if (overrides->set_count)
    TUG_TRY(write_out_aliases(&e, error));
  for (int i = 0; i < overrides->set_count; i++) {
    e.line = FIRST_SET_LINE + (size_t)i;
    tug_status status = apply_set(&e, overrides->sets[i], error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "line %zu", e.line);
      return status;
    }
  }
  return overrides->simulation ? apply_simulation(&e, overrides->simulation, error) : TUG_OK;
}

void tug_overrides_blame(const tug_overrides *overrides, const char *path, tug_error *error) {
  int count = overrides && error ? overrides->set_count : 0;
  for (int i = 0; i < count; i++) {
    char mark[32];
    int length = snprintf(mark, sizeof mark, "line %d: ", FIRST_SET_LINE + i);
    const tug_error cause = *error;
    const char *at = strstr(cause.message, mark);
    if (at) {
      tug_error_format(error, "%s: --set %.100s: %.*s%s", path, overrides->sets[i],
                       (int)(at - cause.message), cause.message, at + length);
      return;
    }
  }
  tug_error_prefix(error, count ? "%s, with --set" : "%s", path);
}

/* Replicas are numbered as the digits of a counter: the grid's last key runs fastest, then its
 * other keys, then the windows, and the copies slowest. So a greater `count` renumbers none. */
#include "hook/sidecar/config/replicas.h"

#include <inttypes.h>
#include <math.h>

enum { LAST_PORT = 65535 };
/* The share of a step by which rounding may miss a range's end, or zero. */
static const double ROUNDING = 1e-9;

typedef struct section {
  int64_t count, seed;
} section;

const tug_key tug_replicas_keys[] = {
    {"count", TUG_KEY_INTEGER, offsetof(section, count), .fallback = "1", .least = 1,
     .help = "copies of each window: repeated pulls, or walkers"},
    {"windows", TUG_KEY_OTHER, .example = "{target: {from: 12, to: 32, step: 1}}",
     .help = "a list or a range for each key; window i has the ith value of each"},
    {"grid", TUG_KEY_OTHER, .example = "{target.1: [-60, 60], target.2: [0, 90]}",
     .help = "the same, with a window for every combination"},
    {"seed", TUG_KEY_INTEGER, offsetof(section, seed), .fallback = "1",
     .help = "of replica 0, for the engine's {seed}; the others count up"},
    {0}};

typedef struct range {
  double from, to, step;
} range;

#define RANGE_KEY(name)                                                                            \
  { #name, TUG_KEY_NUMBER, offsetof(range, name), .required = true, .least = -INFINITY }
static const tug_key range_keys[] = {RANGE_KEY(from), RANGE_KEY(to), RANGE_KEY(step), {0}};

/* One key and its values. Nodes are held by index, because adding one moves all the others. */
typedef struct axis {
  int key, values;
  range range; /* unless the values are a list */
  int length;
  int stride; /* replicas from one value to the next */
} axis;

typedef struct axes {
  axis items[TUG_MAX_VARIED_KEYS];
  int count, windows;
} axes;

static tug_status too_many(size_t line, tug_error *error) {
  return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: there can be at most %d replicas", line,
                  TUG_MAX_REPLICAS);
}

static tug_status measure(const tug_key_reader *reader, axis *self, tug_error *error) {
  const yaml_node_t *node = yaml_document_get_node(reader->document, self->values);
  size_t line = tug_keys_line(node);
  double length = 0;
  if (node->type == YAML_SEQUENCE_NODE) {
    length = (double)(node->data.sequence.items.top - node->data.sequence.items.start);
  } else if (node->type == YAML_MAPPING_NODE) {
    TUG_TRY(tug_keys_read(reader, node, range_keys, false, &self->range, error));
    const range *r = &self->range;
    length = r->step == 0 ? 0 : floor((r->to - r->from) / r->step + ROUNDING) + 1;
    if (length < 1)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "line %zu: steps of %g do not lead from %g to %g",
                      line, r->step, r->from, r->to);
  }
  if (length < 1)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: give a list of values, or a range as in {from: 12, to: 32, step: 1}",
                    line);
  if (length > TUG_MAX_REPLICAS)
    return too_many(line, error);
  self->length = (int)length;
  return TUG_OK;
}

/* With `combined` each key multiplies the windows, and otherwise all go in step. */
static tug_status read_axes(const tug_key_reader *reader, const yaml_node_t *mapping, bool combined,
                            axes *all, tug_error *error) {
  if (!mapping)
    return TUG_OK;
  size_t line = tug_keys_line(mapping);
  const yaml_node_pair_t *pairs = mapping->data.mapping.pairs.start;
  ptrdiff_t count =
      mapping->type == YAML_MAPPING_NODE ? mapping->data.mapping.pairs.top - pairs : 0;
  if (count < 1 || count > TUG_MAX_VARIED_KEYS - all->count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "line %zu: give 1 to %d keys with their values, as in {target: [12, 13]}", line,
                    TUG_MAX_VARIED_KEYS);
  axis *first = &all->items[all->count], *last = first + count - 1;
  all->count += (int)count;
  for (axis *self = last; self >= first; self--) {
    *self = (axis){.key = pairs[self - first].key, .values = pairs[self - first].value};
    TUG_TRY(measure(reader, self, error));
    if (!combined && self->length != last->length)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "line %zu: one key has %d values and another %d; each needs one for every "
                      "window, and 'grid' gives all combinations",
                      line, self->length, last->length);
    bool multiplies = combined || self == last;
    self->stride = multiplies ? all->windows : last->stride;
    all->windows *= multiplies ? self->length : 1;
    if (all->windows > TUG_MAX_REPLICAS)
      return too_many(line, error);
  }
  return TUG_OK;
}

/* Returns the value's node, or 0 with no memory. */
static int value_of(yaml_document_t *document, const axis *self, int place) {
  const yaml_node_t values = *yaml_document_get_node(document, self->values);
  if (values.type == YAML_SEQUENCE_NODE)
    return values.data.sequence.items.start[place];
  double value = self->range.from + place * self->range.step;
  char text[32];
  snprintf(text, sizeof text, "%.12g", fabs(value / self->range.step) < ROUNDING ? 0 : value);
  int node = tug_keys_scalar(document, text);
  if (node)
    yaml_document_get_node(document, node)->start_mark = values.start_mark;
  return node;
}

static void print_value(yaml_document_t *document, int index, FILE *to) {
  const yaml_node_t *node = yaml_document_get_node(document, index);
  fputs(tug_keys_text(node), to);
  if (node->type != YAML_SEQUENCE_NODE)
    return;
  const int *first = node->data.sequence.items.start;
  for (const int *item = first; item < node->data.sequence.items.top; item++) {
    fputs(item > first ? "," : "", to);
    print_value(document, *item, to);
  }
}

static tug_status keep_as_text(const tug_key_reader *reader, int node, tug_texts *texts,
                               tug_error *error) {
  char *text = NULL;
  size_t bytes = 0;
  FILE *to = node ? open_memstream(&text, &bytes) : NULL;
  if (to)
    print_value(reader->document, node, to);
  tug_status status = to && fclose(to) == 0 ? tug_keys_keep(reader, TUG_KEY_TEXT, text,
                                                            &texts->items[texts->count++], error)
                                            : TUG_NO_MEMORY(error);
  free(text);
  return status;
}

static tug_status read_section(const tug_key_reader *reader, const yaml_node_t *node, axes *all,
                               tug_replica *replica, tug_error *error) {
  section given = {0};
  TUG_TRY(tug_keys_read(reader, node, tug_replicas_keys, false, &given, error));
  TUG_TRY(read_axes(reader, tug_keys_find(reader->document, node, "grid"), true, all, error));
  TUG_TRY(read_axes(reader, tug_keys_find(reader->document, node, "windows"), false, all, error));
  if (given.count > TUG_MAX_REPLICAS / all->windows)
    return too_many(tug_keys_line(node), error);
  replica->total = (int)given.count * all->windows;
  replica->seed = given.seed;
  return TUG_OK;
}

static tug_status take_number(const tug_overrides *overrides, tug_replica *replica,
                              tug_error *error) {
  if (!overrides || overrides->choice == TUG_NO_REPLICA)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "it has %d replicas; choose one from 0 to %d, as with --replica",
                    replica->total, replica->total - 1);
  if (overrides->replica < 0 || overrides->replica >= replica->total)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "there is no replica %" PRId64 "; they count from 0 to %d", overrides->replica,
                    replica->total - 1);
  replica->number = (int)overrides->replica;
  replica->seed += replica->number;
  snprintf(replica->suffix, sizeof replica->suffix, "-%d", replica->number);
  return TUG_OK;
}

tug_status tug_replica_choose(const tug_key_reader *reader, const tug_overrides *overrides,
                              const tug_key *keys, const tug_client_type *const *types,
                              tug_replica *replica, tug_error *error) {
  yaml_document_t *document = reader->document;
  const yaml_node_t *root = yaml_document_get_root_node(document);
  const yaml_node_t *node =
      root && root->type == YAML_MAPPING_NODE ? tug_keys_find(document, root, "replicas") : NULL;
  if (!node && overrides && overrides->choice == TUG_ONE_REPLICA)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "a replica was asked for, but it has no 'replicas:'");
  if (!node)
    return TUG_OK;
  axes all = {.windows = 1};
  TUG_TRY(read_section(reader, node, &all, replica, error));
  TUG_TRY(take_number(overrides, replica, error));
  tug_variation changes[TUG_MAX_VARIED_KEYS];
  for (int i = 0; i < all.count; i++) {
    const axis *self = &all.items[i];
    int place = replica->number / self->stride % self->length;
    changes[i] = (tug_variation){self->key, value_of(document, self, place)};
    TUG_TRY(keep_as_text(reader, changes[i].key, &replica->window, error));
    TUG_TRY(keep_as_text(reader, changes[i].value, &replica->window, error));
  }
  return tug_overrides_vary(changes, all.count, keys, types, document, error);
}

static tug_status shift_port(const tug_replica *replica, int64_t *port, tug_port_ranges *taken,
                             tug_error *error) {
  if (*port + replica->total - 1 > LAST_PORT)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "%d replicas from port %" PRId64 " would pass port %d",
                    replica->total, *port, LAST_PORT);
  for (int i = 0; i < taken->count; i++)
    if (llabs(taken->first[i] - *port) < replica->total)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "each replica adds its number to the ports, so %" PRId64 " and %" PRId64
                      " must be at least %d apart; port 0 takes any free one",
                      taken->first[i], *port, replica->total);
  if (taken->count < TUG_MAX_TEXTS)
    taken->first[taken->count++] = *port;
  *port += replica->number;
  return TUG_OK;
}

tug_status tug_replica_shift_ports(const tug_replica *replica, const tug_key *keys, void *settings,
                                   tug_port_ranges *taken, tug_error *error) {
  for (const tug_key *key = keys; replica->total && key->name; key++) {
    void *member = (char *)settings + key->offset;
    if (key->kind == TUG_KEY_SECTION && *(bool *)member)
      TUG_TRY(tug_replica_shift_ports(replica, key->keys, member, taken, error));
    if (key->kind == TUG_KEY_INTEGER && strcmp(key->name, "port") == 0 && *(int64_t *)member)
      TUG_TRY(shift_port(replica, member, taken, error));
  }
  return TUG_OK;
}

/* Matching atoms against lists of values, and against each other. */
#include "hook/molecule/select/tree.h"

#include <string.h>

static uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  return bits ^ bits >> 29;
}

static uint64_t hash_text(const char *text) {
  uint64_t hash = 0;
  while (*text)
    hash = 131 * hash + (unsigned char)*text++;
  return mix(hash);
}

static bool text_matches(const tug_node *node, const char *text) {
  for (size_t i = 0; i < node->value_count; i++) {
    const tug_value *value = &node->values[i];
    int order = strcmp(text, value->first);
    if (node->operation)
      return node->operation & (order < 0 ? TUG_LESS : order ? TUG_GREATER : TUG_EQUAL);
    if (value->pattern ? regexec(value->pattern, text, 0, NULL, 0) == 0
                       : order >= 0 && strcmp(text, value->last) <= 0)
      return true;
  }
  return false;
}

static bool number_matches(const tug_node *node, double number) {
  size_t low = 0, high = node->value_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (number > node->values[middle].high)
      low = middle + 1;
    else if (number >= node->values[middle].low)
      return true;
    else
      high = middle;
  }
  return false;
}

static void mark_by_text(const tug_node *node, const tug_atom_view *view, uint8_t *marks) {
  /* A system has few distinct names, so the result for each is cached, and a pattern is matched
   * about once for each name. */
  enum { REMEMBERED = 512 };
  struct {
    char text[TUG_LABEL_SIZE];
    bool known, matches;
  } memory[REMEMBERED] = {0};
  for (int32_t i = 0; i < view->structure->atom_count; i++) {
    char buffer[TUG_LABEL_SIZE];
    const char *text = tug_keyword_text(node->keyword, view, i, buffer);
    size_t slot = hash_text(text) % REMEMBERED;
    if (!memory[slot].known || strcmp(memory[slot].text, text) != 0) {
      memcpy(memory[slot].text, text, strlen(text) + 1);
      memory[slot].known = true;
      memory[slot].matches = text_matches(node, text);
    }
    marks[i] = memory[slot].matches;
  }
}

void tug_mark_listed(const tug_node *node, const tug_atom_view *view, uint8_t *marks) {
  if (!node->numeric)
    mark_by_text(node, view, marks);
  for (int32_t i = 0; node->numeric && i < view->structure->atom_count; i++)
    marks[i] = number_matches(node, tug_as_stored(tug_keyword_number(node->keyword, view, i)));
}

/* A power of two, so that the table is at most half full. */
size_t tug_same_table_size(int32_t atom_count) {
  size_t size = 2;
  while (size < 2 * (size_t)atom_count)
    size *= 2;
  return size;
}

/* The slot that holds an atom with this atom's value, or else the free slot for it. */
static int32_t *slot_for(const tug_keyword *keyword, const tug_atom_view *view, int32_t *table,
                         size_t size, int32_t id) {
  char buffer[TUG_LABEL_SIZE], other[TUG_LABEL_SIZE];
  bool label = keyword->kind == TUG_KEYWORD_LABEL;
  const char *text = label ? tug_keyword_text(keyword, view, id, buffer) : "";
  double number = label ? 0 : tug_keyword_number(keyword, view, id) + 0.0; /* no negative zero */
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  for (size_t at = label ? hash_text(text) : mix(bits);; at++) {
    int32_t *slot = &table[at & (size - 1)];
    if (*slot < 0 || (label ? strcmp(text, tug_keyword_text(keyword, view, *slot, other)) == 0
                            : number == tug_keyword_number(keyword, view, *slot)))
      return slot;
  }
}

void tug_mark_same(const tug_keyword *keyword, const tug_atom_view *view, int32_t *table,
                   uint8_t *marks) {
  int32_t count = view->structure->atom_count, marked = 0;
  for (int32_t i = 0; i < count; i++)
    marked += marks[i];
  size_t size = tug_same_table_size(marked);
  memset(table, -1, size * sizeof *table);
  for (int32_t i = 0; i < count; i++)
    if (marks[i])
      *slot_for(keyword, view, table, size, i) = i;
  for (int32_t i = 0; i < count; i++)
    marks[i] = marks[i] || *slot_for(keyword, view, table, size, i) >= 0;
}

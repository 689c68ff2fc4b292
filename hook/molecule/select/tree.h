/* A parsed selection: what the parser builds and the evaluator walks. */
#ifndef TUG_MOLECULE_SELECT_TREE_H
#define TUG_MOLECULE_SELECT_TREE_H

#include "hook/molecule/model/neighbours.h"
#include "hook/molecule/select/select.h"

#include <regex.h>

enum { TUG_SELECT_MAX_DEPTH = 200, TUG_SELECT_MAX_CACHES = 32 };

/* What a keyword needs, beside the TUG_HAS_ flags. */
enum {
  TUG_NEEDS_POSITIONS = 1 << 8,
  TUG_NEEDS_CELL = 1 << 9,
  TUG_NEEDS_ROLES = 1 << 10,
  TUG_NEEDS_FRAGMENTS = 1 << 11,
  TUG_NEEDS_DEGREES = 1 << 12
};

/* All that keywords read. */
typedef struct tug_atom_view {
  const tug_structure *structure;
  const double *positions, *cell;
  uint8_t *roles;
  int32_t *fragments, *degrees;
} tug_atom_view;

typedef enum tug_keyword_kind {
  TUG_KEYWORD_LABEL,
  TUG_KEYWORD_INTEGER,
  TUG_KEYWORD_REAL,
  TUG_KEYWORD_ROLE,
  TUG_KEYWORD_MACRO
} tug_keyword_kind;

typedef struct tug_keyword {
  const char *name;
  tug_keyword_kind kind;
  int property; /* or a role's flag */
  unsigned needs;
  const char *macro;
} tug_keyword;

const tug_keyword *tug_keyword_find(const char *word, size_t length);
/* A keyword of which `word` may be a misspelling, or NULL. */
const char *tug_keyword_suggest(const char *word, size_t length);
double tug_keyword_number(const tug_keyword *keyword, const tug_atom_view *view, int32_t id);
/* Any value as text, which may lie in `buffer`. */
const char *tug_keyword_text(const tug_keyword *keyword, const tug_atom_view *view, int32_t id,
                             char buffer[TUG_LABEL_SIZE]);

/* One item of a list: a pattern, or a range of labels or numbers, which may be a single one. */
typedef struct tug_value {
  regex_t *pattern;
  char first[TUG_LABEL_SIZE], last[TUG_LABEL_SIZE];
  double low, high;
} tug_value;

typedef enum tug_node_kind {
  TUG_NODE_ALL,
  TUG_NODE_ROLE,
  TUG_NODE_LIST,
  TUG_NODE_COMPARE,
  TUG_NODE_NOT,
  TUG_NODE_AND,
  TUG_NODE_OR,
  TUG_NODE_WITHIN,
  TUG_NODE_SAME,
  TUG_NODE_GROUP,
  /* These give numbers. */
  TUG_NODE_CONSTANT,
  TUG_NODE_PROPERTY,
  TUG_NODE_FUNCTION,
  TUG_NODE_ARITHMETIC
} tug_node_kind;

/* A comparison holds for some of these outcomes. */
enum { TUG_LESS = 1, TUG_EQUAL = 2, TUG_GREATER = 4 };

typedef struct tug_node tug_node;
struct tug_node {
  tug_node_kind kind;
  tug_node *child, *sibling;
  tug_node *older; /* the list of all nodes, for freeing */
  const tug_keyword *keyword;
  const char *word; /* for messages: the keyword as typed, which may be a macro */
  unsigned needs;   /* of this node alone */
  bool dynamic;     /* it or a node below needs positions */
  int operation;    /* an arithmetic sign, a comparison's outcomes, or 'e' for exwithin */
  double number;
  double (*function)(double);
  tug_value *values;
  size_t value_count, value_capacity;
  char *group;    /* the name or number of an index group */
  bool numeric;   /* the values are ranges of numbers, ascending and apart */
  uint8_t *cache; /* the marks of a static node under a dynamic one */
};

/* What evaluation keeps from frame to frame. It lasts for one revision of one structure. */
typedef struct tug_select_scratch {
  uint64_t revision;
  tug_atom_view view;
  uint8_t *marks[4 * TUG_SELECT_MAX_DEPTH]; /* one for each level in use */
  int levels_in_use, cache_count;
  int32_t *table; /* for `same` */
  tug_neighbours *search;
} tug_select_scratch;

struct tug_selection {
  tug_node *root, *newest;
  tug_select_scratch scratch;
};

void tug_selection_forget(tug_selection *selection);

/* Marks the atoms whose value is in a TUG_NODE_LIST, or for which a TUG_NODE_COMPARE holds. */
void tug_mark_listed(const tug_node *node, const tug_atom_view *view, uint8_t *marks);
void tug_mark_compared(const tug_node *node, const tug_atom_view *view, uint8_t *marks);

/* Marks the atoms of a TUG_NODE_GROUP. */
tug_status tug_mark_group(const tug_node *node, const tug_structure *structure, uint8_t *marks,
                          tug_error *error);

/* Also marks the atoms that share a marked one's value. `table` has tug_same_table_size items. */
size_t tug_same_table_size(int32_t atom_count);
void tug_mark_same(const tug_keyword *keyword, const tug_atom_view *view, int32_t *table,
                   uint8_t *marks);

/* Files hold single precision at best, so 0.09 in a file and in a selection must meet there. */
static inline double tug_as_stored(double value) {
  return value > -0x1p24 && value < 0x1p24 ? (float)value : value;
}

#endif

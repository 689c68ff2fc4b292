/* `group NAME`: a group of the structure's GROMACS index file, by its name or its number. */
#include "hook/molecule/model/array.h"
#include "hook/molecule/select/parser.h"

#include <stdio.h>
#include <strings.h>

/* GROMACS makes names such as Protein-H, MainChain+Cb and Protein_&_!r_5, so a bare name runs to a
 * blank or a closing bracket. */
tug_status tug_parse_group(tug_parser *parser, tug_node **node) {
  const char *name = parser->at;
  bool quoted = *name == '"' || *name == '\'';
  size_t length = strcspn(name + quoted, !quoted ? " \t\r\n)" : *name == '"' ? "\"" : "'");
  if (quoted && !name[1 + length])
    return TUG_SYNTAX(parser, "the quote is never closed");
  if (!length)
    return TUG_SYNTAX(parser, "group needs a name");
  TUG_TRY(tug_parser_node(parser, TUG_NODE_GROUP, NULL, NULL, node));
  (*node)->word = "group";
  (*node)->group = strndup(name + quoted, length);
  if (!(*node)->group)
    return TUG_NO_MEMORY(parser->error);
  tug_parser_advance(parser, length + (quoted ? 2 : 0));
  return TUG_OK;
}

static bool has_same_atoms(const tug_index_group *a, const tug_index_group *b) {
  return a->count == b->count &&
         (!a->count || memcmp(a->ids, b->ids, a->count * sizeof *a->ids) == 0);
}

static void explain_absence(const tug_index *index, const char *name, tug_error *error) {
  char names[160] = "";
  size_t used = 0, listed = 0;
  for (; listed < index->count && used + strlen(index->groups[listed].name) + 3 < sizeof names;
       listed++)
    used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", listed ? ", " : "",
                             index->groups[listed].name);
  tug_error_format(error, "the index file has no group '%.60s', only %s%s", name, names,
                   listed < index->count ? ", ..." : "");
}

/* The exact name, or else the name in any letter case, or else the number, from 0. GROMACS's tools
 * write some groups twice. */
static tug_status find(const tug_index *index, const char *name, const tug_index_group **found,
                       tug_error *error) {
  *found = NULL;
  for (int exact = 1; exact >= 0 && !*found; exact--)
    for (const tug_index_group *g = index->groups; g < index->groups + index->count; g++) {
      if ((exact ? strcmp : strcasecmp)(g->name, name) != 0)
        continue;
      if (*found && !has_same_atoms(*found, g))
        return TUG_FAIL(error, TUG_ERROR_INPUT,
                        "groups %td and %td are both named '%.60s', and have other atoms: give the "
                        "number",
                        *found - index->groups, g - index->groups, name);
      *found = g;
    }
  if (!*found && !name[strspn(name, "0123456789")] && strtoull(name, NULL, 10) < index->count)
    *found = &index->groups[strtoull(name, NULL, 10)];
  if (*found)
    return TUG_OK;
  explain_absence(index, name, error);
  return TUG_ERROR_INPUT;
}

tug_status tug_mark_group(const tug_node *node, const tug_structure *structure, uint8_t *marks,
                          tug_error *error) {
  if (!structure->index.count)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "'group %.60s' needs a GROMACS index file: give it with -n, or as 'index' in a "
                    "config",
                    node->group);
  const tug_index_group *group;
  TUG_TRY(find(&structure->index, node->group, &group, error));
  memset(marks, 0, (size_t)structure->atom_count);
  for (size_t i = 0; i < group->count; i++) {
    if (group->ids[i] >= structure->atom_count)
      return TUG_FAIL(error, TUG_ERROR_INPUT,
                      "group '%.60s' has atom %d, but the structure has only %d", group->name,
                      group->ids[i] + 1, structure->atom_count);
    marks[group->ids[i]] = 1;
  }
  return TUG_OK;
}

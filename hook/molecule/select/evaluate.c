/* Each node gives a mark, 0 or 1, for every atom. In a dynamic selection the static parts are
 * worked out once, and later frames allocate nothing. */
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/residues.h"
#include "hook/molecule/select/tree.h"

void tug_selection_forget(tug_selection *selection) {
  tug_select_scratch *scratch = &selection->scratch;
  for (tug_node *node = selection->newest; node; node = node->older) {
    free(node->cache);
    node->cache = NULL;
  }
  for (size_t i = 0; i < TUG_LENGTH(scratch->marks); i++)
    free(scratch->marks[i]);
  free(scratch->view.roles);
  free(scratch->view.fragments);
  free(scratch->view.degrees);
  free(scratch->table);
  tug_neighbours_destroy(scratch->search);
  memset(scratch, 0, sizeof *scratch);
}

static bool is_periodic(const double cell[9]) {
  for (int i = 0; cell && i < 9; i++)
    if (cell[i] != 0)
      return true;
  return false;
}

static tug_status satisfy(unsigned needs, tug_structure *structure, const double *positions,
                          const double cell[9], tug_error *error) {
  unsigned missing = needs & ~(structure->has | structure->derived);
  const char *lack = missing & TUG_HAS_NAMES     ? "names"
                     : missing & TUG_HAS_CHARGES ? "charges"
                     : missing & TUG_HAS_BETA    ? "beta or occupancy"
                                                 : NULL;
  if (missing & TUG_HAS_BETA && structure->bad_beta_line)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the occupancy or beta on line %lld of the structure is not a number",
                    (long long)structure->bad_beta_line);
  if (lack)
    return TUG_FAIL(error, TUG_ERROR_INPUT, "the structure has no %s: give a %s file", lack,
                    missing & TUG_HAS_NAMES     ? "PSF or PDB"
                    : missing & TUG_HAS_CHARGES ? "PSF or TPR"
                                                : "PDB");
  if (needs & TUG_NEEDS_POSITIONS && !positions)
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "needs coordinates: give a trajectory, or a structure that has them");
  if (needs & TUG_NEEDS_CELL && !is_periodic(cell))
    return TUG_FAIL(error, TUG_ERROR_INPUT, "needs a periodic cell, and there is none");
  if (missing & TUG_HAS_ELEMENTS)
    TUG_TRY(tug_structure_need_elements(structure, error));
  if (missing & TUG_HAS_MASSES)
    TUG_TRY(tug_structure_need_masses(structure, error));
  if (missing & TUG_HAS_BONDS)
    TUG_TRY(tug_structure_need_bonds(structure, positions, cell, error));
  return TUG_OK;
}

/* Works out the per-atom tables that `needs` names. */
static tug_status tabulate(tug_atom_view *view, unsigned needs, tug_error *error) {
  const tug_structure *structure = view->structure;
  size_t room = (size_t)structure->atom_count + 1;
  if (needs & TUG_NEEDS_ROLES) {
    view->roles = malloc(room);
    TUG_TRY(view->roles ? tug_assign_roles(structure, view->roles, error) : TUG_NO_MEMORY(error));
  }
  if (needs & TUG_NEEDS_FRAGMENTS) {
    view->fragments = calloc(room, sizeof *view->fragments);
    if (!view->fragments)
      return TUG_NO_MEMORY(error);
    tug_number_chain_fragments(structure, view->fragments);
  }
  if (needs & TUG_NEEDS_DEGREES) {
    view->degrees = calloc(room, sizeof *view->degrees);
    if (!view->degrees)
      return TUG_NO_MEMORY(error);
    for (int64_t i = 0; i < 2 * structure->bond_count; i++)
      view->degrees[structure->bonds[i]]++;
  }
  return TUG_OK;
}

static tug_status prepare(tug_selection *selection, tug_structure *structure,
                          const double *positions, const double cell[9], tug_error *error) {
  if (!structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  unsigned needs = 0;
  for (const tug_node *node = selection->newest; node; node = node->older) {
    tug_status status = satisfy(node->needs, structure, positions, cell, error);
    if (status != TUG_OK) {
      tug_error_prefix(error, "selection keyword '%s'", node->word);
      return status;
    }
    needs |= node->needs;
  }
  tug_select_scratch *scratch = &selection->scratch;
  bool stale = scratch->revision != structure->revision;
  if (stale)
    tug_selection_forget(selection);
  scratch->view.structure = structure;
  scratch->view.positions = positions;
  scratch->view.cell = cell;
  scratch->levels_in_use = 0;
  if (stale)
    TUG_TRY(tabulate(&scratch->view, needs, error));
  scratch->revision = structure->revision;
  return TUG_OK;
}

/* The caller gives the marks back by lowering levels_in_use. */
static tug_status borrow_marks(tug_select_scratch *scratch, uint8_t **marks, tug_error *error) {
  uint8_t **level = &scratch->marks[scratch->levels_in_use++];
  if (!*level)
    *level = calloc((size_t)scratch->view.structure->atom_count + 1, 1);
  *marks = *level;
  return *marks ? TUG_OK : TUG_NO_MEMORY(error);
}

static tug_status mark(tug_select_scratch *scratch, tug_node *node, uint8_t *marks,
                       tug_error *error);

static tug_status mark_child(tug_select_scratch *scratch, const tug_node *parent, tug_node *child,
                             uint8_t *marks, tug_error *error) {
  size_t count = (size_t)scratch->view.structure->atom_count;
  if (child->cache) {
    memcpy(marks, child->cache, count);
    return TUG_OK;
  }
  TUG_TRY(mark(scratch, child, marks, error));
  if (parent->dynamic && !child->dynamic && scratch->cache_count < TUG_SELECT_MAX_CACHES) {
    child->cache = malloc(count + 1);
    if (!child->cache)
      return TUG_NO_MEMORY(error);
    memcpy(child->cache, marks, count);
    scratch->cache_count++;
  }
  return TUG_OK;
}

static tug_status combine(tug_select_scratch *scratch, const tug_node *node, uint8_t *marks,
                          tug_error *error) {
  int32_t count = scratch->view.structure->atom_count;
  bool both = node->kind == TUG_NODE_AND;
  uint8_t *more;
  TUG_TRY(borrow_marks(scratch, &more, error));
  memset(marks, both, (size_t)count);
  for (tug_node *child = node->child; child; child = child->sibling) {
    TUG_TRY(mark_child(scratch, node, child, more, error));
    for (int32_t i = 0; i < count; i++)
      marks[i] = both ? marks[i] & more[i] : marks[i] | more[i];
  }
  scratch->levels_in_use--;
  return TUG_OK;
}

static tug_status spread(tug_select_scratch *scratch, const tug_node *node, uint8_t *marks,
                         tug_error *error) {
  const tug_atom_view *view = &scratch->view;
  int32_t count = view->structure->atom_count;
  if (!scratch->search)
    TUG_TRY(tug_neighbours_create(count, &scratch->search, error));
  uint8_t *before;
  TUG_TRY(borrow_marks(scratch, &before, error));
  memcpy(before, marks, (size_t)count);
  tug_status status = tug_neighbours_spread(scratch->search, view->positions,
                                            node->needs & TUG_NEEDS_CELL ? view->cell : NULL,
                                            node->number, marks, error);
  if (status != TUG_OK)
    tug_error_prefix(error, "selection keyword '%s'", node->word);
  for (int32_t i = 0; node->operation == 'e' && i < count; i++)
    marks[i] ^= before[i];
  scratch->levels_in_use--;
  return status;
}

static tug_status mark(tug_select_scratch *scratch, tug_node *node, uint8_t *marks,
                       tug_error *error) {
  const tug_atom_view *view = &scratch->view;
  int32_t count = view->structure->atom_count;
  if (node->child &&
      (node->kind == TUG_NODE_NOT || node->kind == TUG_NODE_WITHIN || node->kind == TUG_NODE_SAME))
    TUG_TRY(mark_child(scratch, node, node->child, marks, error));
  switch (node->kind) {
  case TUG_NODE_ROLE:
    for (int32_t i = 0; i < count; i++)
      marks[i] = (view->roles[i] & node->keyword->property) != 0;
    return TUG_OK;
  case TUG_NODE_LIST:
    tug_mark_listed(node, view, marks);
    return TUG_OK;
  case TUG_NODE_GROUP:
    return tug_mark_group(node, view->structure, marks, error);
  case TUG_NODE_COMPARE:
    tug_mark_compared(node, view, marks);
    return TUG_OK;
  case TUG_NODE_NOT:
    for (int32_t i = 0; i < count; i++)
      marks[i] ^= 1;
    return TUG_OK;
  case TUG_NODE_AND:
  case TUG_NODE_OR:
    return combine(scratch, node, marks, error);
  case TUG_NODE_WITHIN:
    return spread(scratch, node, marks, error);
  case TUG_NODE_SAME:
    if (!scratch->table)
      scratch->table = calloc(tug_same_table_size(count), sizeof *scratch->table);
    if (!scratch->table)
      return TUG_NO_MEMORY(error);
    tug_mark_same(node->keyword, view, scratch->table, marks);
    return TUG_OK;
  default:
    memset(marks, 1, (size_t)count);
    return TUG_OK;
  }
}

tug_status tug_selection_evaluate(tug_selection *selection, tug_structure *structure,
                                  const double *positions, const double cell[9], int32_t *ids,
                                  int32_t *count, tug_error *error) {
  if (!positions) {
    positions = structure->positions;
    cell = cell ? cell : structure->cell;
  }
  uint8_t *marks;
  TUG_TRY(prepare(selection, structure, positions, cell, error));
  TUG_TRY(borrow_marks(&selection->scratch, &marks, error));
  TUG_TRY(mark(&selection->scratch, selection->root, marks, error));
  *count = 0;
  for (int32_t i = 0; i < structure->atom_count; i++)
    if (marks[i])
      ids[(*count)++] = i;
  return TUG_OK;
}

tug_status tug_select(const char *text, tug_structure *structure, const double *positions,
                      const double cell[9], int32_t **ids, int32_t *count, tug_error *error) {
  tug_selection *selection;
  TUG_TRY(tug_selection_parse(text, &selection, error));
  int32_t *found = calloc((size_t)structure->atom_count + 1, sizeof *found);
  tug_status status =
      found ? tug_selection_evaluate(selection, structure, positions, cell, found, count, error)
            : TUG_NO_MEMORY(error);
  tug_selection_destroy(selection);
  if (status == TUG_OK && *count == 0)
    status =
        TUG_FAIL(error, TUG_ERROR_INPUT, "selection '%.200s' is empty: it matches no atoms", text);
  if (status != TUG_OK) {
    free(found);
    return status;
  }
  *ids = found;
  return TUG_OK;
}

static tug_status check_in_range(const tug_node *node, int32_t atom_count, tug_error *error) {
  if (node->kind != TUG_NODE_LIST || !node->numeric)
    return TUG_OK;
  int first = strcmp(node->keyword->name, "serial") == 0;
  if (!first && strcmp(node->keyword->name, "index") != 0)
    return TUG_OK;
  for (const tug_value *value = node->values; value < node->values + node->value_count; value++)
    if (value->low < first || value->high >= (double)atom_count + first)
      return TUG_FAIL(error, TUG_ERROR_INPUT, "%s %.0f is out of range: it runs from %d to %d",
                      node->keyword->name, value->low < first ? value->low : value->high, first,
                      atom_count - 1 + first);
  return TUG_OK;
}

tug_status tug_select_strictly(const char *text, tug_structure *structure, int32_t **ids,
                               int32_t *count, tug_error *error) {
  tug_selection *selection;
  tug_status status = TUG_OK;
  TUG_TRY(tug_selection_parse(text, &selection, error));
  for (const tug_node *node = selection->newest; node && status == TUG_OK; node = node->older)
    status = check_in_range(node, structure->atom_count, error);
  tug_selection_destroy(selection);
  return status == TUG_OK ? tug_select(text, structure, NULL, NULL, ids, count, error) : status;
}

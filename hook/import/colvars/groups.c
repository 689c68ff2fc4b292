/* Colvars' atom groups, as selections. Its atom numbers count from 1, as `serial` does. A group is
 * the union of what its keywords list, and an atom that is listed twice counts once. */
#include "hook/base/text.h"
#include "hook/import/colvars/colvars.h"
#include "hook/molecule/model/array.h"

#include <math.h>

typedef struct range {
  long first, last;
} range;

typedef struct group {
  tug_colvars *colvars;
  range *ranges;
  size_t count, capacity;
  FILE *text; /* alternatives, each with " or " before it */
} group;

static void add_range(group *g, tug_entry *entry, long first, long last) {
  if (first < 1 || last < first || last > INT32_MAX)
    tug_entry_refuse(entry, "atom numbers run upwards, from 1 to %d", INT32_MAX);
  else if (g->count && g->ranges[g->count - 1].last + 1 == first)
    g->ranges[g->count - 1].last = last;
  else if (tug_reserve(&g->ranges, &g->capacity, g->count + 1, sizeof(range), NULL) == TUG_OK)
    g->ranges[g->count++] = (range){first, last};
  else
    tug_entry_refuse(entry, "out of memory");
}

/* Reads up to the end of the text, or to a word that starts with `stop`. */
static void add_numbers(group *g, tug_entry *entry, const char *at, char stop) {
  for (char *end; *(at += strspn(at, TUG_BLANKS)) && *at != stop; at = end) {
    long number = strtol(at, &end, 10);
    if (end == at || !strchr(TUG_BLANKS, *end)) {
      tug_entry_refuse(entry, "'%.*s' is not an atom's number",
                       (int)fmin(40, (double)strcspn(at, TUG_BLANKS)), at);
      return;
    }
    add_range(g, entry, number, number);
  }
}

static bool read_range(tug_entry *entry, const char *text, range *found) {
  char *dash, *end = NULL;
  found->first = strtol(text, &dash, 10);
  dash += strspn(dash, TUG_BLANKS);
  if (*dash == '-')
    found->last = strtol(dash + 1, &end, 10);
  bool good =
      end && !*end && found->first > 0 && found->last >= found->first && found->last <= INT32_MAX;
  if (!good)
    tug_entry_refuse(entry, "'%.60s' is not a range such as 1-20", text);
  return good;
}

/* What follows "[ name ]" in the text of an index file, or NULL. */
static const char *find_index_group(const char *at, const char *name) {
  size_t length = strlen(name);
  while ((at = strchr(at, '['))) {
    at += 1 + strspn(at + 1, " \t");
    if (strncmp(at, name, length) == 0 && at[length + strspn(at + length, " \t")] == ']')
      return strchr(at + length, ']') + 1;
  }
  return NULL;
}

/* GROMACS's tools write some groups twice, which Colvars allows if the atoms are the same. */
static void add_index_group(group *g, tug_entry *entry) {
  group lists[2] = {{0}, {0}};
  int found = 0;
  for (int i = 0; i < g->colvars->index_count; i++)
    for (const char *at = g->colvars->indexes[i]; (at = find_index_group(at, entry->value));) {
      lists[1].count = 0;
      add_numbers(&lists[found > 0], entry, at, '[');
      if (found++ && (lists[0].count != lists[1].count ||
                      (lists[0].count && memcmp(lists[0].ranges, lists[1].ranges,
                                                lists[0].count * sizeof(range)) != 0)))
        tug_entry_refuse(entry, "the index files give '%.60s' twice, with other atoms",
                         entry->value);
    }
  if (!found)
    tug_entry_refuse(entry, "no indexFile has a group '%.60s'; letter case counts", entry->value);
  for (size_t i = 0; i < lists[0].count; i++)
    add_range(g, entry, lists[0].ranges[i].first, lists[0].ranges[i].last);
  free(lists[0].ranges);
  free(lists[1].ranges);
}

bool *tug_colvars_flagged(const tug_structure *pdb, tug_entry *column, tug_entry *value) {
  static const char *const columns[] = {"X", "Y", "Z", "O", "B", "occupancy", "beta", NULL};
  double wanted = tug_entry_number(value, 0);
  tug_error error = {"only a PDB file has such a column"};
  int choice = 0;
  if (wanted == 0)
    tug_entry_refuse(value, "it may not be 0");
  if (!(pdb->has & TUG_HAS_BETA) ||
      tug_parse_choice(column->value, columns, &choice, &error) != TUG_OK) {
    tug_entry_refuse(column, "%s", error.message);
    return NULL;
  }
  bool *flagged = calloc((size_t)pdb->atom_count, sizeof *flagged);
  if (!flagged)
    tug_entry_refuse(column, "out of memory");
  for (int32_t i = 0; flagged && i < pdb->atom_count; i++) {
    float x = choice < 3   ? (float)pdb->positions[3 * (size_t)i + choice]
              : choice % 2 ? pdb->atoms[i].occupancy
                           : pdb->atoms[i].beta;
    flagged[i] = value ? x == (float)wanted : x != 0;
  }
  return flagged;
}

static void add_flagged(group *g, tug_entry *block, tug_entry *file) {
  tug_entry *column = tug_entry_require(block, "atomsCol");
  tug_entry *value = tug_entry_take(block, "atomsColValue");
  tug_structure *pdb = tug_sources_structure(g->colvars->sources, file);
  bool *flagged = pdb && column ? tug_colvars_flagged(pdb, column, value) : NULL;
  for (int32_t i = 0; flagged && i < pdb->atom_count; i++)
    if (flagged[i])
      add_range(g, file, i + 1, i + 1);
  free(flagged);
  tug_structure_destroy(pdb);
}

/* Writes the word at `*at` so that the selection takes it literally, and moves past it. Single
 * quotes do that, but cannot hold a prime. In double quotes a word is a pattern. */
static void write_label(group *g, tug_entry *entry, const char *keyword, const char **at) {
  int length = (int)strcspn(*at, TUG_BLANKS);
  bool primed = memchr(*at, '\'', (size_t)length);
  if (!length || length >= TUG_LABEL_SIZE ||
      (int)strcspn(*at, primed ? "\"\\.[](){}*+?|^$" : "\\") < length)
    tug_entry_refuse(entry, "'%.*s' cannot be a %s", length < 40 ? length : 40, *at, keyword);
  fprintf(g->text, primed ? "%s \"%.*s\" and " : "%s '%.*s' and ", keyword, length, *at);
  *at += length + strspn(*at + length, TUG_BLANKS);
}

/* Each range takes the next segment of the list. With no list, NAMD's Colvars takes MAIN. */
static void add_residue_ranges(group *g, tug_entry *block) {
  tug_entry *segments = tug_entry_take(block, "psfSegID");
  const char *segment = segments ? segments->value : "";
  for (tug_entry *e = block->first; (e = tug_entry_next(e, "atomNameResidueRange")); e = e->next) {
    const char *at = e->value;
    range residues = {0};
    if (!segments)
      segment = "MAIN";
    if (!*segment)
      tug_entry_refuse(e, "psfSegID needs one segment for each range");
    fputs(" or ", g->text);
    write_label(g, e, "segname", &segment);
    write_label(g, e, "name", &at);
    read_range(e, at, &residues);
    fprintf(g->text, "resid %ld to %ld", residues.first, residues.last);
  }
}

static void add_named_group(group *g, tug_entry *entry) {
  const tug_named *named = g->colvars->named_groups;
  while (named && strcmp(named->name, entry->value) != 0)
    named = named->next;
  if (!named) {
    tug_entry_refuse(entry, "no group before it has the name '%.60s'", entry->value);
    return;
  }
  fprintf(g->text, " or %s", named->text);
  tug_entry_note(entry,
                 "these are the named group's atoms, as Colvars' manual says; inside LAMMPS, "
                 "Colvars 2025-04-30 takes the atom after each");
}

static int compare_ranges(const void *left, const void *right) {
  const range *a = left, *b = right;
  return (a->first > b->first) - (a->first < b->first);
}

static void write_ranges(group *g) {
  if (!g->count)
    return;
  qsort(g->ranges, g->count, sizeof(range), compare_ranges);
  fputs(" or serial", g->text);
  for (size_t i = 0; i < g->count;) {
    range run = g->ranges[i];
    for (; i < g->count && g->ranges[i].first <= run.last + 1; i++)
      run.last = g->ranges[i].last > run.last ? g->ranges[i].last : run.last;
    fprintf(g->text, " %ld", run.first);
    if (run.last > run.first)
      fprintf(g->text, run.last > run.first + 1 ? " to %ld" : " %ld", run.last);
  }
}

static void add_atoms(group *g, tug_entry *block) {
  tug_entry *e;
  range numbers;
  for (e = block->first; (e = tug_entry_next(e, "atomNumbers")); e = e->next)
    add_numbers(g, e, e->value, 0);
  for (e = block->first; (e = tug_entry_next(e, "atomNumbersRange")); e = e->next)
    if (read_range(e, e->value, &numbers))
      add_range(g, e, numbers.first, numbers.last);
  e = tug_entry_take(block, "indexGroup");
  if (e)
    add_index_group(g, e);
  e = tug_entry_take(block, "atomsFile");
  if (e)
    add_flagged(g, block, e);
  write_ranges(g);
  add_residue_ranges(g, block);
  e = tug_entry_take(block, "atomsOfGroup");
  if (e)
    add_named_group(g, e);
}

static bool has_refusal(const tug_entry *block) {
  const tug_entry *e = block->first;
  while (e && e->fate != TUG_ENTRY_REFUSED && e->fate != TUG_ENTRY_UNREAD)
    e = e->next;
  return e;
}

const char *tug_colvars_open_group(tug_colvars *colvars, tug_entry *block) {
  char *text = NULL;
  size_t size = 0;
  group g = {colvars, .text = open_memstream(&text, &size)};
  if (g.text && colvars->sources->status == TUG_OK)
    add_atoms(&g, block);
  free(g.ranges);
  if (g.text && fclose(g.text) != 0)
    tug_entry_refuse(block, "out of memory");
  colvars->selection_bytes += size;
  if (colvars->selection_bytes > TUG_IMPORT_CONFIG_BYTES)
    tug_sources_fail(colvars->sources, TUG_ERROR_INPUT, "its lists of atoms take more than 4 MiB");
  const char *selection = tug_sources_keep(colvars->sources, text) && size ? text + 4 : "none";

  tug_entry *name = tug_entry_take(block, "name");
  for (const tug_named *other = colvars->named_groups; name && other; other = other->next)
    if (strcmp(other->name, name->value) == 0)
      tug_entry_refuse(name, "another group has this name");
  if (name)
    tug_named_add(colvars->sources, &colvars->named_groups, name->value, selection);
  tug_entry_refuse(tug_entry_take(block, "dummyAtom"),
                   "a fixed point can only be one end of a distance, or the ref of a distanceZ");
  tug_entry_insist(block, "enableForces", true, "every group of a variable takes its force");
  tug_entry_pass_over(block, "printAtomIDs", TUG_ONLY_OUTPUT);
  if (!size && !has_refusal(block))
    tug_entry_refuse(block, "it has no atoms");
  return selection;
}

const char *tug_colvars_group(tug_colvars *colvars, tug_entry *block) {
  return tug_colvars_open(colvars->sources, block) ? tug_colvars_open_group(colvars, block)
                                                   : "none";
}

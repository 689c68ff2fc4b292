/* The SMD keywords of a NAMD config, and the Colvars configs that it names. */
#include "hook/import/namd/namd.h"

#include "hook/base/text.h"

#include <strings.h>

#define SMD_KEYS "SMDFile SMDk SMDk2 SMDVel SMDDir SMDOutputFreq"

/* NAMD's other ways to hold, push or bias atoms. */
#define OTHER_FORCES                                                                               \
  "constraints fixedAtoms movingConstraints rotConstraints extraBonds groupRestraints "            \
  "symmetryRestraints TMD tclForces tclBC constantForce consTorqueOn movDragOn rotDragOn stirOn "  \
  "eFieldOn gridForce mgridForce sphericalBC cylindricalBC extForces freeEnergy IMDon accelMD "    \
  "alch les"

static void read_smd(tug_colvars *colvars, tug_entry *root, tug_entry *smd) {
  static const char *const required[] = {"SMDFile", "SMDk", "SMDVel", "SMDDir"};
  tug_entry *given[4];
  for (int i = 0; i < 4; i++) {
    given[i] = tug_entry_take(root, required[i]);
    if (!given[i])
      tug_entry_refuse(smd, "it needs '%s'", required[i]);
  }
  tug_entry *across = tug_entry_take(root, "SMDk2");
  const char *path = tug_sources_path(colvars->sources, given[0]);
  double k = tug_entry_number(given[1], 0), k2 = tug_entry_number(across, 0), direction[3] = {0};
  if (k < 0 || k2 < 0)
    tug_entry_refuse(k < 0 ? given[1] : across, "it may not be negative");
  tug_entry_vector(given[3], true, direction);
  tug_section client = tug_output_client(colvars->output, smd, "smd");
  tug_section_text(client, "file", path ? path : "");
  tug_section_number(client, "k", k);
  tug_section_number(client, "k2", k2);
  tug_section_number(client, "velocity", tug_entry_number(given[2], 0));
  tug_section_numbers(client, "direction", direction, 3);
  tug_section_number(client, "output_every",
                     (double)tug_entry_count(tug_entry_take(root, "SMDOutputFreq"), 1, 1));
  tug_named_add(colvars->sources, &colvars->bias_names, "smd", NULL);
  tug_section_text(client, "table", "mdtug.smd.dat");
  tug_entry *first = tug_entry_next(root->first, "firsttimestep");
  if (first && strcmp(first->value, "0") != 0)
    tug_entry_note(first, "the target follows the engine's own step, so start that from here too");
}

/* Moves an entry's value past its first word, if that is `word`. */
static bool skip_word(tug_entry *entry, const char *word) {
  size_t length = strlen(word);
  bool found = strncmp(entry->value, word, length) == 0 && entry->value[length] == ' ';
  entry->value += found ? length + 1 : 0;
  return found;
}

/* `colvarsConfig FILE`, `cv configfile FILE` or `cv config TEXT`. */
static void read_colvars_config(tug_colvars *colvars, tug_entry *entry) {
  bool command = tug_entry_is(entry, "cv");
  if (command && skip_word(entry, "config")) {
    tug_colvars_read(colvars, entry, entry->file, entry->line, entry->value);
  } else if (command && !skip_word(entry, "configfile")) {
    tug_entry_refuse(entry, "of Colvars' commands, only config and configfile can be imported");
  } else if (entry->fate != TUG_ENTRY_REFUSED) {
    char *text = tug_sources_text(colvars->sources, entry, TUG_IMPORT_CONFIG_BYTES);
    if (text)
      tug_colvars_read(colvars, entry, entry->value, 1, text);
  }
}

/* The value of a keyword that stays the engine's: `absent` if there is none, and 0 if only Tcl
 * could tell it or it changes on the way. */
static double peek(const tug_entry *root, const char *keys, double absent) {
  double found = -1;
  for (const tug_entry *e = root->first; e; e = e->next) {
    double value;
    if (!tug_entry_is(e, keys))
      continue;
    if (tug_parse_number(e->value, &value, NULL) != TUG_OK || value <= 0 ||
        (found > 0 && value != found))
      return 0;
    found = value;
  }
  return found > 0 ? found : absent;
}

static void read_colvars(tug_colvars *colvars, tug_entry *root) {
  if (colvars->options.temperature == 0)
    colvars->options.temperature = peek(root, "langevinTemp stochRescaleTemp", 0);
  if (colvars->options.timestep_fs == 0)
    colvars->options.timestep_fs = peek(root, "timestep", 1);
  const tug_entry *run = NULL;
  for (tug_entry *e = root->first; e; e = e->next) {
    if (tug_entry_is(e, "run") && strcmp(e->value, "0") != 0)
      run = e;
    if (run && tug_entry_is(e, "cv"))
      tug_entry_refuse(e,
                       "it acts only after the run on line %d; import it by itself, and give "
                       "it to 'mdtug add' then",
                       run->line);
  }
  for (tug_entry *e = root->first; (e = tug_entry_next(e, "colvarsConfig cv")); e = e->next)
    read_colvars_config(colvars, e);
  tug_entry_refuse(tug_entry_take(root, "colvarsInput"),
                   "mdtug cannot go on from a state of Colvars'");
}

/* The keywords that set up NAMD itself are many, so each note names several. What looks like a
 * keyword of SMD or Colvars stays unread, and so is refused. */
static void leave_to_engine(tug_entry *root) {
  tug_entry *first = NULL;
  for (tug_entry *e = root->first; e; e = e->next) {
    if (e->fate != TUG_ENTRY_UNREAD || strncasecmp(e->key, "SMD", 3) == 0 ||
        strncasecmp(e->key, "colvar", 6) == 0)
      continue;
    e->fate = TUG_ENTRY_TAKEN;
    if (tug_entry_is(e, "set if"))
      continue;
    size_t used = first ? strlen(first->remark) : 0;
    if (first && used + strlen(e->key) + 2 <= sizeof first->remark)
      snprintf(first->remark + used, sizeof first->remark - used, " %s", e->key);
    else
      tug_entry_note(first = e, "left to your engine: %s", e->key);
  }
}

void tug_namd_read(tug_colvars *colvars, tug_entry *root, const char *file, char *text) {
  tug_tcl_parse(colvars->sources, root, file, text,
                "SMD " SMD_KEYS " colvars colvarsConfig colvarsInput cv cwd " OTHER_FORCES);
  tug_entry *smd = tug_entry_take(root, "SMD");
  tug_entry *structure = tug_entry_next(root->first, "structure");
  tug_entry probe = structure ? *structure : (tug_entry){0};
  const char *path = structure && *probe.value ? tug_sources_path(colvars->sources, &probe) : NULL;
  if (path)
    tug_section_text(tug_output_root(colvars->output, structure), "structure", path);
  else
    tug_entry_note(structure, "left out: the file is not there");
  if (tug_entry_switch(smd, false))
    read_smd(colvars, root, smd);
  tug_entry_pass_over(root, SMD_KEYS, "SMD is not on");
  if (tug_entry_switch(tug_entry_take(root, "colvars"), false))
    read_colvars(colvars, root);
  tug_entry_pass_over(root, "colvarsConfig colvarsInput cv", "colvars is not on");
  tug_entry_insist(root, OTHER_FORCES, false,
                   "it changes the forces, and is not imported; set it up in your engine or in "
                   "mdtug, and take out this line");
  tug_entry_refuse(tug_entry_take(root, "cwd"), "paths start at the config's own folder");
  leave_to_engine(root);
}

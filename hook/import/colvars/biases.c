/* What all of Colvars' biases have: a name, their colvars, and their output. */
#include "hook/import/colvars/colvars.h"
#include "hook/sidecar/config/config.h"

tug_section tug_colvars_client(const tug_colvars_bias *bias, const char *type) {
  const char *names[TUG_MAX_LISTED];
  for (int v = 0; v < bias->count; v++)
    names[v] = bias->on[v]->name;
  tug_section client = tug_output_client(bias->colvars->output, bias->block, type);
  tug_section_texts(client, "variables", names, bias->count);
  return client;
}

/* The prefix keeps the files apart from those that the user and Colvars have in the folder. */
void tug_colvars_files(const tug_colvars_bias *bias, tug_section client, bool state) {
  tug_colvars *colvars = bias->colvars;
  if (colvars->output->client_count > TUG_MAX_CLIENTS)
    return; /* the config is refused, and claiming names takes ever longer */
  const char *name = tug_named_claim(colvars->sources, &colvars->bias_names, bias->name);
  char path[TUG_MAX_NAME_BYTES + 16];
  if (colvars->output_every) {
    snprintf(path, sizeof path, "mdtug.%s.dat", name);
    tug_section_number(client, "output_every", (double)colvars->output_every);
    tug_section_text(client, "table", path);
  }
  snprintf(path, sizeof path, "mdtug.%s.state", name);
  if (state)
    tug_section_text(client, "state", path);
}

tug_section tug_colvars_adaptive_client(const tug_colvars_bias *bias, const char *type) {
  if (bias->count > 3)
    tug_entry_refuse(bias->block, "mdtug's %s takes up to 3 variables", type);
  return tug_colvars_client(bias, type);
}

void tug_colvars_walkers(tug_section client, const char *shared, const char *every) {
  tug_entry *entry = tug_entry_take(client.origin, shared);
  if (!tug_entry_switch(entry, false)) {
    tug_entry_pass_over(client.origin, every, "the bias is not shared");
    return;
  }
  char folder[32];
  snprintf(folder, sizeof folder, "mdtug.walkers%d", client.output->client_count);
  tug_section_text(client, "walkers", folder);
  tug_section_number(client, "share_every",
                     (double)tug_entry_count(tug_entry_require(client.origin, every), 1, 1));
  tug_entry_note(entry,
                 "the walkers share the folder %s, so run them as replicas of this one "
                 "config",
                 folder);
}

/* Colvars may apply a bias to the extended coordinate, which in mdtug belongs to abf alone. */
void tug_colvars_check_extended(const tug_colvars_bias *bias, bool bypassed) {
  if (tug_entry_switch(tug_entry_take(bias->block, "bypassExtendedLagrangian"), bypassed))
    return;
  for (int v = 0; v < bias->count; v++)
    if (bias->on[v]->extended)
      tug_entry_refuse(bias->block, "only abf can act on the extended coordinate of '%.60s'",
                       bias->on[v]->given_name);
}

bool tug_colvars_values(const tug_colvars_bias *bias, tug_entry *entry, double *values) {
  if (!tug_entry_numbers(entry, bias->count, values))
    return false;
  for (int v = 0; v < bias->count; v++)
    values[v] *= bias->on[v]->measure.scale;
  return true;
}

/* An unknown colvar gets a stand-in, so that the bias's other keywords are still judged. */
static void find_colvars(tug_colvars_bias *bias, tug_entry *list) {
  tug_colvars *colvars = bias->colvars;
  tug_colvar *unknown = &colvars->unknown;
  *unknown = (tug_colvar){bias->block, "", "", .measure.scale = 1, .width = 1};
  for (char *rest = list ? list->value : NULL, *word;
       rest && (word = strtok_r(rest, TUG_BLANKS, &rest));) {
    tug_colvar *found = unknown;
    for (int i = 0; i < colvars->count; i++)
      if (strcmp(colvars->items[i].given_name, word) == 0)
        found = &colvars->items[i];
    if (found == unknown)
      tug_entry_refuse(list, "there is no colvar '%.60s'; letter case counts", word);
    for (int v = 0; v < bias->count; v++)
      if (bias->on[v] == found)
        tug_entry_refuse(list, "it names '%.60s' twice", word);
    if (bias->count == TUG_MAX_LISTED)
      tug_entry_refuse(list, "a bias may take %d variables", TUG_MAX_LISTED);
    else
      bias->on[bias->count++] = found;
  }
  if (bias->count)
    return;
  tug_entry_refuse(list, "it names no colvar");
  bias->on[bias->count++] = unknown;
}

static void read_bias(tug_colvars *colvars, tug_entry *block, const char *key, int rank,
                      void (*read)(const tug_colvars_bias *)) {
  char ranked[64];
  snprintf(ranked, sizeof ranked, "%s%d", key, rank);
  tug_entry *name = tug_entry_take(block, "name"), *every = tug_entry_take(block, "timeStepFactor");
  tug_colvars_bias bias = {colvars, block, name ? name->value : ranked, .count = 0};
  find_colvars(&bias, tug_entry_require(block, "colvars"));
  if (tug_entry_number(every, 1) != 1)
    tug_entry_refuse(every, "mdtug's biases act at every step");
  tug_entry_insist(block, "scaledBiasingForce", false, "mdtug does not scale a bias's force");
  read(&bias);
  tug_entry_pass_over(block, "outputEnergy outputCenters outputAccumulatedWork",
                      "a bias's table always has its target, energy and work");
  tug_entry_pass_over(block, "outputFreq writeTIPMF writeTISamples stepZeroData", TUG_ONLY_OUTPUT);
}

void tug_colvars_biases(tug_colvars *colvars, tug_entry *root) {
  static const struct {
    const char *key;
    void (*read)(const tug_colvars_bias *);
  } kinds[] = {{"harmonic", tug_colvars_harmonic}, {"harmonicWalls", tug_colvars_walls},
               {"linear", tug_colvars_linear},     {"metadynamics", tug_colvars_metadynamics},
               {"abf", tug_colvars_abf},           {0}};
  for (int i = 0; kinds[i].key; i++) {
    int rank = 0;
    for (tug_entry *e = root->first; (e = tug_entry_next(e, kinds[i].key)); e = e->next)
      if (tug_colvars_open(colvars->sources, e))
        read_bias(colvars, e, kinds[i].key, ++rank, kinds[i].read);
  }
  tug_entry_pass_over(root, "histogram", TUG_ONLY_OUTPUT);
}

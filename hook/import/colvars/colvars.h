/* What the readers of a Colvars config share. */
#ifndef TUG_IMPORT_COLVARS_COLVARS_H
#define TUG_IMPORT_COLVARS_COLVARS_H

#include "hook/import/import.h"
#include "hook/import/output.h"
#include "hook/import/sources.h"
#include "hook/sidecar/config/definitions.h"

#define TUG_ONLY_OUTPUT "it only affects what Colvars writes"
#define TUG_PROFILE_BY_PMF "'mdtug pmf' gives the profile, from the state file"

#define TUG_CENTERING "centerToReference centerReference"
#define TUG_ROTATING "rotateToReference rotateReference"

/* mdtug's value of a variable is `scale` times Colvars'. */
typedef struct tug_measure {
  double scale;
  bool periodic;
} tug_measure;

typedef struct tug_colvar {
  tug_entry *block;
  const char *given_name, *name; /* Colvars', and mdtug's */
  tug_measure measure;
  double width; /* in mdtug's unit */
  bool recorded, extended, under_abf;
} tug_colvar;

/* A name in use, with what it stands for. */
typedef struct tug_named {
  const char *name, *text;
  struct tug_named *next;
} tug_named;

typedef struct tug_colvars {
  tug_sources *sources;
  tug_output *output;
  tug_import_options options;
  double length, energy; /* the config's units, in A and kcal/mol */
  int64_t output_every;
  tug_colvar items[TUG_MAX_DEFINITIONS];
  int count;
  tug_colvar unknown; /* stands in for a name that no colvar has */
  size_t selection_bytes;
  tug_named *variable_names, *bias_names, *named_groups;
  const char *indexes[TUG_IMPORT_FILES]; /* the text of each index file */
  int index_count;
} tug_colvars;

/* colvars.c. Configs that are read one after another add up, as in Colvars. The text starts on
 * `line` of `file`. */
void tug_colvars_read(tug_colvars *colvars, tug_entry *root, const char *file, int line,
                      char *text);
void tug_colvars_finish(tug_colvars *colvars);

/* syntax.c. `parse` makes a file's entries the children of `root`. `open` does so for those between
 * a block's braces, and is false for NULL and for what is no block. */
bool tug_colvars_parse(tug_sources *sources, tug_entry *root, const char *file, int line,
                       char *text);
bool tug_colvars_open(tug_sources *sources, tug_entry *block);

/* names.c. `claim` gives the nearest name to `wanted` that mdtug allows and that is not in use. */
void tug_named_add(tug_sources *sources, tug_named **list, const char *name, const char *text);
const char *tug_named_claim(tug_sources *sources, tug_named **list, const char *wanted);

/* groups.c. These give a selection, and after a refusal one that stands in for it. The caller may
 * take more of the block's entries. */
const char *tug_colvars_group(tug_colvars *colvars, tug_entry *block);
const char *tug_colvars_open_group(tug_colvars *colvars, tug_entry *block); /* opened already */

/* Whether a PDB's column flags each atom, by the entries `column` and `value`; the caller frees
 * it. NULL after a refusal. */
bool *tug_colvars_flagged(const tug_structure *pdb, tug_entry *column, tug_entry *value);

/* components.c, rmsd.c and coordination.c. Each reads an open block into a variable. */
typedef tug_measure tug_component_reader(tug_colvars *colvars, tug_entry *block,
                                         tug_section variable);
tug_component_reader tug_colvars_rmsd, tug_colvars_coordination;

/* Writes a colvar's variable, and those of its components if it is a sum. */
void tug_colvars_components(tug_colvars *colvars, tug_colvar *colvar);

/* What all biases have. */
typedef struct tug_colvars_bias {
  tug_colvars *colvars;
  tug_entry *block;
  const char *name;
  tug_colvar *on[TUG_MAX_LISTED];
  int count;
} tug_colvars_bias;

/* biases.c */
void tug_colvars_biases(tug_colvars *colvars, tug_entry *root);
tug_section tug_colvars_client(const tug_colvars_bias *bias, const char *type);
void tug_colvars_files(const tug_colvars_bias *bias, tug_section client, bool state);
tug_section tug_colvars_adaptive_client(const tug_colvars_bias *bias, const char *type);

/* Reads the switch that shares a bias between simulations, and the steps between exchanges. */
void tug_colvars_walkers(tug_section client, const char *shared, const char *every);

/* Refuses a bias that acts on an extended coordinate. `bypassed` is its default for not doing so.
 */
void tug_colvars_check_extended(const tug_colvars_bias *bias, bool bypassed);

/* One value of each of the bias's variables, as mdtug measures them. */
bool tug_colvars_values(const tug_colvars_bias *bias, tug_entry *entry, double *values);

/* restraints.c */
void tug_colvars_harmonic(const tug_colvars_bias *bias);
void tug_colvars_walls(const tug_colvars_bias *bias);
void tug_colvars_linear(const tug_colvars_bias *bias);
void tug_colvars_own_walls(tug_colvars *colvars, tug_colvar *colvar);

/* metadynamics.c and abf.c */
void tug_colvars_metadynamics(const tug_colvars_bias *bias);
void tug_colvars_abf(const tug_colvars_bias *bias);

#endif

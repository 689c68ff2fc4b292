/* The keywords of the selection language. */
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/residues.h"
#include "hook/molecule/select/tree.h"

#include <stdio.h>
#include <strings.h>

enum {
  NAME,
  TYPE,
  ELEMENT,
  RESNAME,
  CHAIN,
  SEGNAME,
  ALTLOC,
  INSERTION,
  INDEX,
  SERIAL,
  RESID,
  RESIDUE,
  FRAGMENT,
  MOLECULE,
  NUMBONDS,
  MASS,
  CHARGE,
  BETA,
  OCCUPANCY,
  X,
  Y,
  Z
};

#define ROLE(name, flag)                                                                           \
  { name, TUG_KEYWORD_ROLE, flag, TUG_HAS_NAMES | TUG_NEEDS_ROLES, NULL }
#define MACRO(name, text)                                                                          \
  { name, TUG_KEYWORD_MACRO, 0, 0, text }

static const tug_keyword keywords[] = {
    {"name", TUG_KEYWORD_LABEL, NAME, TUG_HAS_NAMES, NULL},
    {"type", TUG_KEYWORD_LABEL, TYPE, TUG_HAS_NAMES, NULL},
    {"element", TUG_KEYWORD_LABEL, ELEMENT, TUG_HAS_ELEMENTS, NULL},
    {"resname", TUG_KEYWORD_LABEL, RESNAME, TUG_HAS_NAMES, NULL},
    {"chain", TUG_KEYWORD_LABEL, CHAIN, TUG_HAS_NAMES, NULL},
    {"segname", TUG_KEYWORD_LABEL, SEGNAME, TUG_HAS_NAMES, NULL},
    {"segid", TUG_KEYWORD_LABEL, SEGNAME, TUG_HAS_NAMES, NULL},
    {"altloc", TUG_KEYWORD_LABEL, ALTLOC, TUG_HAS_NAMES, NULL},
    {"insertion", TUG_KEYWORD_LABEL, INSERTION, TUG_HAS_NAMES, NULL},
    {"index", TUG_KEYWORD_INTEGER, INDEX, 0, NULL},
    {"serial", TUG_KEYWORD_INTEGER, SERIAL, 0, NULL},
    {"resid", TUG_KEYWORD_INTEGER, RESID, TUG_HAS_NAMES, NULL},
    {"residue", TUG_KEYWORD_INTEGER, RESIDUE, TUG_HAS_NAMES, NULL},
    {"fragment", TUG_KEYWORD_INTEGER, FRAGMENT, TUG_HAS_BONDS | TUG_NEEDS_FRAGMENTS, NULL},
    {"molecule", TUG_KEYWORD_INTEGER, MOLECULE, TUG_HAS_BONDS, NULL},
    {"numbonds", TUG_KEYWORD_INTEGER, NUMBONDS, TUG_HAS_BONDS | TUG_NEEDS_DEGREES, NULL},
    {"mass", TUG_KEYWORD_REAL, MASS, TUG_HAS_MASSES, NULL},
    {"charge", TUG_KEYWORD_REAL, CHARGE, TUG_HAS_CHARGES, NULL},
    {"beta", TUG_KEYWORD_REAL, BETA, TUG_HAS_BETA, NULL},
    {"occupancy", TUG_KEYWORD_REAL, OCCUPANCY, TUG_HAS_BETA, NULL},
    {"x", TUG_KEYWORD_REAL, X, TUG_NEEDS_POSITIONS, NULL},
    {"y", TUG_KEYWORD_REAL, Y, TUG_NEEDS_POSITIONS, NULL},
    {"z", TUG_KEYWORD_REAL, Z, TUG_NEEDS_POSITIONS, NULL},
    ROLE("protein", TUG_ROLE_PROTEIN),
    ROLE("nucleic", TUG_ROLE_NUCLEIC),
    ROLE("water", TUG_ROLE_WATER),
    ROLE("backbone", TUG_ROLE_BACKBONE),
    ROLE("sidechain", TUG_ROLE_SIDECHAIN),
    MACRO("none", "not all"),
    MACRO("waters", "water"),
    MACRO("ion", "resname " TUG_ION_NAMES),
    MACRO("ions", "ion"),
    MACRO("hydrogen", "name \"[0-9]?H.*\""),
    MACRO("noh", "not hydrogen"),
    MACRO("carbon", "name \"C.*\" and not ion"),
    MACRO("nitrogen", "name \"N.*\""),
    MACRO("oxygen", "name \"O.*\""),
    MACRO("sulfur", "name \"S.*\" and not ion"),
    MACRO("amino", "protein"),
    MACRO("alpha", "protein and name CA"),
    MACRO("hetero", "not (protein or nucleic)"),
    MACRO("solvent", "not (protein or sugar or nucleic or lipid)"),
    MACRO("lipid", "resname DLPE DMPC DPPC GPC LPPC PALM PC PGCL POPC POPE"),
    MACRO("lipids", "lipid"),
    MACRO("sugar", "resname AGLC"),
    MACRO("glycan", "resname NAG BGLN FUC AFUC MAN AMAN BMA BMAN"),
    MACRO("heme", "resname HEM HEME"),
    MACRO("acidic", "resname ASP GLU"),
    MACRO("basic", "resname ARG HIS LYS HSP"),
    MACRO("charged", "basic or acidic"),
    MACRO("aliphatic", "resname ALA GLY ILE LEU VAL"),
    MACRO("aromatic", "resname HIS PHE TRP TYR"),
    MACRO("hydrophobic", "resname ALA LEU VAL ILE PRO PHE MET TRP"),
    MACRO("polar", "protein and not hydrophobic"),
    MACRO("purine", "resname ADE A GUA G"),
    MACRO("pyrimidine", "resname CYT C THY T URA U"),
    MACRO("bonded", "numbonds > 0"),
    MACRO("drude", "type DRUD LP"),
};

const tug_keyword *tug_keyword_find(const char *word, size_t length) {
  for (size_t i = 0; i < TUG_LENGTH(keywords); i++)
    if (strncmp(keywords[i].name, word, length) == 0 && strlen(keywords[i].name) == length)
      return &keywords[i];
  return NULL;
}

/* A misspelling is another letter case, one letter wrong, missing or extra, or two swapped. */
const char *tug_keyword_suggest(const char *word, size_t length) {
  const char *close = NULL;
  for (size_t i = 0; i < TUG_LENGTH(keywords) && length > 2; i++) {
    const char *name = keywords[i].name;
    size_t size = strlen(name), shorter = size < length ? size : length, head = 0, tail = 0;
    while (head < shorter && strncasecmp(name + head, word + head, 1) == 0)
      head++;
    while (head + tail < shorter &&
           strncasecmp(name + size - 1 - tail, word + length - 1 - tail, 1) == 0)
      tail++;
    size_t changed = size + length - shorter - head - tail;
    if (changed == 0)
      return name;
    if (!close && (changed == 1 || (changed == 2 && size == length &&
                                    name[head] == word[head + 1] && name[head + 1] == word[head])))
      close = name;
  }
  return close;
}

double tug_keyword_number(const tug_keyword *keyword, const tug_atom_view *view, int32_t id) {
  const tug_atom *atom = &view->structure->atoms[id];
  switch (keyword->property) {
  case INDEX:
    return id;
  case SERIAL:
    return id + 1;
  case RESID:
    return atom->resid;
  case RESIDUE:
    return view->structure->residue[id];
  case FRAGMENT:
    return view->fragments[id];
  case MOLECULE:
    return view->structure->fragment[id];
  case NUMBONDS:
    return view->degrees[id];
  case MASS:
    return atom->mass;
  case CHARGE:
    return atom->charge;
  case BETA:
    return atom->beta;
  case OCCUPANCY:
    return atom->occupancy;
  default:
    return view->positions[3 * (size_t)id + (size_t)(keyword->property - X)];
  }
}

const char *tug_keyword_text(const tug_keyword *keyword, const tug_atom_view *view, int32_t id,
                             char buffer[TUG_LABEL_SIZE]) {
  const tug_atom *atom = &view->structure->atoms[id];
  /* VMD calls a blank chain or element X, and a structure without types has its names for them. */
  switch (keyword->property) {
  case NAME:
    return atom->name;
  case TYPE:
    return atom->type[0] ? atom->type : atom->name;
  case ELEMENT:
    return atom->element[0] ? atom->element : "X";
  case RESNAME:
    return atom->resname;
  case CHAIN:
    return atom->chain[0] ? atom->chain : "X";
  case SEGNAME:
    return atom->segname;
  case ALTLOC:
  case INSERTION:
    buffer[0] = *(keyword->property == ALTLOC ? &atom->altloc : &atom->insertion);
    buffer[1] = 0;
    return buffer;
  default:
    snprintf(buffer, TUG_LABEL_SIZE, keyword->kind == TUG_KEYWORD_INTEGER ? "%.0f" : "%f",
             tug_keyword_number(keyword, view, id));
    return buffer;
  }
}

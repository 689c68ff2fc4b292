#include "hook/molecule/model/elements.h"

#include "hook/base/log.h"
#include "hook/molecule/model/array.h"
#include "hook/molecule/model/residues.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* Searches go through the table in order, so the commonest elements come first. */
static const tug_element elements[] = {
    {"H", 1.008, 0.31},    {"O", 15.999, 0.66},   {"C", 12.011, 0.76},   {"N", 14.007, 0.71},
    {"S", 32.06, 1.05},    {"P", 30.974, 1.07},   {"Na", 22.990, 1.66},  {"Cl", 35.45, 1.02},
    {"K", 39.098, 2.03},   {"Mg", 24.305, 1.41},  {"Ca", 40.078, 1.76},  {"Zn", 65.38, 1.22},
    {"Fe", 55.845, 1.32},  {"F", 18.998, 0.57},   {"Br", 79.904, 1.20},  {"I", 126.904, 1.39},
    {"D", 2.014, 0.31},    {"He", 4.0026, 0.28},  {"Li", 6.94, 1.28},    {"Be", 9.0122, 0.96},
    {"B", 10.81, 0.84},    {"Ne", 20.180, 0.58},  {"Al", 26.982, 1.21},  {"Si", 28.085, 1.11},
    {"Ar", 39.948, 1.06},  {"Sc", 44.956, 1.70},  {"Ti", 47.867, 1.60},  {"V", 50.942, 1.53},
    {"Cr", 51.996, 1.39},  {"Mn", 54.938, 1.39},  {"Co", 58.933, 1.26},  {"Ni", 58.693, 1.24},
    {"Cu", 63.546, 1.32},  {"Ga", 69.723, 1.22},  {"Ge", 72.630, 1.20},  {"As", 74.922, 1.19},
    {"Se", 78.971, 1.20},  {"Kr", 83.798, 1.16},  {"Rb", 85.468, 2.20},  {"Sr", 87.62, 1.95},
    {"Y", 88.906, 1.90},   {"Zr", 91.224, 1.75},  {"Nb", 92.906, 1.64},  {"Mo", 95.95, 1.54},
    {"Tc", 98, 1.47},      {"Ru", 101.07, 1.46},  {"Rh", 102.906, 1.42}, {"Pd", 106.42, 1.39},
    {"Ag", 107.868, 1.45}, {"Cd", 112.414, 1.44}, {"In", 114.818, 1.42}, {"Sn", 118.710, 1.39},
    {"Sb", 121.760, 1.39}, {"Te", 127.60, 1.38},  {"Xe", 131.293, 1.40}, {"Cs", 132.905, 2.44},
    {"Ba", 137.327, 2.15}, {"La", 138.905, 2.07}, {"Ce", 140.116, 2.04}, {"Pr", 140.908, 2.03},
    {"Nd", 144.242, 2.01}, {"Pm", 145, 1.99},     {"Sm", 150.36, 1.98},  {"Eu", 151.964, 1.98},
    {"Gd", 157.25, 1.96},  {"Tb", 158.925, 1.94}, {"Dy", 162.500, 1.92}, {"Ho", 164.930, 1.92},
    {"Er", 167.259, 1.89}, {"Tm", 168.934, 1.90}, {"Yb", 173.045, 1.87}, {"Lu", 174.967, 1.87},
    {"Hf", 178.49, 1.75},  {"Ta", 180.948, 1.70}, {"W", 183.84, 1.62},   {"Re", 186.207, 1.51},
    {"Os", 190.23, 1.44},  {"Ir", 192.217, 1.41}, {"Pt", 195.084, 1.36}, {"Au", 196.967, 1.36},
    {"Hg", 200.592, 1.32}, {"Tl", 204.38, 1.45},  {"Pb", 207.2, 1.46},   {"Bi", 208.980, 1.48},
    {"Th", 232.038, 2.06}, {"U", 238.029, 1.96},
};

const tug_element *tug_element_find(const char *symbol, size_t length) {
  if (length < 1 || length > 2)
    return NULL;
  int first = toupper((unsigned char)symbol[0]);
  int second = length == 2 ? tolower((unsigned char)symbol[1]) : 0;
  for (size_t i = 0; i < TUG_LENGTH(elements); i++)
    if (elements[i].symbol[0] == first && elements[i].symbol[1] == second)
      return &elements[i];
  return NULL;
}

const tug_element *tug_element_numbered(int number) {
  static const char symbols[] =
      "H HeLiBeB C N O F NeNaMgAlSiP S ClArK CaScTiV CrMnFeCoNiCuZnGaGeAsSeBrKrRbSrY ZrNbMoTcRuRhPd"
      "AgCdInSnSbTeI XeCsBaLaCePrNdPmSmEuGdTbDyHoErTmYbLuHfTaW "
      "ReOsIrPtAuHgTlPbBiPoAtRnFrRaAcThPaU ";
  if (number < 1 || (size_t)number > sizeof symbols / 2)
    return NULL;
  const char *symbol = symbols + 2 * (size_t)(number - 1);
  return tug_element_find(symbol, symbol[1] == ' ' ? 1 : 2);
}

void tug_element_set(tug_atom *atom, const tug_element *element) {
  if (element)
    memcpy(atom->element, element->symbol, sizeof element->symbol);
}

static size_t letters_in(const char *name) {
  size_t count = 0;
  while (isalpha((unsigned char)name[count]))
    count++;
  return count;
}

/* For its virtual hydrogens, GROMACS puts two dummy masses before a group's heavy atom, and names
 * them after it: MN1, MN2 and then N. */
static bool is_dummy_mass(const tug_structure *structure, int32_t id) {
  const char *name = structure->atoms[id].name;
  size_t length = strlen(name);
  if (name[0] != 'M' || length < 3 || !strchr("CN", name[1]) || !strchr("12", name[length - 1]))
    return false;
  int32_t host = id + (name[length - 1] == '1' ? 2 : 1);
  return host < structure->atom_count && structure->residue[host] == structure->residue[id] &&
         strncmp(structure->atoms[host].name, name + 1, length - 2) == 0;
}

bool tug_is_site(const tug_structure *structure, int32_t id) {
  const tug_atom *atom = &structure->atoms[id];
  if (structure->has & TUG_HAS_MASSES)
    return atom->mass < 0.5;
  if (atom->element[0])
    return false;
  const char *name = atom->name;
  if (!strncmp(name, "LP", 2) || !strncmp(name, "EP", 2) || !strncmp(name, "MW", 2) ||
      !strncmp(name, "MCH", 3) || !strncmp(name, "MNH", 3) || is_dummy_mass(structure, id))
    return true;
  return tug_is_water(atom->resname) && (name[0] == 'M' || name[0] == 'D' || !strcmp(name, "OM"));
}

/* An atom that is a residue of its own: CA is then calcium. */
static const tug_element *lone_element(const char *name) {
  static const char *const charmm[][2] = {{"SOD", "Na"}, {"POT", "K"},  {"CLA", "Cl"},
                                          {"CAL", "Ca"}, {"CES", "Cs"}, {"LIT", "Li"},
                                          {"RUB", "Rb"}, {"BAR", "Ba"}};
  for (size_t i = 0; i < TUG_LENGTH(charmm); i++)
    if (strcasecmp(name, charmm[i][0]) == 0)
      name = charmm[i][1];
  return tug_element_find(name, letters_in(name));
}

static const tug_element *element_by_name(const tug_structure *structure, int32_t id) {
  const tug_atom *atom = &structure->atoms[id];
  const char *name = atom->name + strspn(atom->name, "0123456789");
  const tug_element *element = NULL;
  if (strcmp(name, "W") == 0 && strcmp(atom->resname, "W") == 0)
    return NULL; /* Martini's water bead, which is far commoner than tungsten */
  /* A file of alpha carbons alone also has residues of one atom named CA, and those are not
   * calcium. */
  if (tug_stands_alone(structure, id) &&
      (strcmp(name, "CA") != 0 || !strncasecmp(atom->resname, "CA", 2)))
    element = lone_element(name);
  /* Within a molecule, the first letter of a name such as CA, CD, NE, HG or NA is its element. Only
   * these names mean an element of two letters. */
  static const char two_letters[] = "CL BR FE ZN MG MN SE SI CU NI AL AU AG LI MO ";
  if (!element && letters_in(name) >= 2 && strncmp(atom->resname, "CLA", 3) != 0)
    for (const char *known = two_letters; *known && !element; known += 3)
      if (strncasecmp(name, known, 2) == 0 && (letters_in(name) == 2 || known < two_letters + 9))
        element = tug_element_find(name, 2);
  if (!element && letters_in(name) == 2 &&
      (islower((unsigned char)name[1]) || !strcmp(name, "MG")) && !strchr("HCNO", name[0]))
    element = tug_element_find(name, 2);
  if (!element && *name && strchr("HOCNSPFIBD", toupper((unsigned char)*name)))
    element = tug_element_find(name, 1);
  return element ? element : tug_element_find(name, letters_in(name));
}

/* Repartitioned masses, united atoms and Drude hosts are off by whole hydrogens or by 0.4, so a
 * mass overrules a name only if it is right on another element and far from the name's. */
static const tug_element *element_by_mass(double mass, const tug_element *named) {
  if (named && fabs(named->mass - mass) < 0.02)
    return named;
  const tug_element *nearest = elements;
  for (size_t i = 1; i < TUG_LENGTH(elements); i++)
    if (fabs(elements[i].mass - mass) < fabs(nearest->mass - mass))
      nearest = &elements[i];
  if (fabs(nearest->mass - mass) > 0.02)
    return named;
  return named && fabs(named->mass - mass) < 4.1 ? named : nearest;
}

const tug_element *tug_element_of(const tug_structure *structure, int32_t id) {
  const tug_atom *atom = &structure->atoms[id];
  const tug_element *element = tug_element_find(atom->element, strlen(atom->element));
  if (element || tug_is_site(structure, id))
    return element;
  element = element_by_name(structure, id);
  return structure->has & TUG_HAS_MASSES ? element_by_mass(atom->mass, element) : element;
}

tug_status tug_structure_need_elements(tug_structure *structure, tug_error *error) {
  if ((structure->has | structure->derived) & TUG_HAS_ELEMENTS)
    return TUG_OK;
  if (!structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  int32_t given = 0, derived = 0;
  for (int32_t i = 0; i < structure->atom_count; i++) {
    tug_atom *atom = &structure->atoms[i];
    given += atom->element[0] != 0;
    const tug_element *element = atom->element[0] ? NULL : tug_element_of(structure, i);
    tug_element_set(atom, element);
    derived += element != NULL;
  }
  if (!given && !(structure->has & (TUG_HAS_NAMES | TUG_HAS_MASSES)))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the structure has no elements, and no names or masses to derive them from");
  if (derived)
    tug_note("the structure gives no element for %d atoms: derived from their %s", derived,
             structure->has & TUG_HAS_MASSES ? "names and masses" : "names");
  structure->derived |= TUG_HAS_ELEMENTS;
  return TUG_OK;
}

tug_status tug_structure_need_masses(tug_structure *structure, tug_error *error) {
  if ((structure->has | structure->derived) & TUG_HAS_MASSES)
    return TUG_OK;
  if (!(structure->has & (TUG_HAS_NAMES | TUG_HAS_ELEMENTS)))
    return TUG_FAIL(error, TUG_ERROR_INPUT,
                    "the structure has no masses, and no names to derive them from");
  if (!structure->residue)
    TUG_TRY(tug_structure_index(structure, error));
  int32_t unknown = 0, example = 0;
  for (int32_t i = structure->atom_count - 1; i >= 0; i--) {
    const tug_element *element = tug_element_of(structure, i);
    bool named = element || tug_is_site(structure, i);
    structure->atoms[i].mass = element ? element->mass : named ? 0 : 12.011;
    unknown += !named;
    example = named ? example : i;
  }
  tug_note("the structure has no masses: derived from elements and names");
  if (unknown)
    tug_note("%d atoms, such as '%s' at index %d, name no element: they get carbon's mass", unknown,
             structure->atoms[example].name, example);
  structure->derived |= TUG_HAS_MASSES;
  return TUG_OK;
}

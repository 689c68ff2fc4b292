/* Colvars' coordNum, selfCoordNum and hBond: sums of s = (1 - x^n) / (1 - x^m), with x = r / r0. */
#include "hook/import/colvars/colvars.h"

#include <inttypes.h>
#include <math.h>

static double read_exponent(tug_entry *entry, int fallback) {
  int64_t exponent = tug_entry_count(entry, 2, fallback);
  if (exponent % 2)
    tug_entry_refuse(entry, "Colvars takes only even exponents");
  return (double)exponent;
}

/* The x at which s has fallen to `level`, by bisection. With n < m, s falls steadily from 1 to 0.
 */
static double reach(double level, double n, double m) {
  double below = -40, above = 40; /* logarithms of x */
  for (int i = 0; i < 100; i++) {
    double t = (below + above) / 2;
    double s = t == 0  ? n / m
               : t < 0 ? expm1(n * t) / expm1(m * t)
                       : exp((n - m) * t) * expm1(-n * t) / expm1(-m * t);
    *(s > level ? &below : &above) = t;
  }
  return exp(above);
}

static void write_atom(tug_entry *block, const char *given, tug_section variable, const char *key) {
  char selection[32];
  tug_entry *entry = tug_entry_require(block, given);
  snprintf(selection, sizeof selection, "serial %" PRId64, tug_entry_count(entry, 1, 1));
  tug_section_text(variable, key, selection);
}

tug_measure tug_colvars_coordination(tug_colvars *colvars, tug_entry *block, tug_section variable) {
  bool bond = tug_entry_is(block, "hBond");
  if (bond) {
    write_atom(block, "acceptor", variable, "select");
    write_atom(block, "donor", variable, "with");
  } else {
    tug_section_text(variable, "select",
                     tug_colvars_group(colvars, tug_entry_require(block, "group1")));
  }
  if (tug_entry_is(block, "coordNum")) {
    tug_section_text(variable, "with",
                     tug_colvars_group(colvars, tug_entry_require(block, "group2")));
    tug_entry_insist(block, "group2CenterOnly", false, "mdtug pairs atoms, and not centres");
  }
  tug_entry_insist(block, "forceNoPBC", false, "mdtug always pairs the nearest images");
  double r0 = colvars->length * tug_entry_positive(tug_entry_take(block, "cutoff"),
                                                   (bond ? 3.3 : 4) / colvars->length);
  double n = read_exponent(tug_entry_take(block, "expNumer"), 6);
  double m = read_exponent(tug_entry_take(block, "expDenom"), bond ? 8 : 12);
  if (n >= m)
    tug_entry_refuse(block, "expDenom must be above expNumer");
  tug_section_number(variable, "r0", r0);
  tug_section_number(variable, "n", n);
  tug_section_number(variable, "m", m);

  /* Colvars sums (s - tolerance) / (1 - tolerance) where that is positive. */
  tug_entry *entry = bond ? NULL : tug_entry_take(block, "tolerance");
  double tolerance = tug_entry_number(entry, 0);
  if (tolerance < 0 || tolerance >= 1)
    tug_entry_refuse(entry, "it must be at least 0, and below 1");
  if (tolerance > 0)
    tug_section_number(variable, "cutoff", r0 * reach(tolerance, n, m));
  tug_entry_pass_over(block, "pairListFrequency", "mdtug finds the pairs at every step");
  return (tug_measure){.scale = 1};
}

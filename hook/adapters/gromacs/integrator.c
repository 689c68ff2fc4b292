#include "integrator.h"

#include <math.h>
#include <stdio.h>

tug_integrator tug_integrator_infer(const double *masses, const double *charges, int count,
                                    bool has_temperature) {
  double heaviest = 0;
  bool equal = true, partial_charges = false;
  for (int id = 0; id < count; id++) {
    heaviest = fmax(heaviest, masses[id]);
    equal &= masses[id] == masses[0];
    partial_charges |= charges && fabs(charges[id] - round(charges[id])) > 1e-3;
  }
  if (equal && heaviest == 1 && !has_temperature) {
    fputs(
        "mdtug: every mass is 1, so this is taken for a minimisation: it makes no step, and masses "
        "come from the config's structure. If it is not, add INTEGRATOR=md to the MDTUG line\n",
        stderr);
    return TUG_INTEGRATOR_MINIMISER;
  }
  if (!has_temperature) /* which Brownian dynamics always has */
    return TUG_INTEGRATOR_DYNAMICS;
  /* Beads and noble gases may all weigh the same, but atoms with partial charges do not. */
  if (heaviest < 1 || (equal && partial_charges)) {
    fputs("mdtug: the masses look like friction coefficients, so this is taken for Brownian "
          "dynamics: "
          "masses come from the config's structure. If it is not, add INTEGRATOR=md to the MDTUG "
          "line\n",
          stderr);
    return TUG_INTEGRATOR_BROWNIAN;
  }
  if (equal)
    fprintf(
        stderr,
        "mdtug: warning: every mass is %g, and is used. Under Brownian dynamics it is a friction "
        "coefficient instead: add INTEGRATOR=bd, or else INTEGRATOR=md, to the MDTUG line\n",
        heaviest);
  return TUG_INTEGRATOR_DYNAMICS;
}

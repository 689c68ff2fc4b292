// What the adapter must know of the computations that make up a CustomIntegrator's step.
#ifndef TUG_OPENMM_PROGRAM_HPP
#define TUG_OPENMM_PROGRAM_HPP

#include <openmm/CustomIntegrator.h>

namespace tug {

struct Program {
  int groups = 0;                 // the mask of the force groups whose force or energy it reads
  bool reads_energy = false;      // as a Metropolis test or a count of work does
  bool reads_before_move = false; // reads a force or an energy before it first assigns to x
  bool reads_after_move = false;
  bool updates_after_move = false; // gives barostats their turn after that assignment
  bool starts_with_total = false;  // always reads first the force of all its groups, and no energy
};

Program analyse(const OpenMM::CustomIntegrator &integrator);

} // namespace tug

#endif

// Says which force evaluation is a step, and to which step each of the others belongs.
//
// Step n is the state from which the integrator goes on when OpenMM's step count is n. A built-in
// integrator evaluates the forces there, once. A CustomIntegrator may instead use the forces that
// it found at the end of the step before. Those are for step n, although the count was still n - 1.
#ifndef TUG_OPENMM_CLOCK_HPP
#define TUG_OPENMM_CLOCK_HPP

#include "program.hpp"

#include <utility>

namespace tug {

class Clock {
public:
  struct Label {
    bool trial;
    int ahead; // what to add to OpenMM's step count
  };

  // The integrator is about to ask for the forces alone, at the start of a step. Barostats may come
  // first, but they ask for the energy.
  void expect_step() {
    expected = true;
  }

  void begin_custom_step(const Program &running, const bool &valid) {
    program = &running;
    forces_valid = &valid;
    start_evaluated = valid || !running.reads_before_move;
    moved = barostat_ran = false;
  }
  void end_custom_step() {
    program = nullptr;
    expected = false;
  }
  bool in_custom_step() const {
    return program != nullptr;
  }

  // After a barostat has rejected its move, some platforms evaluate the start of the step again and
  // some do not. The labels depend on that, so while they matter, all are made to.
  void after_update(bool &forces_invalid, bool steered) {
    if (!program || program->reads_energy)
      return;
    forces_invalid |= std::exchange(barostat_ran, false) && steered;
    if (forces_invalid && !moved && !program->updates_after_move)
      start_evaluated = !program->reads_before_move;
  }

  // Call it once for every evaluation, whichever force groups that has.
  Label classify(bool forces, bool energy) {
    // The integrator's forces are invalid at the first evaluation of each configuration, so the
    // second configuration is one to which it has moved the atoms. A program that compares energies
    // must meet the same bias all through its step.
    if (program && !program->reads_energy && !energy && !*forces_valid)
      moved |= std::exchange(start_evaluated, true);
    barostat_ran |= energy; // a program that reads no energy has no other cause for one
    if (forces && !energy && std::exchange(expected, false))
      return {false, 0};
    return {true, program && moved};
  }

private:
  const Program *program = nullptr;
  const bool *forces_valid = nullptr;
  bool expected = false, start_evaluated = false, moved = false, barostat_ran = false;
};

} // namespace tug

#endif

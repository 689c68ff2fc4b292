// OpenMM tells a Force neither when a script replaces or saves the state, nor when a step of a
// CustomIntegrator begins and ends. An Observer is told of both.
#ifndef TUG_OPENMM_OBSERVER_HPP
#define TUG_OPENMM_OBSERVER_HPP

#include "force.hpp"
#include "program.hpp"

#include <openmm/internal/ContextImpl.h>

#include <functional>

namespace tug {

// A function that is handed an Action must call it once: it does what OpenMM was about to do.
using Action = std::function<void()>;

class Observer {
public:
  virtual ~Observer() = default;

  // By setPositions, setState or loadCheckpoint.
  virtual void replace_positions(const Action &replace) = 0;
  // Before a checkpoint is made, or a State with velocities, from which a run can go on as well.
  virtual void before_saving() = 0;
  // `forces_valid` is the integrator's own note of whether its last forces can be used again.
  virtual void custom_step(const Program &program, bool &forces_valid, const Action &step) = 0;
  // When every Force, barostats included, has had its turn to update the Context's state.
  virtual void after_update(bool &forces_invalid) = 0;
};

// Call it while the Context initialises its Forces. The Context makes no call as it is destroyed.
void observe(OpenMM::ContextImpl &context, const HookForce &force, Observer &observer);

} // namespace tug

#endif

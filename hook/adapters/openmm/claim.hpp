// A process can have several Contexts that want one name: the minimiser may make one, a script may
// copy its System, and one that replaces its Simulation has two for a moment. The name goes to one
// at a time, and that one has a hook.
#ifndef TUG_OPENMM_CLAIM_HPP
#define TUG_OPENMM_CLAIM_HPP

#include "force.hpp"

namespace tug {

class Claim {
public:
  explicit Claim(const HookForce &wanting);
  Claim(const Claim &) = delete;
  Claim &operator=(const Claim &) = delete;
  ~Claim();

  // Each takes the name if it is free, and gives the hook, or null if another Context has the name.
  tug_hook *try_for(const OpenMM::System &system);
  // Warns, once, if it gives null.
  tug_hook *for_evaluation(const OpenMM::System &system);
  // Raises instead if the other Context's System was hooked by a call of its own.
  tug_hook *for_step(const OpenMM::System &system);

  tug_hook *hook() const {
    return created;
  }

private:
  const HookForce &force;
  const std::string path; // the name in its runtime folder; a Context may outlive its Force
  tug_hook *created = nullptr;
  bool warned = false, hooked_twice = false;
};

} // namespace tug

#endif

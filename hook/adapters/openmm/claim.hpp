// A process can have several Contexts that want one name: the minimiser may make one, a script may
// copy its System, and one that replaces its Simulation has two for a moment. The name goes to one
// at a time, and that one has a hook.
#ifndef TUG_OPENMM_CLAIM_HPP
#define TUG_OPENMM_CLAIM_HPP

#include "force.hpp"
#include "images.hpp"

#include <optional>

namespace tug {

// Where a Context had its atoms, so that the one that replaces it can keep them continuous.
struct Whereabouts {
  std::vector<OpenMM::Vec3> positions;
  Images images;
};

// Context::reinitialize destroys each Force's state, and makes it anew. Between these calls, on
// this thread, a Claim leaves its hook to the next one of its name.
void begin_reinitialising();
void end_reinitialising();
bool is_reinitialising();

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

  Whereabouts whereabouts; // which go with the hook

private:
  bool inherit(const Particles &now);

  const HookForce &force;
  const std::string path; // the name in its runtime folder; a Context may outlive its Force
  tug_hook *created = nullptr;
  std::optional<Particles> particles; // of the hook
  bool warned = false, hooked_twice = false;
};

} // namespace tug

#endif

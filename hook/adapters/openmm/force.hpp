// The OpenMM Force that puts a hook into each Context made from its System.
#ifndef TUG_OPENMM_FORCE_HPP
#define TUG_OPENMM_FORCE_HPP

#include <openmm/Force.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tug {

struct Settings {
  std::string name;
  double wait_s = 0;
  // One line per atom, with tabs between name, element, residue name, chain and residue number.
  std::string atoms;
  std::vector<int32_t> bonds;
};

class HookForce : public OpenMM::Force {
public:
  explicit HookForce(Settings given);
  bool usesPeriodicBoundaryConditions() const override {
    return false;
  }

  const Settings settings;
  // Whether one of the System's Contexts has the name. A Context may outlive its Force.
  const std::shared_ptr<std::atomic<bool>> taken = std::make_shared<std::atomic<bool>>(false);

protected:
  OpenMM::ForceImpl *createImpl() const override;
};

// Lets XmlSerializer, and so copy.deepcopy, handle a System that holds a HookForce.
void register_proxy();

} // namespace tug

#endif

// The OpenMM Force that puts a hook into each Context made from its System.
#ifndef TUG_OPENMM_FORCE_HPP
#define TUG_OPENMM_FORCE_HPP

#include <mdtug/hook.h>
#include <openmm/Force.h>
#include <openmm/System.h>
#include <openmm/internal/ForceImpl.h>

#include <cstdint>
#include <string>
#include <vector>

namespace tug {

struct Settings {
  std::string name;
  double wait_s = 0;
  // One line per atom, with tabs between name, element, residue name, chain and residue number.
  std::string atoms;
  std::vector<int32_t> bonds;
  bool copied = false; // by deserialisation, which is how copy.deepcopy works
};

class HookForce : public OpenMM::Force {
public:
  explicit HookForce(Settings given);
  bool usesPeriodicBoundaryConditions() const override {
    return false;
  }

  const Settings settings;

protected:
  OpenMM::ForceImpl *createImpl() const override;
};

// A HookForce has neither parameters nor kernels of OpenMM's.
class PlainForceImpl : public OpenMM::ForceImpl {
public:
  explicit PlainForceImpl(const HookForce &force) : owner(force) {}
  const OpenMM::Force &getOwner() const override {
    return owner;
  }
  std::map<std::string, double> getDefaultParameters() override {
    return {};
  }
  std::vector<std::string> getKernelNames() override {
    return {};
  }

protected:
  const HookForce &owner;
};

// What a hook is told of a System, and cannot be told again.
struct Particles {
  Particles(const Settings &settings, const OpenMM::System &system);
  bool operator==(const Particles &other) const;

  std::vector<double> masses, charges;
  std::vector<int32_t> bonds;
  bool whole;
};

tug_hook *create_hook(const Settings &settings, const Particles &particles);

// Lets XmlSerializer, and so copy.deepcopy, handle a System that holds a HookForce.
void register_proxy();

} // namespace tug

#endif

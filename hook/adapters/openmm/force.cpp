#include "force.hpp"

#include "port.hpp"

#include <openmm/NonbondedForce.h>
#include <openmm/Platform.h>
#include <openmm/internal/ForceImpl.h>

#include <array>
#include <dlfcn.h>
#include <iostream>
#include <sstream>
#include <utility>

using OpenMM::ContextImpl;
using OpenMM::OpenMMException;

namespace tug {
namespace {

// Empty if the System has no NonbondedForce.
std::vector<double> charges_of(const OpenMM::System &system) {
  std::vector<double> charges;
  for (int f = 0; f < system.getNumForces() && charges.empty(); f++) {
    const auto *force = dynamic_cast<const OpenMM::NonbondedForce *>(&system.getForce(f));
    for (int id = 0; force && id < force->getNumParticles(); id++) {
      double sigma = 0, epsilon = 0;
      force->getParticleParameters(id, charges.emplace_back(), sigma, epsilon);
    }
  }
  return charges;
}

tug_hook *create_hook(const Settings &settings, const OpenMM::System &system) {
  // Particles past the topology's end, which a script may have added, go unnamed.
  auto count = static_cast<size_t>(system.getNumParticles());
  std::vector<double> masses(count), charges = charges_of(system);
  std::vector<int32_t> resids(count);
  std::array<std::vector<std::string>, 4> labels;
  std::array<std::vector<const char *>, 4> pointers;
  labels.fill(std::vector<std::string>(count));
  std::istringstream atoms(settings.atoms);
  for (size_t id = 0; id < count; id++) {
    masses[id] = system.getParticleMass(static_cast<int>(id));
    for (size_t column = 0; column < labels.size(); column++) {
      std::getline(atoms, labels[column][id], '\t');
      pointers[column].push_back(labels[column][id].c_str());
    }
    atoms >> resids[id];
    atoms.ignore();
  }
  tug_topology topology = {};
  topology.size = sizeof topology;
  topology.masses = masses.data();
  topology.charges = charges.size() == count ? charges.data() : nullptr;
  static const int32_t no_bonds[2] = {};
  topology.bonds = settings.bonds.empty() ? no_bonds : settings.bonds.data();
  topology.bond_count = static_cast<int64_t>(settings.bonds.size() / 2);
  topology.resids = resids.data();
  topology.names = pointers[0].data();
  topology.elements = pointers[1].data();
  topology.resnames = pointers[2].data();
  topology.chains = topology.segnames = pointers[3].data();
  tug_hook_options options = {};
  options.size = sizeof options;
  options.name = settings.name.c_str();
  options.atom_count = system.getNumParticles();
  options.topology = &topology;
  options.length_unit = 10;
  options.energy_unit = 1 / 4.184;
  options.wait_s = settings.wait_s;
  options.flags = TUG_WHOLE_MOLECULES;
  tug_hook *hook = nullptr;
  tug_error error;
  check(tug_hook_create(&options, &hook, &error), error);
  return hook;
}

Port *make_port(ContextImpl &context, const HookFor &hook_for) {
  const std::string &platform = context.getPlatform().getName();
  if (platform == "CPU" || platform == "Reference")
    return make_host_port(context, hook_for);
  if (platform != "CUDA")
    throw OpenMMException(
        "mdtug: the OpenMM adapter serves the CUDA, CPU and Reference platforms, not " + platform);
  void *library = dlopen("libmdtug_openmm_cuda.so", RTLD_NOW);
  void *make = library ? dlsym(library, "tug_make_cuda_port") : nullptr;
  if (!make)
    throw OpenMMException(
        std::string("mdtug: build it with nvcc, against this OpenMM and its CUDA platform: ") +
        dlerror());
  return reinterpret_cast<decltype(&tug_make_cuda_port)>(make)(context, hook_for);
}

class HookForceImpl : public OpenMM::ForceImpl {
public:
  explicit HookForceImpl(const HookForce &force) : owner(force), taken(force.taken) {
    forceGroup = force.getForceGroup();
  }
  HookForceImpl(const HookForceImpl &) = delete;
  HookForceImpl &operator=(const HookForceImpl &) = delete;

  // The hook goes before the port, whose arrays it has.
  ~HookForceImpl() override {
    tug_hook_destroy(hook);
    if (hook)
      *taken = false;
  }

  void initialize(ContextImpl &context) override {
    const OpenMM::System &system = context.getSystem();
    port.reset(make_port(context, [this, &system](int groups) {
      return (static_cast<unsigned>(groups) >> forceGroup & 1U) && claim(system, true) ? hook
                                                                                       : nullptr;
    }));
    claim(system, false);
  }

  double calcForcesAndEnergy(ContextImpl & /*context*/, bool forces, bool energy,
                             int groups) override {
    return port->evaluate(forces, energy, groups);
  }
  const OpenMM::Force &getOwner() const override {
    return owner;
  }
  std::map<std::string, double> getDefaultParameters() override {
    return {};
  }
  std::vector<std::string> getKernelNames() override {
    return {};
  }

private:
  // A System can have several Contexts: the minimiser may make one, and a script that replaces its
  // Simulation has two for a moment. The name goes to one at a time.
  bool claim(const OpenMM::System &system, bool running) {
    if (!hook && !taken->exchange(true)) {
      try {
        hook = create_hook(owner.settings, system);
      } catch (...) {
        *taken = false;
        throw;
      }
    }
    if (!hook && running && !std::exchange(warned, true))
      std::cerr << "mdtug hook '" << owner.settings.name
                << "': another Context of this System has the name, so this one is not steered\n";
    return hook != nullptr;
  }

  const HookForce &owner;
  const std::shared_ptr<std::atomic<bool>> taken;
  std::unique_ptr<Port> port;
  tug_hook *hook = nullptr;
  bool warned = false;
};

} // namespace

HookForce::HookForce(Settings given) : settings(std::move(given)) {
  setName("mdtug");
}

OpenMM::ForceImpl *HookForce::createImpl() const {
  return new HookForceImpl(*this);
}

} // namespace tug

// For mdtug.openmm, through ctypes. Returns the force's index in the System, or -1.
extern "C" TUG_API int tug_openmm_add(OpenMM::System *system, const char *name, double wait_s,
                                      const char *atoms, const int32_t *bonds, int64_t bond_count) {
  try {
    return system->addForce(
        new tug::HookForce({name, wait_s, atoms, {bonds, bonds + 2 * bond_count}}));
  } catch (const std::exception &) {
    return -1;
  }
}

// Called as the module is imported. Returns the OpenMM version that this was built against.
extern "C" TUG_API const char *tug_openmm_load() {
  tug::register_proxy();
  return TUG_OPENMM_VERSION;
}

#include "claim.hpp"

#include <openmm/OpenMMException.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <utility>

namespace tug {
namespace {

struct Holders {
  std::mutex mutex;
  // By path, the Force of the Context that has it, or null if that Force is a copy.
  std::map<std::string, const HookForce *> forces;
};

// It is never freed, because a Context may be destroyed as the process exits.
Holders &holders() {
  static auto *all = new Holders;
  return *all;
}

std::string path_of(const std::string &name) {
  const char *folder = std::getenv("MDTUG_RUNTIME_DIR");
  return std::string(folder ? folder : "") + '/' + name;
}

} // namespace

Claim::Claim(const HookForce &wanting) : force(wanting), path(path_of(wanting.settings.name)) {}

Claim::~Claim() {
  if (!created)
    return;
  tug_hook_destroy(created);
  std::lock_guard lock(holders().mutex);
  holders().forces.erase(path);
}

tug_hook *Claim::try_for(const OpenMM::System &system) {
  if (created)
    return created;
  std::lock_guard lock(holders().mutex);
  const HookForce *original = force.settings.copied ? nullptr : &force;
  auto holder = holders().forces.find(path);
  if (holder == holders().forces.end()) {
    created = create_hook(force.settings, system);
    holders().forces[path] = original;
  } else {
    hooked_twice = original && holder->second && holder->second != original;
  }
  return created;
}

tug_hook *Claim::for_evaluation(const OpenMM::System &system) {
  if (!try_for(system) && !std::exchange(warned, true))
    std::cerr << "mdtug hook '" << force.settings.name
              << "': another Context of this System has the name, so this one is not steered\n";
  return created;
}

tug_hook *Claim::for_step(const OpenMM::System &system) {
  if (!try_for(system) && hooked_twice)
    throw OpenMM::OpenMMException("mdtug: a simulation named '" + force.settings.name +
                                  "' is already running in this process; delete its Simulation and "
                                  "Context (`del simulation`), or give this one another name");
  return for_evaluation(system);
}

} // namespace tug

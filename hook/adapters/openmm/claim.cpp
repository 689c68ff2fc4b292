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

struct Kept {
  tug_hook *hook;
  Particles particles;
  Whereabouts whereabouts;
};

// By path. Their names stay among the holders meanwhile.
thread_local std::optional<std::map<std::string, Kept>> kept;

void give_up(tug_hook *hook, const std::string &path) {
  tug_hook_destroy(hook);
  std::lock_guard lock(holders().mutex);
  holders().forces.erase(path);
}

} // namespace

void begin_reinitialising() {
  kept.emplace();
}

void end_reinitialising() {
  if (kept)
    for (const auto &[path, unclaimed] : *kept)
      give_up(unclaimed.hook, path);
  kept.reset();
}

bool is_reinitialising() {
  return kept.has_value();
}

Claim::Claim(const HookForce &wanting) : force(wanting), path(path_of(wanting.settings.name)) {}

Claim::~Claim() {
  if (created && kept && particles) {
    tug_hook_release_domains(created);
    kept->emplace(path, Kept{created, std::move(*particles), std::move(whereabouts)});
  } else if (created) {
    give_up(created, path);
  }
}

bool Claim::inherit(const Particles &now) {
  if (!kept || !kept->count(path))
    return false;
  Kept left = std::move(kept->extract(path).mapped());
  if (left.particles == now) {
    created = left.hook;
    whereabouts = std::move(left.whereabouts);
    return true;
  }
  std::cerr << "mdtug hook '" << force.settings.name
            << "': the System's particles, masses, charges or molecules have changed, so any "
               "sidecar ends here and must be started again\n";
  give_up(left.hook, path);
  return false;
}

tug_hook *Claim::try_for(const OpenMM::System &system) {
  if (created)
    return created;
  bool inherited = kept && inherit(particles.emplace(force.settings, system));
  std::lock_guard lock(holders().mutex);
  const HookForce *original = force.settings.copied ? nullptr : &force;
  auto holder = holders().forces.find(path);
  if (inherited || holder == holders().forces.end()) {
    if (!inherited)
      created = create_hook(force.settings, particles.emplace(force.settings, system));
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

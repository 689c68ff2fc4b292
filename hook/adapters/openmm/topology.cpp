// Describes a System's atoms and bonds to a new hook.
#include "force.hpp"
#include "port.hpp"

#include <openmm/CustomBondForce.h>
#include <openmm/HarmonicBondForce.h>
#include <openmm/NonbondedForce.h>
#include <openmm/VirtualSite.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <sstream>

namespace tug {
namespace {

// A spring that is longer, between atoms that have bonds of their own, is taken for a restraint.
constexpr double longest_bond_nm = 0.3;

// Two particles that the System holds together.
struct Link {
  int first = 0, second = 0;
  double length_nm = INFINITY; // where the System does not say
  bool periodic = false;       // it acts on the nearest image, so the two may lie a cell apart
};

class Fragments {
public:
  explicit Fragments(size_t count) : parents(count) {
    std::iota(parents.begin(), parents.end(), 0);
  }
  // Returns whether the two were in different fragments.
  bool join(int first, int second) {
    int a = root(first), b = root(second);
    parents[a] = b;
    return a != b;
  }

private:
  int root(int id) {
    while (parents[id] != id)
      id = parents[id] = parents[parents[id]];
    return id;
  }
  std::vector<int> parents;
};

// Shortest first, so that a molecule is joined by its bonds before its angles' springs.
std::vector<Link> links_of(const OpenMM::System &system) {
  std::vector<Link> links;
  for (int i = 0; i < system.getNumConstraints(); i++) {
    Link &link = links.emplace_back();
    system.getConstraintParameters(i, link.first, link.second, link.length_nm);
  }
  for (int id = 0; id < system.getNumParticles(); id++)
    if (system.isVirtualSite(id))
      links.push_back({system.getVirtualSite(id).getParticle(0), id, 0, false});
  std::vector<double> parameters;
  for (int f = 0; f < system.getNumForces(); f++) {
    const auto *harmonic = dynamic_cast<const OpenMM::HarmonicBondForce *>(&system.getForce(f));
    for (int i = 0; harmonic && i < harmonic->getNumBonds(); i++) {
      Link &link = links.emplace_back();
      double k = 0;
      harmonic->getBondParameters(i, link.first, link.second, link.length_nm, k);
      link.periodic = harmonic->usesPeriodicBoundaryConditions();
    }
    const auto *custom = dynamic_cast<const OpenMM::CustomBondForce *>(&system.getForce(f));
    for (int i = 0; custom && i < custom->getNumBonds(); i++) {
      Link &link = links.emplace_back();
      custom->getBondParameters(i, link.first, link.second, parameters);
      link.periodic = custom->usesPeriodicBoundaryConditions();
    }
  }
  // OpenMM itself names a particle that does not exist, but perhaps only after this.
  auto absent = [&system](const Link &link) {
    return std::min(link.first, link.second) < 0 ||
           std::max(link.first, link.second) >= system.getNumParticles();
  };
  links.erase(std::remove_if(links.begin(), links.end(), absent), links.end());
  std::stable_sort(links.begin(), links.end(),
                   [](const Link &a, const Link &b) { return a.length_nm < b.length_nm; });
  return links;
}

// A Topology that was read from a PDB file may lack a ligand's bonds, which the System has.
std::vector<int32_t> complete_bonds(std::vector<int32_t> bonds, const std::vector<Link> &links,
                                    size_t count) {
  Fragments fragments(count);
  std::vector<bool> bonded(count);
  for (int32_t id : bonds) {
    if (static_cast<size_t>(id) >= count)
      throw OpenMM::OpenMMException("mdtug: a bond names particle " + std::to_string(id) +
                                    ", which the System does not have");
    bonded[id] = true;
  }
  for (size_t i = 0; i + 1 < bonds.size(); i += 2)
    fragments.join(bonds[i], bonds[i + 1]);
  for (const Link &link : links) {
    bool lone = !bonded[link.first] || !bonded[link.second];
    if ((lone || link.length_nm <= longest_bond_nm) && fragments.join(link.first, link.second))
      bonds.insert(bonds.end(), {link.first, link.second});
  }
  return bonds;
}

// A molecule is sure to be whole only if forces that know no images hold all of it together.
bool keeps_whole(const std::vector<int32_t> &bonds, const std::vector<Link> &links, size_t count) {
  Fragments held(count);
  for (const Link &link : links)
    if (!link.periodic)
      held.join(link.first, link.second);
  for (size_t i = 0; i + 1 < bonds.size(); i += 2)
    if (held.join(bonds[i], bonds[i + 1]))
      return false;
  return true;
}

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

} // namespace

Particles::Particles(const Settings &settings, const OpenMM::System &system)
    : charges(charges_of(system)) {
  for (int id = 0; id < system.getNumParticles(); id++)
    masses.push_back(system.getParticleMass(id));
  std::vector<Link> links = links_of(system);
  bonds = complete_bonds(settings.bonds, links, masses.size());
  whole = keeps_whole(bonds, links, masses.size());
}

bool Particles::operator==(const Particles &other) const {
  return masses == other.masses && charges == other.charges && bonds == other.bonds &&
         whole == other.whole;
}

tug_hook *create_hook(const Settings &settings, const Particles &particles) {
  const auto &[masses, charges, bonds, whole] = particles;
  // Particles past the topology's end, which a script may have added, go unnamed.
  size_t count = masses.size();
  std::vector<int32_t> resids(count);
  std::array<std::vector<std::string>, 4> labels;
  std::array<std::vector<const char *>, 4> pointers;
  labels.fill(std::vector<std::string>(count));
  std::istringstream atoms(settings.atoms);
  for (size_t id = 0; id < count; id++) {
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
  topology.bonds = bonds.empty() ? no_bonds : bonds.data();
  topology.bond_count = static_cast<int64_t>(bonds.size() / 2);
  topology.resids = resids.data();
  topology.names = pointers[0].data();
  topology.elements = pointers[1].data();
  topology.resnames = pointers[2].data();
  topology.chains = topology.segnames = pointers[3].data();
  tug_hook_options options = {};
  options.size = sizeof options;
  options.name = settings.name.c_str();
  options.atom_count = static_cast<int32_t>(count);
  options.topology = &topology;
  options.length_unit = 10;
  options.energy_unit = 1 / 4.184;
  options.wait_s = settings.wait_s;
  options.flags = whole ? TUG_WHOLE_MOLECULES : 0;
  tug_hook *hook = nullptr;
  tug_error error;
  check(tug_hook_create(&options, &hook, &error), error);
  return hook;
}

} // namespace tug

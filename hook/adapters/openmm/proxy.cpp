#include "force.hpp"

#include <openmm/OpenMMException.h>
#include <openmm/serialization/SerializationNode.h>
#include <openmm/serialization/SerializationProxy.h>

#include <iterator>
#include <memory>
#include <sstream>

using OpenMM::SerializationNode;

namespace tug {
namespace {

constexpr int format_version = 1;

class Proxy : public OpenMM::SerializationProxy {
public:
  Proxy() : SerializationProxy("MdtugHookForce") {}

  void serialize(const void *object, SerializationNode &node) const override {
    const auto &force = *static_cast<const HookForce *>(object);
    std::ostringstream bonds;
    for (int32_t id : force.settings.bonds)
      bonds << id << ' ';
    node.setIntProperty("version", format_version)
        .setIntProperty("forceGroup", force.getForceGroup())
        .setStringProperty("name", force.getName())
        .setStringProperty("simulation", force.settings.name)
        .setDoubleProperty("wait", force.settings.wait_s)
        .setStringProperty("bonds", bonds.str());
    std::istringstream lines(force.settings.atoms);
    for (std::string line; std::getline(lines, line);) {
      SerializationNode &atom = node.createChildNode("Atom");
      std::istringstream fields(line);
      std::string field;
      for (const char *column : columns) {
        std::getline(fields, field, '\t');
        atom.setStringProperty(column, field);
      }
    }
  }

  void *deserialize(const SerializationNode &node) const override {
    if (node.getIntProperty("version") > format_version)
      throw OpenMM::OpenMMException("mdtug: this System was saved by a later release");
    std::istringstream bonds(node.getStringProperty("bonds"));
    Settings settings = {node.getStringProperty("simulation"),
                         node.getDoubleProperty("wait"),
                         "",
                         {std::istream_iterator<int32_t>(bonds), {}},
                         true};
    for (const SerializationNode &atom : node.getChildren()) {
      for (const char *column : columns)
        settings.atoms += atom.getStringProperty(column) + '\t';
      settings.atoms.back() = '\n';
    }
    auto force = std::make_unique<HookForce>(std::move(settings));
    force->setForceGroup(node.getIntProperty("forceGroup"));
    force->setName(node.getStringProperty("name"));
    return force.release();
  }

private:
  static constexpr const char *columns[] = {"name", "element", "resname", "chain", "resid"};
};

} // namespace

void register_proxy() {
  static const Proxy proxy;
  OpenMM::SerializationProxy::registerProxy(typeid(HookForce), &proxy);
}

} // namespace tug

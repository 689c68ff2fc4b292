// Wraps two of a Context's kernels in ones that pass every call on, and tell the Observer of some.
#include "observer.hpp"

#include <openmm/CompoundIntegrator.h>
#include <openmm/kernels.h>

#include <utility>

using OpenMM::ContextImpl;
using OpenMM::CustomIntegrator;
using OpenMM::IntegrateCustomStepKernel;
using OpenMM::Kernel;
using OpenMM::UpdateStateDataKernel;
using OpenMM::Vec3;

namespace tug {

// The kernels' interfaces are public, but the members that hold them are private. C++ lets an
// explicit instantiation name a private member, so an OpenMM that lacks one fails to compile.
Kernel &kernel_of(ContextImpl &owner);
Kernel &kernel_of(CustomIntegrator &owner);
template <class Owner, Kernel Owner::*Member> struct KernelAccess {
  friend Kernel &kernel_of(Owner &owner) {
    return owner.*Member;
  }
};
template struct KernelAccess<ContextImpl, &ContextImpl::updateStateDataKernel>;
template struct KernelAccess<CustomIntegrator, &CustomIntegrator::kernel>;

namespace {

template <class Interface> class Wrapper : public Interface {
public:
  Wrapper(const Kernel &wrapped, ContextImpl &context, Observer &told)
      : Interface(Interface::Name(), context.getPlatform()), kernel(wrapped),
        inner(kernel.getAs<Interface>()), observer(told) {}

private:
  Kernel kernel; // keeps `inner` alive

protected:
  Interface &inner;
  Observer &observer;
};

class CustomStepKernel : public Wrapper<IntegrateCustomStepKernel> {
public:
  CustomStepKernel(CustomIntegrator &integrator, ContextImpl &context, Observer &told)
      : Wrapper(kernel_of(integrator), context, told) {}

  void execute(ContextImpl &context, CustomIntegrator &integrator, bool &valid) override {
    // OpenMM too settles the meaning of `f` once, at the first step.
    if (!std::exchange(analysed, true))
      program = analyse(integrator);
    observer.custom_step(program, valid, [&] { inner.execute(context, integrator, valid); });
  }

  double computeKineticEnergy(ContextImpl &context, CustomIntegrator &integrator,
                              bool &valid) override {
    return inner.computeKineticEnergy(context, integrator, valid);
  }
  void initialize(const OpenMM::System &system, const CustomIntegrator &integrator) override {
    inner.initialize(system, integrator);
  }
  void getGlobalVariables(ContextImpl &context, std::vector<double> &values) const override {
    inner.getGlobalVariables(context, values);
  }
  void setGlobalVariables(ContextImpl &context, const std::vector<double> &values) override {
    inner.setGlobalVariables(context, values);
  }
  void getPerDofVariable(ContextImpl &context, int i, std::vector<Vec3> &values) const override {
    inner.getPerDofVariable(context, i, values);
  }
  void setPerDofVariable(ContextImpl &context, int i, const std::vector<Vec3> &values) override {
    inner.setPerDofVariable(context, i, values);
  }

private:
  Program program;
  bool analysed = false;
};

void wrap_integrator(OpenMM::Integrator &integrator, ContextImpl &context, Observer &observer) {
  if (auto *custom = dynamic_cast<CustomIntegrator *>(&integrator))
    kernel_of(*custom) = Kernel(new CustomStepKernel(*custom, context, observer));
  auto *compound = dynamic_cast<OpenMM::CompoundIntegrator *>(&integrator);
  for (int i = 0; compound && i < compound->getNumIntegrators(); i++)
    wrap_integrator(compound->getIntegrator(i), context, observer);
}

// It goes last in the Context's list of Forces, wherever the script has put the barostat.
class LastForce : public PlainForceImpl {
public:
  LastForce(const HookForce &force, Observer &told) : PlainForceImpl(force), observer(told) {}

  using ForceImpl::updateContextState;
  void updateContextState(ContextImpl & /*context*/, bool &forces_invalid) override {
    observer.after_update(forces_invalid);
  }

  void initialize(ContextImpl & /*context*/) override {}
  double calcForcesAndEnergy(ContextImpl & /*context*/, bool /*forces*/, bool /*energy*/,
                             int /*groups*/) override {
    return 0;
  }

private:
  Observer &observer;
};

// The arguments of getPositions differ between OpenMM's versions, so they are deduced.
template <class Method> class PositionReader;
template <class... Arguments>
class PositionReader<void (UpdateStateDataKernel::*)(Arguments...)>
    : public Wrapper<UpdateStateDataKernel> {
public:
  using Wrapper::Wrapper;
  void getPositions(Arguments... arguments) override {
    inner.getPositions(arguments...);
  }
};

class StateKernel : public PositionReader<decltype(&UpdateStateDataKernel::getPositions)> {
public:
  StateKernel(ContextImpl &context, const HookForce &force, Observer &told)
      : PositionReader(kernel_of(context), context, told), owner(force) {}

  void setPositions(ContextImpl &context, const std::vector<Vec3> &positions) override {
    replace(context, [&] { inner.setPositions(context, positions); });
  }
  void loadCheckpoint(ContextImpl &context, std::istream &stream) override {
    replace(context, [&] { inner.loadCheckpoint(context, stream); });
  }
  void getVelocities(ContextImpl &context, std::vector<Vec3> &velocities) override {
    observer.before_saving();
    inner.getVelocities(context, velocities);
  }
  void createCheckpoint(ContextImpl &context, std::ostream &stream) override {
    observer.before_saving();
    inner.createCheckpoint(context, stream);
  }

  void initialize(const OpenMM::System &system) override {
    inner.initialize(system);
  }
  double getTime(const ContextImpl &context) const override {
    return inner.getTime(context);
  }
  void setTime(ContextImpl &context, double time) override {
    inner.setTime(context, time);
  }
  long long getStepCount(const ContextImpl &context) const override {
    return inner.getStepCount(context);
  }
  void setStepCount(const ContextImpl &context, long long count) override {
    inner.setStepCount(context, count);
  }
  void setVelocities(ContextImpl &context, const std::vector<Vec3> &velocities) override {
    inner.setVelocities(context, velocities);
  }
  void computeShiftedVelocities(ContextImpl &context, double shift,
                                std::vector<Vec3> &velocities) override {
    inner.computeShiftedVelocities(context, shift, velocities);
  }
  void getForces(ContextImpl &context, std::vector<Vec3> &forces) override {
    inner.getForces(context, forces);
  }
  void getEnergyParameterDerivatives(ContextImpl &context,
                                     std::map<std::string, double> &derivatives) override {
    inner.getEnergyParameterDerivatives(context, derivatives);
  }
  void getPeriodicBoxVectors(ContextImpl &context, Vec3 &a, Vec3 &b, Vec3 &c) const override {
    inner.getPeriodicBoxVectors(context, a, b, c);
  }
  void setPeriodicBoxVectors(ContextImpl &context, const Vec3 &a, const Vec3 &b,
                             const Vec3 &c) override {
    inner.setPeriodicBoxVectors(context, a, b, c);
  }

private:
  // The integrator makes its kernel after the Forces are initialised, and takes no step before the
  // positions are set, so this is the moment to wrap it. The list of Forces is complete by then
  // too.
  void replace(ContextImpl &context, const Action &action) {
    if (!std::exchange(integrator_wrapped, true)) {
      wrap_integrator(context.getIntegrator(), context, observer);
      context.getForceImpls().push_back(new LastForce(owner, observer));
    }
    observer.replace_positions(action);
  }

  const HookForce &owner;
  bool integrator_wrapped = false;
};

} // namespace

void observe(ContextImpl &context, const HookForce &force, Observer &observer) {
  kernel_of(context) = Kernel(new StateKernel(context, force, observer));
}

} // namespace tug

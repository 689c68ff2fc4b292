// Decides, for one Context, what the hook is told and when.
#include "force.hpp"

#include "claim.hpp"
#include "clock.hpp"
#include "observer.hpp"
#include "port.hpp"

#include <openmm/Integrator.h>
#include <openmm/Platform.h>

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <iostream>
#include <memory>
#include <optional>
#include <utility>

using OpenMM::ContextImpl;
using OpenMM::OpenMMException;

namespace tug {
namespace {

Port *make_port(ContextImpl &context, const Classify &classify) {
  const std::string &platform = context.getPlatform().getName();
  if (platform == "CPU" || platform == "Reference")
    return make_host_port(context, classify);
  if (platform != "CUDA")
    throw OpenMMException(
        "mdtug: the OpenMM adapter serves the CUDA, CPU and Reference platforms, not " + platform);
  void *library = dlopen("libmdtug_openmm_cuda.so", RTLD_NOW);
  void *make = library ? dlsym(library, "tug_make_cuda_port") : nullptr;
  if (!make)
    throw OpenMMException(
        std::string("mdtug: build it with nvcc, against this OpenMM and its CUDA platform: ") +
        dlerror());
  return reinterpret_cast<decltype(&tug_make_cuda_port)>(make)(context, classify);
}

class HookForceImpl : public PlainForceImpl, Observer {
public:
  explicit HookForceImpl(const HookForce &force) : PlainForceImpl(force), claim(force) {
    forceGroup = force.getForceGroup();
  }

  HookForceImpl(const HookForceImpl &) = delete;
  HookForceImpl &operator=(const HookForceImpl &) = delete;

  // The Context destroys its Forces before its kernels.
  ~HookForceImpl() override {
    try {
      if (is_reinitialising())
        claim.whereabouts = locate();
    } catch (const std::exception &) { // A GPU that has faulted gives no positions.
      claim.whereabouts = {};
    }
  }

  void initialize(ContextImpl &of) override {
    context = &of;
    periodic = of.getSystem().usesPeriodicBoundaryConditions();
    port.reset(make_port(of, [this](bool forces, bool energy, int groups) {
      return classify(forces, energy, groups);
    }));
    observe(of, owner, *this);
    claim.try_for(of.getSystem());
  }

  // Every built-in integrator calls this at the start of a step. The form without `forces_invalid`
  // would make a CustomIntegrator evaluate all forces again.
  using ForceImpl::updateContextState;
  void updateContextState(ContextImpl &of, bool & /*forces_invalid*/) override {
    if (clock.in_custom_step() || !begin_step(of.getIntegrator().getIntegrationForceGroups()))
      return;
    clock.expect_step();
    reached = of.getStepCount() + 1;
  }

  double calcForcesAndEnergy(ContextImpl & /*context*/, bool forces, bool energy,
                             int groups) override {
    return port->evaluate(forces, energy, groups);
  }

private:
  bool is_among(int groups) const {
    return static_cast<unsigned>(groups) >> forceGroup & 1U;
  }

  // Returns whether the hook takes part in a step that integrates these force groups.
  bool begin_step(int groups) {
    if (!claim.for_step(context->getSystem()))
      return false;
    stepped |= is_among(groups);
    if (is_among(groups))
      return true;
    std::string problem = "mdtug hook '" + owner.settings.name +
                          "': the integrator leaves out force group " + std::to_string(forceGroup) +
                          ", which has the hook, so its steps are neither steered nor streamed";
    // `mdtug run` asks for a sidecar through the environment.
    if (!stepped && (owner.settings.wait_s > 0 || std::getenv("MDTUG_WAIT")))
      throw OpenMMException(problem + "; give the hook's Force a group that is integrated");
    if (!std::exchange(warned, true))
      std::cerr << problem << '\n';
    return false;
  }

  Event event(tug_hook *hook, uint32_t flags, int ahead = 0) const {
    tug_step step = {};
    step.size = sizeof step;
    step.step = context->getStepCount() + ahead;
    step.dt = context->getIntegrator().getStepSize();
    step.time = context->getTime() + ahead * step.dt;
    step.flags = flags;
    OpenMM::Vec3 box[3];
    context->getPeriodicBoxVectors(box[0], box[1], box[2]);
    for (int i = 0; periodic && i < 9; i++)
      step.cell[i] = box[i / 3][i % 3];
    return {hook, step};
  }

  Event classify(bool forces, bool energy, int groups) {
    Clock::Label label = clock.classify(forces, energy);
    tug_hook *hook = is_among(groups) ? claim.for_evaluation(context->getSystem()) : nullptr;
    if (!hook)
      return {};
    // A script that reads the bias's own forces, at the step that a built-in integrator has just
    // reached, gets that step's row to compare them with, as it did in release 0.1.0.
    if (forces && !energy && static_cast<unsigned>(groups) == 1U << forceGroup &&
        groups != context->getIntegrator().getIntegrationForceGroups() &&
        reached == context->getStepCount())
      port->exchange(event(hook, TUG_STEP_ENERGY_ONLY), false);
    return event(hook, (label.trial ? TUG_STEP_TRIAL : 0) | (forces ? 0 : TUG_STEP_ENERGY_ONLY),
                 label.ahead);
  }

  // Shows the sidecar the step in an event of its own, because the program need not evaluate any
  // force at the start of its step. All its own evaluations are then trials.
  void announce_step(const Program &program, bool &forces_valid) {
    Event start = event(claim.hook(), TUG_STEP_ENERGY_ONLY);
    tug_needs needs = port->exchange(start, false);
    // The forces that the integrator has kept hold the bias of another sidecar or step, or of this
    // one as it was before the step, which a program that compares energies must not use.
    if (needs.generation != generation ||
        (needs.fields && (program.reads_energy || start.step.step != last_announced + 1)))
      forces_valid = false;
    generation = needs.generation;
    steered = needs.fields != 0;
    last_announced = start.step.step;
    if (!((needs.fields | needs.all_fields) & TUG_NEED_FORCES))
      return;
    // Total forces are read from an evaluation of all groups at the start of the step.
    forces_valid = false;
    clock.expect_step();
    if (!program.starts_with_total)
      context->calcForcesAndEnergy(true, false, program.groups);
  }

  void custom_step(const Program &program, bool &forces_valid, const Action &step) override {
    reached.reset();
    steered = false;
    // A program that reads no force at all leaves none out.
    if (begin_step(program.groups ? program.groups : ~0)) {
      if (program.starts_with_total && !program.reads_after_move) {
        forces_valid = false; // a leapfrog, whose one evaluation is the step
        clock.expect_step();
      } else {
        announce_step(program, forces_valid);
      }
    }
    clock.begin_custom_step(program, forces_valid);
    try {
      step();
    } catch (...) {
      clock.end_custom_step();
      throw;
    }
    clock.end_custom_step();
  }

  void after_update(bool &forces_invalid) override {
    clock.after_update(forces_invalid, steered);
  }

  // Before the first step a script is still setting up, and there is no path to keep continuous,
  // but for one from before the Context was reinitialised.
  Whereabouts locate() {
    Whereabouts now = std::exchange(claim.whereabouts, {});
    if (now.positions.empty() && periodic && (stepped || continues)) {
      context->getPositions(now.positions);
      now.images = port->images;
    }
    return now;
  }

  void replace_positions(const Action &replace) override {
    Whereabouts before = locate();
    replace();
    continues = !before.positions.empty();
    if (continues)
      follow_images(*context, before.positions, before.images);
    bool changed = continues && before.images != port->images;
    if (changed) // in place, since the hook may have their address
      std::copy(before.images.begin(), before.images.end(), port->images.begin());
    port->positions_replaced(changed);
  }

  // A GPU runs ahead of the sidecar's replies. Waiting for one more raises a loss in the steps so
  // far, before a state that lacks their bias is saved.
  void before_saving() override {
    if (port->has_unconfirmed_steps())
      port->exchange(event(claim.hook(), TUG_STEP_TRIAL | TUG_STEP_ENERGY_ONLY), true);
  }

  ContextImpl *context = nullptr;
  std::unique_ptr<Port> port;
  Claim claim; // after the port, so that the hook is destroyed before the arrays that it has
  Clock clock;
  std::optional<int64_t> reached;
  int64_t last_announced = 0;
  uint64_t generation = 0;
  bool periodic = false, stepped = false, continues = false, steered = false, warned = false;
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

// For mdtug.openmm too: whether the System's force at `index` is a hook.
extern "C" TUG_API bool tug_openmm_is_hook(const OpenMM::System *system, int index) {
  return dynamic_cast<const tug::HookForce *>(&system->getForce(index)) != nullptr;
}

// And before and after each Context.reinitialize.
extern "C" TUG_API void tug_openmm_reinitialising(bool begins) {
  (begins ? tug::begin_reinitialising : tug::end_reinitialising)();
}

// Called as the module is imported. Returns the OpenMM version that this was built against.
extern "C" TUG_API const char *tug_openmm_load() {
  tug::register_proxy();
  return TUG_OPENMM_VERSION;
}

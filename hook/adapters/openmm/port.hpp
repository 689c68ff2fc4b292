// A platform's side of the adapter: where its arrays are, and when to post and collect.
#ifndef TUG_OPENMM_PORT_HPP
#define TUG_OPENMM_PORT_HPP

#include <mdtug/hook.h>
#include <openmm/Integrator.h>
#include <openmm/OpenMMException.h>
#include <openmm/System.h>
#include <openmm/internal/ContextImpl.h>

#include <functional>

namespace tug {

inline void check(tug_status status, const tug_error &error) {
  if (status != TUG_OK)
    throw OpenMM::OpenMMException(error.message);
}

template <class Element>
tug_array interleaved(void *data, tug_type type, int32_t width, double scale = 1) {
  auto *first = static_cast<Element *>(data);
  return {
      {first, first + 1, first + 2}, type, width * static_cast<int32_t>(sizeof(Element)), scale};
}

// Gives the Context's hook if this evaluation's force groups include it, and otherwise null.
using HookFor = std::function<tug_hook *(int groups)>;

class Port {
public:
  Port(OpenMM::ContextImpl &of, HookFor source)
      : context(of), hook_for(std::move(source)),
        periodic(of.getSystem().usesPeriodicBoundaryConditions()) {}
  virtual ~Port() = default;

  // The Force's turn in an evaluation. Returns the energy, unless the port reports it later.
  virtual double evaluate(bool forces, bool energy, int groups) = 0;

protected:
  void post(tug_hook *hook, bool forces) {
    tug_step step = {};
    step.size = sizeof step;
    step.step = context.getStepCount();
    step.time = context.getTime();
    step.dt = context.getIntegrator().getStepSize();
    step.flags = forces ? 0 : TUG_STEP_ENERGY_ONLY;
    OpenMM::Vec3 box[3];
    context.getPeriodicBoxVectors(box[0], box[1], box[2]);
    for (int i = 0; periodic && i < 9; i++)
      step.cell[i] = box[i / 3][i % 3];
    tug_error error;
    check(tug_hook_post(hook, &step, &error), error);
  }

  static double collect(tug_hook *hook, bool energy) {
    tug_bias bias = {};
    bias.size = sizeof bias;
    tug_error error;
    check(tug_hook_collect(hook, energy ? &bias : nullptr, &error), error);
    return bias.energy;
  }

  OpenMM::ContextImpl &context;
  const HookFor hook_for;

private:
  const bool periodic;
};

Port *make_host_port(OpenMM::ContextImpl &context, const HookFor &hook_for);

} // namespace tug

// In a library of its own, because OpenMM's CUDA platform does not load without a driver.
extern "C" TUG_API tug::Port *tug_make_cuda_port(OpenMM::ContextImpl &context,
                                                 const tug::HookFor &hook_for);

#endif

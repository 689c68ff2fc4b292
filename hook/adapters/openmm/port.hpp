// A platform's side of the adapter: where its arrays are, and when to post and collect.
#ifndef TUG_OPENMM_PORT_HPP
#define TUG_OPENMM_PORT_HPP

#include "images.hpp"

#include <mdtug/hook.h>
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

struct Event {
  tug_hook *hook = nullptr; // null for an evaluation that the hook has no part in
  tug_step step = {};
};

// A port calls it once at the start of every force evaluation.
using Classify = std::function<Event(bool forces, bool energy, int groups)>;

class Port {
public:
  Port(OpenMM::ContextImpl &of, Classify source)
      : images(static_cast<size_t>(of.getSystem().getNumParticles())), context(of),
        classify(std::move(source)) {}
  virtual ~Port() = default;

  // The Force's turn in an evaluation. Returns the energy, unless the port reports it later.
  virtual double evaluate(bool forces, bool energy, int groups) = 0;

  // An event that is no force evaluation. With `wait`, the reply has come when it returns.
  tug_needs exchange(const Event &event, bool wait) {
    tug_needs needs = post(event);
    collect(event.hook, wait);
    return needs;
  }

  // Between evaluations: whether the reply to some step may still turn out to be missing.
  virtual bool has_unconfirmed_steps() const {
    return false;
  }
  virtual void positions_replaced(bool /*images_changed*/) {}

  Images images; // on top of any that the platform counts

protected:
  // Makes the arrays ready and posts. Returns what the sidecar reads of them.
  virtual tug_needs post(const Event &event) = 0;

  static tug_needs prepare(const Event &event) {
    tug_needs needs = {};
    needs.size = sizeof needs;
    tug_error error;
    check(tug_hook_prepare(event.hook, &event.step, &needs, &error), error);
    return needs;
  }

  // Returns the bias energy if it waits for the reply, and otherwise 0.
  double collect(tug_hook *hook, bool wait) {
    tug_bias bias = {};
    bias.size = sizeof bias;
    tug_error error;
    waited = wait;
    check(tug_hook_collect(hook, wait ? &bias : nullptr, &error), error);
    return bias.energy;
  }

  OpenMM::ContextImpl &context;
  const Classify classify;
  bool waited = true; // in the last collect
};

Port *make_host_port(OpenMM::ContextImpl &context, const Classify &classify);

} // namespace tug

// In a library of its own, because OpenMM's CUDA platform does not load without a driver.
extern "C" TUG_API tug::Port *tug_make_cuda_port(OpenMM::ContextImpl &context,
                                                 const tug::Classify &classify);

#endif

// The CPU and Reference platforms, which keep the same vectors.
#include "port.hpp"

#include <openmm/reference/ReferencePlatform.h>

namespace tug {
namespace {

class HostPort : public Port {
public:
  using Port::Port;

  double evaluate(bool forces, bool energy, int groups) override {
    Event event = classify(forces, energy, groups);
    if (!event.hook)
      return 0;
    post(event);
    return collect(event.hook, true);
  }

private:
  tug_needs post(const Event &event) override {
    describe(event.hook);
    tug_needs needs = prepare(event);
    tug_error error;
    check(tug_hook_post(event.hook, &event.step, &error), error);
    return needs;
  }

  // The other forces are not summed yet at this point, so there are no total forces to offer.
  void describe(tug_hook *hook) {
    auto *data = static_cast<OpenMM::ReferencePlatform::PlatformData *>(context.getPlatformData());
    std::vector<OpenMM::Vec3> *vectors[] = {data->positions, data->velocities, data->forces};
    tug_array *arrays[] = {&domain.positions, &domain.velocities, &domain.added_forces};
    bool moved = false;
    for (int i = 0; i < 3; i++) {
      moved |= arrays[i]->axis[0] != vectors[i]->data();
      *arrays[i] =
          interleaved<double>(vectors[i]->data(), TUG_F64, sizeof(OpenMM::Vec3) / sizeof(double));
    }
    domain.size = sizeof domain;
    domain.count = data->numParticles;
    domain.images = interleaved<int32_t>(images.data(), TUG_I32, 3);
    tug_error error;
    if (moved)
      check(tug_hook_set_domain(hook, 0, &domain, &error), error);
  }

  tug_domain domain = {};
};

} // namespace

Port *make_host_port(OpenMM::ContextImpl &context, const Classify &classify) {
  return new HostPort(context, classify);
}

} // namespace tug

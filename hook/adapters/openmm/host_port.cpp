// The CPU and Reference platforms, which keep the same vectors.
#include "port.hpp"

#include <openmm/reference/ReferencePlatform.h>

namespace tug {
namespace {

class HostPort : public Port {
public:
  using Port::Port;

  double evaluate(bool forces, bool /*energy*/, int groups) override {
    tug_hook *hook = hook_for(groups);
    if (!hook)
      return 0;
    describe(hook);
    post(hook, forces);
    return collect(hook, true);
  }

private:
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
    tug_error error;
    if (moved)
      check(tug_hook_set_domain(hook, 0, &domain, &error), error);
  }

  tug_domain domain = {};
};

} // namespace

Port *make_host_port(OpenMM::ContextImpl &context, const HookFor &hook_for) {
  return new HostPort(context, hook_for);
}

} // namespace tug

// The CUDA platform. It posts before OpenMM queues its own forces and collects after them, so the
// sidecar works while the GPU does.
#include "port.hpp"

#include <CudaContext.h>
#include <CudaPlatform.h>
#include <openmm/common/ContextSelector.h>

#include <algorithm>
#include <cstring>
#include <utility>

using OpenMM::CudaContext;
using OpenMM::mm_int4;

namespace tug {
namespace {

// The CudaContext owns and deletes these, after the port is gone and with no call in between.
using Callback = std::function<double(bool, bool, int)>;

template <class Base, class Result> struct Computation : Base {
  explicit Computation(Callback given) : callback(std::move(given)) {}
  Result computeForceAndEnergy(bool forces, bool energy, int groups) override {
    return static_cast<Result>(callback(forces, energy, groups));
  }
  Callback callback;
};

struct Listener : CudaContext::ReorderListener {
  explicit Listener(bool *given) : flag(given) {}
  void execute() override {
    *flag = true;
  }
  bool *flag;
};

void *pointer_to(OpenMM::CudaArray &array) {
  void *pointer = nullptr;
  std::memcpy(static_cast<void *>(&pointer), &array.getDevicePointer(), sizeof pointer);
  return pointer;
}

class CudaPort : public Port {
public:
  CudaPort(OpenMM::ContextImpl &of, const Classify &source, CudaContext &gpu)
      : Port(of, source), cu(gpu) {
    OpenMM::ContextSelector selector(cu);
    device_offsets.initialize<mm_int4>(cu, cu.getPaddedNumAtoms(), "mdtugCellOffsets");
    cu.addReorderListener(new Listener(&reordered));
    cu.addPreComputation(new Computation<CudaContext::ForcePreComputation, void>(
        [this](bool forces, bool energy, int groups) { return before(forces, energy, groups); }));
  }

  // After its pair forces OpenMM waits for PME. A collect before that runs beside PME; one after it
  // leaves the sidecar longer, and sees complete total forces. Only by the first evaluation have
  // all other forces joined the list, so that its two ends can be taken.
  double evaluate(bool /*forces*/, bool /*energy*/, int /*groups*/) override {
    if (std::exchange(listed, true))
      return 0;
    using Post = Computation<CudaContext::ForcePostComputation, double>;
    auto &list = cu.getPostComputations();
    list.insert(list.begin(), new Post([this](bool /*forces*/, bool energy, int /*groups*/) {
                  return posted && !energy && tug_hook_has_reply(posted) ? after(false) : 0;
                }));
    list.push_back(
        new Post([this](bool /*forces*/, bool energy, int /*groups*/) { return after(energy); }));
    return 0;
  }

  bool has_unconfirmed_steps() const override {
    return steered && !waited && !posted;
  }

  void positions_replaced(bool images_changed) override {
    compare_all = true;
    if (!images_changed)
      return;
    has_images = true;
    offsets.clear();
  }

private:
  double before(bool forces, bool energy, int groups) {
    Event event = classify(forces, energy, groups);
    compare_all |= energy | std::exchange(had_energy, energy);
    if (event.hook)
      post(event);
    posted = event.hook;
    return 0;
  }

  tug_needs post(const Event &event) override {
    if (!described)
      describe(event.hook);
    tug_error error;
    if (std::exchange(reordered, false)) {
      check(tug_hook_reorder(event.hook, 0, cu.getNumAtoms(), &error), error);
      compare_all = true;
      if (has_images) // which go by atom, and so into other slots now
        offsets.clear();
    }
    steered = false; // should the prepare raise a loss, nothing is left to confirm
    tug_needs needs = prepare(event);
    if (needs.fields || needs.all_fields)
      update_offsets();
    check(tug_hook_post(event.hook, &event.step, &error), error);
    steered = needs.fields != 0;
    return needs;
  }

  double after(bool energy) {
    tug_hook *hook = std::exchange(posted, nullptr);
    return hook ? collect(hook, energy) : 0;
  }

  // OpenMM counts how far it has moved each molecule on the host alone. It announces a reordering,
  // but not that a new cell has zeroed the counts, nor that a barostat has put them back.
  // Comparing them all at each step would cost too much, so one count that has been nonzero stands
  // for the rest, and all are compared around energy evaluations, which are slow anyway.
  void update_offsets() {
    const std::vector<mm_int4> &now = cu.getPosCellOffsets();
    bool all = std::exchange(compare_all, false);
    if (offsets.size() == now.size() &&
        (all ? std::memcmp(now.data(), offsets.data(), now.size() * sizeof(mm_int4))
             : std::memcmp(&now[sentinel], &offsets[sentinel], sizeof(mm_int4))) == 0)
      return;
    offsets = now;
    auto moved =
        std::find_if(now.begin(), now.end(), [](const mm_int4 &n) { return n.x || n.y || n.z; });
    if (moved != now.end())
      sentinel = static_cast<size_t>(moved - now.begin());
    // OpenMM subtracts its offsets from a position, and the images are to be added.
    if (has_images)
      combined = now;
    for (size_t slot = 0; has_images && slot < images.size(); slot++) {
      const auto &[a, b, c] = images[cu.getAtomIndex()[slot]];
      combined[slot] = mm_int4(now[slot].x - a, now[slot].y - b, now[slot].z - c, 0);
    }
    OpenMM::ContextSelector selector(cu);
    device_offsets.uploadSubArray((has_images ? combined : offsets).data(), 0,
                                  static_cast<int>(offsets.size()), false);
  }

  void describe(tug_hook *hook) {
    OpenMM::ContextSelector selector(cu);
    bool all_double = cu.getUseDoublePrecision(), mixed = cu.getUseMixedPrecision();
    auto vectors = [](OpenMM::CudaArray &array, bool is_double) {
      return is_double ? interleaved<double>(pointer_to(array), TUG_F64, 4)
                       : interleaved<float>(pointer_to(array), TUG_F32, 4);
    };
    tug_domain domain = {};
    domain.size = sizeof domain;
    domain.space = TUG_CUDA_DEVICE;
    domain.stream = cu.getCurrentStream();
    domain.count = cu.getNumAtoms();
    domain.positions = vectors(cu.getPosq(), all_double);
    if (mixed)
      domain.position_corrections = vectors(cu.getPosqCorrection(), false);
    domain.velocities = vectors(cu.getVelm(), all_double || mixed);
    domain.images = interleaved<int32_t>(pointer_to(device_offsets), TUG_I32, 4, -1);
    domain.ids = {{pointer_to(cu.unwrap(cu.getAtomIndexArray()))}, TUG_I32, 0, 1};
    auto *forces = static_cast<int64_t *>(pointer_to(cu.getLongForceBuffer()));
    ptrdiff_t padded = cu.getPaddedNumAtoms();
    domain.forces[0] = {{forces, forces + padded, forces + 2 * padded}, TUG_I64, 0, 0x1p-32};
    tug_error error;
    check(tug_hook_set_domain(hook, 0, &domain, &error), error);
    described = true;
  }

  CudaContext &cu;
  OpenMM::CudaArray device_offsets;
  std::vector<mm_int4> offsets;  // OpenMM's, at the last upload; cleared to force the next
  std::vector<mm_int4> combined; // the same with the images
  size_t sentinel = 0;
  tug_hook *posted = nullptr;
  bool described = false, listed = false, reordered = false, had_energy = false;
  bool compare_all = false, has_images = false, steered = false;
};

} // namespace
} // namespace tug

tug::Port *tug_make_cuda_port(OpenMM::ContextImpl &context, const tug::Classify &classify) {
  auto *data = static_cast<OpenMM::CudaPlatform::PlatformData *>(context.getPlatformData());
  if (data->contexts.size() != 1)
    throw OpenMM::OpenMMException("mdtug: the OpenMM adapter serves one GPU; name one DeviceIndex");
  return new tug::CudaPort(context, classify, *data->contexts[0]);
}

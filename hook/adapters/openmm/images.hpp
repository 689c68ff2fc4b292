// The hook is promised continuous positions, but a script may put molecules back into the cell.
#ifndef TUG_OPENMM_IMAGES_HPP
#define TUG_OPENMM_IMAGES_HPP

#include <openmm/internal/ContextImpl.h>

#include <array>
#include <cstdint>
#include <vector>

namespace tug {

// By atom, the cell vectors to add to OpenMM's position for the continuous one.
using Images = std::vector<std::array<int32_t, 3>>;

// Call it when the Context's positions have replaced `before`. If they are the same configuration
// in other images, `images` makes up for that; for a new configuration it is zeroed.
void follow_images(OpenMM::ContextImpl &context, const std::vector<OpenMM::Vec3> &before,
                   Images &images);

} // namespace tug

#endif

#include "images.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

using OpenMM::Vec3;

namespace tug {
namespace {

using Counts = Images::value_type;

// Wide enough for a file's rounding or a minimiser's move, and narrow enough that few atoms of an
// unrelated configuration come as near by chance.
constexpr double same_place_nm = 0.1;
// A script may move a ligand, or a minimiser a few atoms, in what is still the same configuration.
constexpr double same_configuration_fraction = 0.75;

// The whole cell vectors that `move` consists of, if it is no more than that. OpenMM's cell is
// lower triangular, so they can be taken out from the last to the first.
std::optional<Counts> cell_vectors_in(Vec3 move, const Vec3 cell[3]) {
  Counts counts = {};
  for (int axis = 2; axis >= 0; axis--) {
    double count = std::round(move[axis] / cell[axis][axis]);
    if (!(std::abs(count) < INT16_MAX))
      return std::nullopt;
    move -= cell[axis] * count;
    counts[axis] = static_cast<int32_t>(count);
  }
  return move.dot(move) < same_place_nm * same_place_nm ? std::optional(counts) : std::nullopt;
}

} // namespace

void follow_images(OpenMM::ContextImpl &context, const std::vector<Vec3> &before, Images &images) {
  std::vector<Vec3> after;
  context.getPositions(after);
  Vec3 cell[3];
  context.getPeriodicBoxVectors(cell[0], cell[1], cell[2]);
  Images followed = images;
  size_t in_place = 0;
  for (const std::vector<int> &molecule : context.getMolecules()) {
    // An atom that has moved further goes with the rest of its molecule, which so stays whole.
    std::optional<Counts> of_molecule;
    for (size_t i = 0; i < molecule.size() && !of_molecule; i++)
      of_molecule = cell_vectors_in(before[molecule[i]] - after[molecule[i]], cell);
    for (size_t i = 0; of_molecule && i < molecule.size(); i++) {
      int id = molecule[i];
      std::optional<Counts> own = cell_vectors_in(before[id] - after[id], cell);
      in_place += own.has_value();
      for (int axis = 0; axis < 3; axis++)
        followed[id][axis] += own.value_or(*of_molecule)[axis];
    }
  }
  if (static_cast<double>(in_place) <
      same_configuration_fraction * static_cast<double>(images.size()))
    followed.assign(images.size(), {});
  images = std::move(followed);
}

} // namespace tug

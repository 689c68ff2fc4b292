#include "program.hpp"

#include <regex>

using OpenMM::CustomIntegrator;

namespace tug {

Program analyse(const CustomIntegrator &integrator) {
  // OpenMM reserves f and energy, and the same with the number of a force group, 0 to 31.
  const std::regex reserved(R"(\b(f|energy)([12]?[0-9]|3[01])?\b)");
  Program program;
  bool moved = false, loops = false;
  int depth = 0, first_groups = 0;
  for (int i = 0; i < integrator.getNumComputations(); i++) {
    CustomIntegrator::ComputationType type = CustomIntegrator::BlockEnd;
    std::string variable, expression;
    integrator.getComputationStep(i, type, variable, expression);
    for (std::sregex_iterator name(expression.begin(), expression.end(), reserved), end;
         name != end; ++name) {
      int groups = (*name)[2].matched ? static_cast<int>(1U << std::stoi(name->str(2)))
                                      : integrator.getIntegrationForceGroups();
      if (!program.groups && !moved && !depth)
        first_groups = groups;
      program.groups |= groups;
      program.reads_energy |= name->str(1) == "energy";
      (moved ? program.reads_after_move : program.reads_before_move) = true;
    }
    moved |= type == CustomIntegrator::ComputePerDof && variable == "x";
    program.updates_after_move |= moved && type == CustomIntegrator::UpdateContextState;
    loops |= type == CustomIntegrator::WhileBlockStart;
    depth += (type == CustomIntegrator::IfBlockStart || type == CustomIntegrator::WhileBlockStart) -
             (type == CustomIntegrator::BlockEnd);
  }
  program.reads_after_move |= loops; // a loop may come back to a read after it has moved the atoms
  program.starts_with_total =
      first_groups && first_groups == program.groups && !program.reads_energy;
  return program;
}

} // namespace tug

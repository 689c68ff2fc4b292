foreach(topic peptide exchange life examples)
  tug_add_pytest(lammps_${topic} LABEL lammps FILE test_${topic}.py)
  set_tests_properties(lammps_${topic} PROPERTIES ENVIRONMENT TUG_LAMMPS=${TUG_LAMMPS})
endforeach()

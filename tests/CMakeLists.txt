add_library(tug_test_support STATIC support/support.c)
target_link_libraries(tug_test_support PUBLIC tug_base PkgConfig::cmocka)

# tug_add_test(NAME LABEL label [GPU] SOURCES files... LIBRARIES targets...)
# GPU runs the same program again with the argument `cuda`.
function(tug_add_test name)
  cmake_parse_arguments(arg "GPU" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE tug_test_support ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name} cpu)
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} SKIP_RETURN_CODE 77 TIMEOUT 300)
  if(arg_GPU)
    add_test(NAME ${name}_cuda COMMAND test_${name} cuda)
    set_tests_properties(${name}_cuda PROPERTIES LABELS "${arg_LABEL};gpu" SKIP_RETURN_CODE 77
                                                 TIMEOUT 300)
  endif()
endfunction()

# tug_add_pytest(NAME LABEL label [GPU] FILE file.py): tests against Python oracles and engines.
function(tug_add_pytest name)
  cmake_parse_arguments(arg "GPU" "LABEL;FILE" "" ${ARGN})
  set(run ${PROJECT_SOURCE_DIR}/tests/support/run-pytest ${TUG_PYTHON} ${PROJECT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/${arg_FILE})
  add_test(NAME ${name} COMMAND ${run} cpu)
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} SKIP_RETURN_CODE 77 TIMEOUT 900)
  if(arg_GPU)
    add_test(NAME ${name}_cuda COMMAND ${run} cuda)
    set_tests_properties(${name}_cuda PROPERTIES LABELS "${arg_LABEL};gpu" SKIP_RETURN_CODE 77
                                                 TIMEOUT 900)
  endif()
endfunction()

add_subdirectory(kernels)
add_subdirectory(molecule)
add_subdirectory(engine)
add_subdirectory(pbc)
add_subdirectory(bench)
add_subdirectory(system)
add_subdirectory(remote)
add_subdirectory(openmm)
add_subdirectory(gromacs)
add_subdirectory(cli)
add_subdirectory(plot)
add_subdirectory(plugins)

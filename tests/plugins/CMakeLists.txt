foreach(name probe_plugin future_plugin)
  add_library(${name} MODULE probe.c)
  target_link_libraries(${name} PRIVATE tug_public)
endforeach()
target_compile_definitions(future_plugin PRIVATE LATER=1)

tug_add_pytest(plugin LABEL clients GPU FILE test_plugin.py)
tug_add_pytest(same_restraint LABEL clients GPU FILE test_same_restraint.py)
tug_add_pytest(python LABEL clients FILE test_python.py)
tug_add_pytest(python_hook LABEL core FILE test_hook.py)
tug_add_pytest(install LABEL install FILE test_install.py)
set_tests_properties(install PROPERTIES ENVIRONMENT TUG_CMAKE=${CMAKE_COMMAND})

# With `cpu` in place of `cuda`, it tests PyTorch and JAX on the host, where they are installed.
add_test(NAME python_arrays_cuda
         COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-pytest ${TUG_PYTHON} ${PROJECT_BINARY_DIR}
                 ${CMAKE_CURRENT_SOURCE_DIR}/test_arrays.py cuda)
set_tests_properties(python_arrays_cuda PROPERTIES LABELS "clients;gpu" SKIP_RETURN_CODE 77
                                                   TIMEOUT 900)

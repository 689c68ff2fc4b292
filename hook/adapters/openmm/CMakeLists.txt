# The adapter is built against the OpenMM that TUG_PYTHON imports, into the Python package.
if(SKBUILD)
  set(unhidden -E) # pip hides the environment's packages from a build through PYTHONPATH
endif()
execute_process(
  COMMAND ${TUG_PYTHON} ${unhidden} -c "import openmm as m; print(m.version.openmm_library_path, m.Platform.getOpenMMVersion(), sep=';', end='')"
  OUTPUT_VARIABLE answer RESULT_VARIABLE failed ERROR_QUIET)
if(failed)
  message(STATUS "${TUG_PYTHON} has no OpenMM: its adapter is not built (set TUG_PYTHON)")
  return()
endif()
list(GET answer 0 libraries)
list(GET answer 1 version)
cmake_path(SET headers NORMALIZE ${libraries}/../include)
if(NOT EXISTS ${headers}/OpenMM.h)
  message(STATUS "${headers} has no OpenMM.h: the OpenMM adapter is not built")
  return()
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/mdtug)

# PyPI's wheels up to 8.3 are built with GCC's older std::string, and the adapter must match.
file(STRINGS ${libraries}/libOpenMM.so newer_strings REGEX "^_ZN6OpenMM.*__cxx11" LIMIT_COUNT 1)
if(NOT newer_strings)
  add_compile_definitions(_GLIBCXX_USE_CXX11_ABI=0)
endif()

add_library(mdtug_openmm MODULE
  claim.cpp force.cpp host_port.cpp images.cpp observer.cpp program.cpp proxy.cpp topology.cpp)
target_compile_definitions(mdtug_openmm PRIVATE TUG_OPENMM_VERSION="${version}")
target_include_directories(mdtug_openmm SYSTEM PRIVATE ${headers} ${headers}/openmm/reference)
target_link_libraries(mdtug_openmm PRIVATE mdtug ${libraries}/libOpenMM.so ${CMAKE_DL_LIBS})
set_target_properties(mdtug_openmm PROPERTIES BUILD_RPATH $ORIGIN)

if(TUG_CUDA)
  add_library(mdtug_openmm_cuda MODULE cuda_port.cpp)
  target_include_directories(mdtug_openmm_cuda SYSTEM PRIVATE
    ${headers} ${headers}/openmm/cuda ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(mdtug_openmm_cuda PRIVATE mdtug ${libraries}/libOpenMM.so)
  if(EXISTS ${libraries}/plugins/libOpenMMCUDA.so)
    target_link_libraries(mdtug_openmm_cuda PRIVATE ${libraries}/plugins/libOpenMMCUDA.so)
  else()
    message(STATUS "This OpenMM has no CUDA platform: configure again after installing one")
  endif()
endif()

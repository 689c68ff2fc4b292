# The plugin needs library.h, and the mpi.h of the MPI that LAMMPS was built with. It links neither
# library: LAMMPS has loaded both, and a second MPI in the process would be fatal.
find_program(TUG_LAMMPS NAMES lmp lmp_mpi
             DOC "The LAMMPS program, beside which the headers are looked for")
cmake_path(GET TUG_LAMMPS PARENT_PATH programs)
find_path(TUG_LAMMPS_INCLUDE library.h NO_DEFAULT_PATH
          HINTS ${programs}/../include/lammps ${programs}/../src DOC "The folder of LAMMPS's library.h")
if(NOT TUG_LAMMPS OR NOT TUG_LAMMPS_INCLUDE)
  message(STATUS "LAMMPS's library.h was not found: its plugin is not built (set TUG_LAMMPS)")
  return()
endif()
file(STRINGS ${TUG_LAMMPS_INCLUDE}/library.h is_recent REGEX "lammps_expand")
if(NOT is_recent)
  message(STATUS "${TUG_LAMMPS} is too old: its plugin is not built (22 Jul 2025 works)")
  return()
endif()
find_path(TUG_LAMMPS_MPI_INCLUDE mpi.h NO_DEFAULT_PATH HINTS ${programs}/../include
          DOC "The folder of the mpi.h that LAMMPS was built with")
set(mpi_headers ${TUG_LAMMPS_MPI_INCLUDE})
if(NOT mpi_headers)
  find_package(MPI COMPONENTS C)
  if(NOT MPI_C_FOUND)
    message(STATUS "No mpi.h: the LAMMPS plugin is not built (set TUG_LAMMPS_MPI_INCLUDE)")
    return()
  endif()
  set(mpi_headers ${MPI_C_INCLUDE_DIRS})
endif()

add_library(mdtug_lammps MODULE exchange.c images.c plugin.c ranks.c topology.c)
# For kernels/common/images.h, which is inline maths and links to nothing.
target_include_directories(mdtug_lammps PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(mdtug_lammps SYSTEM PRIVATE ${TUG_LAMMPS_INCLUDE} ${mpi_headers})
target_link_libraries(mdtug_lammps PRIVATE mdtug m ${CMAKE_DL_LIBS})

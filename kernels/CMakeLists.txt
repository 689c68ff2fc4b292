# tug_add_kernels(NAME [PUBLIC] CPU files... CUDA files...) makes the static library NAME.
# PUBLIC also puts it into libmdtug_kernels, whose functions the public headers declare.
function(tug_add_kernels name)
  cmake_parse_arguments(arg "PUBLIC" "" "CPU;CUDA" ${ARGN})
  add_library(${name} STATIC ${arg_CPU})
  if(TUG_CUDA AND arg_CUDA)
    target_sources(${name} PRIVATE ${arg_CUDA})
  endif()
  target_link_libraries(${name} PUBLIC tug_base)
  if(NOT arg_PUBLIC)
    return()
  endif()
  target_link_libraries(${name} PUBLIC OpenMP::OpenMP_C)
  if(NOT TARGET mdtug_kernels)
    add_library(mdtug_kernels SHARED $<TARGET_OBJECTS:${name}>)
    target_link_libraries(mdtug_kernels PUBLIC tug_public PRIVATE tug_base OpenMP::OpenMP_C)
    target_link_options(mdtug_kernels PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
    set_target_properties(mdtug_kernels PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  else()
    target_sources(mdtug_kernels PRIVATE $<TARGET_OBJECTS:${name}>)
  endif()
endfunction()

tug_add_kernels(tug_lattice CPU common/lattice.c)
tug_add_kernels(tug_binning PUBLIC CPU binning/api.c binning/cpu.c binning/grid.c
                CUDA binning/cuda.cu)
tug_add_kernels(tug_exchange CPU exchange/cpu.c CUDA exchange/cuda.cu)
tug_add_kernels(tug_steering CPU steering/cpu.c CUDA steering/cuda.cu)
tug_add_kernels(tug_frames CPU frames/cpu.c CUDA frames/cuda.cu)
tug_add_kernels(tug_constraints PUBLIC CPU constraints/api.c constraints/cpu.c
                CUDA constraints/cuda.cu)
tug_add_kernels(tug_pbc PUBLIC
  CPU pbc/api.c pbc/box.c pbc/cpu.c pbc/cpu_center.c pbc/forest.c
      pbc/layout.c pbc/validate.c
  CUDA pbc/cuda.cu pbc/cuda_center.cu pbc/cuda_large.cu)
target_link_libraries(tug_pbc PUBLIC tug_lattice)
target_link_libraries(mdtug_kernels PRIVATE tug_lattice)
# The sums have a binner of their own with no OpenMP, since they enter the engine's process.
tug_add_kernels(tug_sums
  CPU sums/cpu.c sums/cpu_pairs.c sums/list.c sums/summer.c sums/tables.c
      binning/api.c binning/cpu.c binning/grid.c
  CUDA sums/cuda.cu binning/cuda.cu)
target_link_libraries(tug_sums PUBLIC tug_lattice)
target_compile_options(tug_sums PRIVATE "$<$<COMPILE_LANGUAGE:C>:-Wno-unknown-pragmas;-fno-math-errno>")
# Both back ends must round alike. Without trapping, floor() vectorises. Loops are worth
# vectorising, but packing one atom's x and y costs more than it saves.
foreach(family tug_exchange tug_pbc tug_steering tug_sums)
  target_compile_options(${family} PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-trapping-math;-fno-tree-slp-vectorize>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
endforeach()

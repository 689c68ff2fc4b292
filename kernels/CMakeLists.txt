# tug_add_kernels(NAME [PUBLIC] CPU files... CUDA files...) makes the static library NAME.
# PUBLIC also puts it into libmdtug_kernels, whose functions the public headers declare.
function(tug_add_kernels name)
  cmake_parse_arguments(arg "PUBLIC" "" "CPU;CUDA" ${ARGN})
  add_library(${name} STATIC ${arg_CPU})
  if(TUG_CUDA)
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

tug_add_kernels(tug_binning PUBLIC CPU grid.c binner.c cpu/binner.c CUDA cuda/binner.cu)

tug_add_kernels(tug_exchange CPU cpu/exchange.c CUDA cuda/exchange.cu)
tug_add_kernels(tug_steering CPU cpu/steering.c CUDA cuda/steering.cu)
tug_add_kernels(tug_constraints PUBLIC CPU constraints.c cpu/constraints.c CUDA cuda/constraints.cu)
tug_add_kernels(tug_pbc PUBLIC
  CPU pbc/forest.c pbc/geometry.c pbc/layout.c pbc/plan.c pbc/validate.c cpu/pbc.c
      cpu/pbc_center.c
  CUDA cuda/pbc.cu cuda/pbc_center.cu cuda/pbc_large.cu)
# Both back ends must round alike. Without trapping, floor() vectorises. Loops are worth
# vectorising, but packing one atom's x and y costs more than it saves.
target_compile_options(tug_pbc PRIVATE
  "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-trapping-math;-fno-tree-slp-vectorize>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")

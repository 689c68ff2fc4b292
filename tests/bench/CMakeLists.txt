add_library(tug_against_copy STATIC against_copy.c)
target_link_libraries(tug_against_copy PUBLIC tug_test_support OpenMP::OpenMP_C)
foreach(kernels binning constraints)
  add_executable(bench_${kernels} bench_${kernels}.c)
  target_link_libraries(bench_${kernels} PRIVATE tug_against_copy tug_${kernels})
endforeach()

add_executable(bench_files bench_files.c)
target_link_libraries(bench_files PRIVATE tug_test_support tug_molecule)

add_executable(bench_exchange bench_exchange.c)
target_link_libraries(bench_exchange PRIVATE tug_harness)
add_executable(bench_pbc bench_pbc.c)
target_link_libraries(bench_pbc PRIVATE tug_test_support tug_pbc)

add_executable(bench_soak bench_soak.c)
target_link_libraries(bench_soak PRIVATE tug_harness)

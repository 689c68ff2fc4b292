# The engine sees mdtug as any other program does: the public headers and two shared libraries.
add_library(tug_example_engine STATIC
  checkpoint.c
  cpu.c
  domains.c
  dynamics.c
  model.c
  options.c
  setup.c
  solute.c
  steering.c
  water.c
)
target_link_libraries(tug_example_engine PUBLIC mdtug mdtug_kernels OpenMP::OpenMP_C m)
# Without the first two, sqrt and the cutoff test keep the pair loop from becoming vector code.
set_source_files_properties(cpu.c PROPERTIES COMPILE_OPTIONS
                            "-fno-math-errno;-fno-trapping-math;-ffp-contract=fast")
if(TUG_CUDA)
  target_sources(tug_example_engine PRIVATE cuda.cu)
endif()

add_executable(mdtug-engine main.c)
target_link_libraries(mdtug-engine PRIVATE tug_example_engine)

add_library(mdtug_plumed MODULE commands.c input.c integrator.c run.c tracker.c)
# For kernels/common/images.h, which is inline maths and links to nothing.
target_include_directories(mdtug_plumed PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mdtug_plumed PRIVATE mdtug m)
# Engines unload their kernel, which must not take the hook's libraries from under a thread.
target_link_options(mdtug_plumed PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

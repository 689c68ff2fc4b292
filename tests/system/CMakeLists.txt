add_executable(probe_sidecar probe_sidecar.c allocations.c)
target_link_libraries(probe_sidecar PRIVATE tug_sidecar)

add_library(tug_harness STATIC harness.c pull.c toy.c)
target_link_libraries(tug_harness PUBLIC tug_test_support mdtug)
add_dependencies(tug_harness mdtug_command probe_sidecar)

tug_add_test(handshake LABEL core GPU SOURCES test_handshake.c LIBRARIES tug_harness PkgConfig::zmq)
tug_add_test(master LABEL core GPU SOURCES test_master.c LIBRARIES tug_harness)
tug_add_test(needs LABEL core SOURCES test_needs.c LIBRARIES tug_harness tug_molecule)
tug_add_test(steering LABEL core GPU SOURCES test_steering.c allocations.c LIBRARIES tug_harness)
tug_add_test(restraints LABEL clients GPU SOURCES test_restraints.c allocations.c
             LIBRARIES tug_harness)
tug_add_test(restraint_work LABEL clients GPU SOURCES test_restraint_work.c LIBRARIES tug_harness)
tug_add_test(condensed LABEL core GPU SOURCES test_condensed.c LIBRARIES tug_harness)
tug_add_test(loss LABEL faults GPU SOURCES test_loss.c LIBRARIES tug_harness)
tug_add_test(mishaps LABEL faults GPU SOURCES test_mishaps.c LIBRARIES tug_harness)
tug_add_test(stream LABEL stream GPU SOURCES test_stream.c LIBRARIES tug_harness tug_molecule)
tug_add_test(imd LABEL stream GPU SOURCES test_imd.c LIBRARIES tug_harness)

# What `cmake --install` puts in place, besides the Python package's own files.
set_target_properties(tug_public PROPERTIES EXPORT_NAME headers)
set_target_properties(mdtug PROPERTIES EXPORT_NAME hook)
set_target_properties(mdtug_kernels PROPERTIES EXPORT_NAME kernels)
set_target_properties(mdtug_sidecar PROPERTIES EXPORT_NAME sidecar)
install(TARGETS tug_public mdtug mdtug_kernels mdtug_sidecar EXPORT mdtug)
install(DIRECTORY hook/include/mdtug TYPE INCLUDE)

set_target_properties(mdtug-engine PROPERTIES INSTALL_RPATH $ORIGIN/${libraries_from_bin})
install(TARGETS mdtug_command mdtug-engine)

foreach(adapter mdtug_openmm mdtug_openmm_cuda)
  if(TARGET ${adapter})
    set_target_properties(${adapter} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                          INSTALL_RPATH "$ORIGIN;$ORIGIN/${libraries_from_python}")
    install(TARGETS ${adapter} DESTINATION ${TUG_INSTALL_PYTHONDIR}/mdtug)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/mdtug)
write_basic_package_version_file(mdtugConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT mdtug NAMESPACE mdtug:: FILE mdtugConfig.cmake DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/mdtugConfigVersion.cmake DESTINATION ${package})

foreach(adapter mdtug_plumed mdtug_lammps)
  if(TARGET ${adapter})
    set_target_properties(${adapter} PROPERTIES INSTALL_RPATH $ORIGIN)
    install(TARGETS ${adapter} DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()

# Paths start from the file's own folder, so that the installed tree can be moved.
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(tug_install_pkgconfig library description)
  file(CONFIGURE OUTPUT ${library}.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@headers_from_libraries@

Name: @library@
Description: @description@
Version: @PROJECT_VERSION@
Libs: -L${libdir} -l@library@
Cflags: -I${includedir}
]])
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
tug_install_pkgconfig(mdtug "The hook, by which a sidecar attaches to a simulation")
tug_install_pkgconfig(mdtug_kernels "Periodic boundaries, rigid bonds and binning")
tug_install_pkgconfig(mdtug_sidecar "The sidecar, as a library")

install(DIRECTORY docs conf TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(man ${CMAKE_INSTALL_MANDIR})
set(share ${CMAKE_INSTALL_DATADIR})
if(SKBUILD)
  # A wheel keeps all else inside the Python package, but man and Bash look beside the PATH.
  set(share ${SKBUILD_DATA_DIR}/share)
  set(man ${share}/man)
  install(FILES hook/python/_mdtug_programs.py DESTINATION ${TUG_INSTALL_PYTHONDIR})
endif()
install(FILES ${PROJECT_BINARY_DIR}/mdtug.1 DESTINATION ${man}/man1)
install(FILES ${PROJECT_BINARY_DIR}/mdtug.bash DESTINATION ${share}/bash-completion/completions
        RENAME mdtug)

# The folders inside a .deb are settled when the build is configured.
if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The mdtug authors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "steer, wrap and stream a running molecular dynamics simulation")
  set(CPACK_PACKAGE_DESCRIPTION "The sidecar command, its libraries, headers and Python package.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-numpy)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()

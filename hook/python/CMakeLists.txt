set(files __init__.py _arrays.py _bias.py _config.py _control.py _copies.py _hook.py _native.py
          _plugin.py _replica_exchange.py _sidecar.py _table.py ase.py openmm.py py.typed
          torchsim.py)
foreach(file ${files})
  configure_file(mdtug/${file} ${PROJECT_BINARY_DIR}/python/mdtug/${file} COPYONLY)
  install(FILES mdtug/${file} DESTINATION ${TUG_INSTALL_PYTHONDIR}/mdtug)
endforeach()

# Writes a file that holds the way from the package to one of mdtug's folders.
function(add_signpost name when_built when_installed)
  file(WRITE ${PROJECT_BINARY_DIR}/python/mdtug/${name} "${when_built}\n")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name} "${when_installed}\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${TUG_INSTALL_PYTHONDIR}/mdtug)
endfunction()
file(RELATIVE_PATH programs_from_python ${python_folder}/mdtug ${CMAKE_INSTALL_FULL_BINDIR})
add_signpost(library-folder ../../lib ${libraries_from_python})
add_signpost(program-folder ../../bin ${programs_from_python})

# Stands in for a Slicer build tree, so that a test can configure and install the extension.
# As in Slicer, a listed file keeps its path relative to the calling folder, and the whole module folder of the
# build tree is installed. So a file listed as ../name is lost here too.
set(Slicer_USE_FILE ${CMAKE_CURRENT_LIST_DIR}/UseSlicer.cmake)
set(Slicer_EXTENSION_GENERATE_CONFIG ${Slicer_USE_FILE})
set(Slicer_EXTENSION_CPACK ${Slicer_USE_FILE})

function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(ARG "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  if(ARG_UNPARSED_ARGUMENTS OR NOT ARG_NAME OR NOT ARG_SCRIPTS)
    message(FATAL_ERROR "Slicer would not take these arguments: ${ARGN}")
  endif()
  set(modules ${CMAKE_BINARY_DIR}/lib/qt-scripted-modules)
  foreach(file IN LISTS ARG_SCRIPTS ARG_RESOURCES)
    configure_file(${CMAKE_CURRENT_SOURCE_DIR}/${file} ${modules}/${file} COPYONLY)
  endforeach()
  install(DIRECTORY ${modules}/ DESTINATION lib/qt-scripted-modules)
endfunction()

function(slicer_add_python_unittest)
  cmake_parse_arguments(ARG "" "SCRIPT" "" ${ARGN})
  get_filename_component(name ${ARG_SCRIPT} NAME_WE)
  add_test(NAME py_${name} COMMAND Slicer ${ARG_SCRIPT})
endfunction()

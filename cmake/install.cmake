# What the wheel, `cmake --install` and the .deb hold.

if(SKBUILD)
  install(TARGETS stepscope stepscope_shared DESTINATION stepscope)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(stepscope_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                                  EXPORT_NAME stepscope)
target_include_directories(stepscope_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS stepscope)
install(TARGETS stepscope_shared EXPORT stepscope)
install(FILES include/stepscope.h TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stepscope)
install(EXPORT stepscope NAMESPACE stepscope:: FILE stepscope-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(stepscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/stepscope-config-version.cmake DESTINATION ${package_folder})

# Relative to the file itself, so that `cmake --install --prefix` may choose any place.
file(RELATIVE_PATH includes_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR}
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/stepscope.pc.in stepscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/stepscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command describes itself.
function(install_generated kind folder name)
  set(file ${PROJECT_BINARY_DIR}/generated.${kind})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:stepscope>\" --generate ${kind}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()

install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 stepscope.1)
install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions stepscope)
install_generated(zsh ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _stepscope)
install(DIRECTORY docs/ TYPE DOC)
if(ARCHIVE_STATIC_FILE)
  install(FILES /usr/share/doc/libarchive-dev/copyright TYPE DOC RENAME libarchive.copyright OPTIONAL)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Stepscope developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Reads the profiles of jobs that train models on many accelerators, splits\n"
    "each step into compute, waits, input and idle, and plans parallel layouts.")
string(JOIN "" CPACK_DEBIAN_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libcairo2)
include(CPack)

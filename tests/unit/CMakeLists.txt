pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE stepscope_objects PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

target_sources(test_shapes PRIVATE ../fuzz/chrome_outcome.c)
target_sources(test_out_of_memory PRIVATE ../fuzz/bundle.c ../fuzz/unpack.c)
target_link_options(test_out_of_memory PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free)
# --wrap reaches a library only if it is linked statically.
foreach(library jansson sqlite3 yaml zstd)
  find_library(STATIC_${library} lib${library}.a)
  if(STATIC_${library})
    target_link_options(test_out_of_memory PRIVATE
                        LINKER:--whole-archive,${STATIC_${library}},--no-whole-archive)
  endif()
endforeach()

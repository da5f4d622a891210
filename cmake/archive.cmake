# libarchive is linked statically where it can be. Its shared form brings in libxml2 and ICU, 35 MB
# that every run would load and every wheel would carry, for formats that are not read.
pkg_check_modules(ARCHIVE REQUIRED libarchive)
find_library(ARCHIVE_STATIC_FILE libarchive.a HINTS ${ARCHIVE_LIBRARY_DIRS})

target_include_directories(stepscope_objects SYSTEM PRIVATE ${ARCHIVE_INCLUDE_DIRS})
if(ARCHIVE_STATIC_FILE)
  list(REMOVE_ITEM ARCHIVE_STATIC_LIBRARIES archive acl lz4 xml2)
  target_link_libraries(stepscope_objects PUBLIC ${ARCHIVE_STATIC_FILE} ${ARCHIVE_STATIC_LIBRARIES})
  target_link_options(stepscope_shared PRIVATE LINKER:--exclude-libs,ALL)
else()
  target_link_libraries(stepscope_objects PUBLIC ${ARCHIVE_LINK_LIBRARIES})
endif()

cmake_minimum_required(VERSION 3.19)
project(stepscope VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Where the time of each training step goes, and what to change")

option(STEPSCOPE_TESTS "Build the unit tests" OFF)
option(STEPSCOPE_WERROR "Treat warnings as errors" OFF)
option(STEPSCOPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STEPSCOPE_ISAL "Inflate gzip with ISA-L if it is installed, not zlib" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_POSIX_C_SOURCE=200809L _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wformat=2 -Wno-format-nonliteral -Wvla -Wfloat-conversion)
# SSC_ROW sets every column to null before the named ones.
add_compile_options(-Wno-override-init)
if(STEPSCOPE_WERROR)
  add_compile_options(-Werror)
endif()
if(STEPSCOPE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET cminpack jansson libxxhash libzstd sqlite3 yaml-0.1)
if(STEPSCOPE_ISAL)
  pkg_check_modules(ISAL IMPORTED_TARGET libisal)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${command_sources})

add_library(stepscope_objects OBJECT ${library_sources})
target_include_directories(stepscope_objects PUBLIC include src)
target_compile_definitions(stepscope_objects PRIVATE SSC_VERSION="${PROJECT_VERSION}")
target_link_libraries(stepscope_objects PUBLIC PkgConfig::LIBRARIES Threads::Threads m)
if(STEPSCOPE_ISAL AND ISAL_FOUND)
  # For these alone, so that switching to zlib rebuilds little.
  set_source_files_properties(src/api/run.c src/io/deflate.c src/io/inflate.c
                              PROPERTIES COMPILE_DEFINITIONS SSC_HAVE_ISAL)
  target_link_libraries(stepscope_objects PUBLIC PkgConfig::ISAL)
else()
  find_package(ZLIB REQUIRED)
  target_link_libraries(stepscope_objects PUBLIC ZLIB::ZLIB)
endif()

add_library(stepscope_shared SHARED)
target_link_libraries(stepscope_shared PRIVATE stepscope_objects)
set_target_properties(stepscope_shared PROPERTIES OUTPUT_NAME stepscope)

# The command carries the library inside it, so that it can be copied to a cluster alone.
add_executable(stepscope ${command_sources})
target_link_libraries(stepscope PRIVATE stepscope_objects)
if(STEPSCOPE_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # The tests start it thousands of times, and so it starts in two thirds of the time.
  target_link_options(stepscope PRIVATE -no-pie -static-libasan -static-libubsan)
endif()

include(cmake/archive.cmake)
include(cmake/plot.cmake)
include(cmake/page.cmake)
include(cmake/install.cmake)

if(STEPSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()

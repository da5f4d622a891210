add_library(fuzz_support OBJECT bundle.c chrome_outcome.c compare.c exercise.c targets.c unpack.c)
target_link_libraries(fuzz_support PUBLIC stepscope_objects)

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_support stepscope_objects)

file(GLOB folders CONFIGURE_DEPENDS corpus/*)
foreach(folder ${folders})
  get_filename_component(target ${folder} NAME)
  file(GLOB bundles CONFIGURE_DEPENDS ${folder}/*)
  add_test(NAME fuzz_corpus_${target} COMMAND fuzz_replay ${target} ${bundles})
  set_tests_properties(fuzz_corpus_${target} PROPERTIES TIMEOUT 120)
endforeach()

# Every build of the tests compiles this, but only clang can link it.
add_library(fuzz_entry OBJECT fuzzer.c mutate.c)
target_link_libraries(fuzz_entry PUBLIC stepscope_objects)

if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_support stepscope_objects)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  # Only the library's code should count as coverage.
  target_compile_options(fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)
  target_compile_options(fuzz_entry PRIVATE -fno-sanitize=fuzzer-no-link)
endif()

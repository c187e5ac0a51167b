# libFuzzer targets for gpirun's own parsers, under ASan and UBSan. They need clang, whatever
# compiler builds the rest. The tests are short seeded runs; tests/fuzz/run takes longer ones.
find_program(FUZZ_COMPILER clang)
if(FUZZ_COMPILER)
    execute_process(COMMAND ${FUZZ_COMPILER} -fsanitize=fuzzer,address,undefined -x c /dev/null
        -Wl,--unresolved-symbols=ignore-all -o /dev/null RESULT_VARIABLE lacks_runtime ERROR_QUIET)
endif()
if(NOT FUZZ_COMPILER OR lacks_runtime)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/*.c)
foreach(name allocation cmdline hostfile hosts mapping mca options topology)
    list(APPEND sources ${PROJECT_SOURCE_DIR}/launcher/mpirun/${name}.c)
endforeach()
foreach(name launcher/request/program launcher/survey/node pmix/record tests/fuzz/targets)
    list(APPEND sources ${PROJECT_SOURCE_DIR}/${name}.c)
endforeach()
file(GLOB headers ${PROJECT_SOURCE_DIR}/config/*.h ${PROJECT_SOURCE_DIR}/launcher/mpirun/*.h
    ${PROJECT_SOURCE_DIR}/launcher/survey/node.h ${PROJECT_SOURCE_DIR}/pmix/record.h)

add_custom_command(OUTPUT fuzz DEPENDS ${sources} ${headers} VERBATIM
    COMMAND ${FUZZ_COMPILER} -std=gnu11 -D_GNU_SOURCE
        -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -I${PROJECT_SOURCE_DIR} -gline-tables-only
        -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all ${GLIB_CFLAGS} ${INIH_CFLAGS}
        ${HWLOC_CFLAGS} ${sources} ${GLIB_LDFLAGS} ${INIH_LDFLAGS} ${HWLOC_LDFLAGS} -o fuzz)
add_custom_target(fuzzer ALL DEPENDS fuzz)

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(target ${targets})
    add_test(NAME fuzz-${target} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run
        ${PROJECT_BINARY_DIR} ${target} -seed=1 -runs=500)
    set_tests_properties(fuzz-${target} PROPERTIES LABELS fuzz)
endforeach()

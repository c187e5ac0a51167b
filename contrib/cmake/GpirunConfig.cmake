# find_package(Gpirun) gives:
#
#   gpirun_add_test(NAME name WORLD_SIZE n [SKIP_IF_TOO_FEW_GPUS] [OPTIONS option...]
#                   COMMAND program-or-target [argument...])
#
# With too few GPUs the test fails with "num_gpus (1) < world_size (2)" before any rank starts, or
# is skipped if it, or the cache variable GPIRUN_SKIP_IF_TOO_FEW_GPUS, says so.
find_program(GPIRUN_EXECUTABLE gpirun HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" REQUIRED)
option(GPIRUN_SKIP_IF_TOO_FEW_GPUS "Skip the GPU tests that this machine has too few GPUs for" OFF)

function(gpirun_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 test SKIP_IF_TOO_FEW_GPUS "NAME;WORLD_SIZE" "OPTIONS;COMMAND")
    list(POP_FRONT test_COMMAND program)
    if(TARGET "${program}")
        set(program "$<TARGET_FILE:${program}>")
    endif()
    # Whatever an INI file says, a test must not pass on fewer ranks than it asked for.
    add_test(NAME ${test_NAME} COMMAND "${GPIRUN_EXECUTABLE}" --fit rewrite -np ${test_WORLD_SIZE}
        ${test_OPTIONS} "${program}" ${test_COMMAND})
    set_tests_properties(${test_NAME} PROPERTIES PROCESSORS ${test_WORLD_SIZE} RESOURCE_LOCK gpus)
    if(test_SKIP_IF_TOO_FEW_GPUS OR GPIRUN_SKIP_IF_TOO_FEW_GPUS)
        set_tests_properties(${test_NAME} PROPERTIES
            SKIP_REGULAR_EXPRESSION "gpirun: error\\[too-few-gpus\\]")
    endif()
endfunction()

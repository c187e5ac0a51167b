test_program(predict bin predict predict.c)
target_link_libraries(predict launcher)
test_library(any-cpu differential any_cpu.so any_cpu.c)

# Quick samples. `cmake --build build --target differential` runs the long ones.
add_custom_target(differential)
foreach(prefix ${GPIRUN_TEST_MPI})
    execute_process(COMMAND ${prefix}/bin/mpirun --version OUTPUT_VARIABLE version)
    string(REGEX MATCH "[0-9]+" major "${version}")
    set(run ${CLUSTER} ${PROJECT_BINARY_DIR} ${prefix} 3
        python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/differential.py)
    add_test(NAME differential-model-ompi${major} COMMAND ${run} model --cases 40)
    add_test(NAME differential-launch-ompi${major} COMMAND ${run} launch --cases 12)
    set_tests_properties(differential-model-ompi${major} differential-launch-ompi${major}
        PROPERTIES LABELS cluster TIMEOUT 600)
    add_custom_command(TARGET differential POST_BUILD USES_TERMINAL
        COMMAND ${run} model --cases 1000
        COMMAND ${run} launch --cases 200)
endforeach()

# A real Slurm, started inside a test cluster from the packages that contrib/install-deps unpacks.
set(slurm ${GPIRUN_DEPS}/slurm)
if(NOT GPIRUN_DEPS OR NOT IS_DIRECTORY ${slurm})
    return()
endif()
foreach(prefix ${GPIRUN_TEST_MPI})
    execute_process(COMMAND ${prefix}/bin/mpirun --version OUTPUT_VARIABLE version)
    string(REGEX MATCH "[0-9]+" major "${version}")
    add_test(NAME slurm-ompi${major} COMMAND ${CLUSTER} ${PROJECT_BINARY_DIR} ${prefix} 3
        ${CMAKE_CURRENT_SOURCE_DIR}/with-slurm ${slurm} bats ${CMAKE_CURRENT_SOURCE_DIR}/slurm.bats)
    set_tests_properties(slurm-ompi${major} PROPERTIES
        LABELS cluster TIMEOUT 600 ENVIRONMENT CLUSTER_KEEP=${slurm})
endforeach()

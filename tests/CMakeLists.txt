set(GPIRUN_TEST_MPI /usr CACHE STRING "Prefixes of the Open MPI installations to test against")
set(GPIRUN_DEPS "" CACHE PATH "The folder that contrib/install-deps filled")
set(CLUSTER ${CMAKE_CURRENT_SOURCE_DIR}/cluster/cluster)

# test_library(TARGET FOLDER FILE_NAME SOURCE...): a shared library, under the name that NVIDIA's has.
function(test_library target folder file_name)
    add_library(${target} SHARED ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file_name}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${folder})
endfunction()

# test_program(TARGET FOLDER FILE_NAME SOURCE...): bin/ and mpiMAJOR/ are on a test cluster's PATH.
function(test_program target folder file_name)
    add_executable(${target} ${ARGN})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name}
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${folder})
endfunction()

test_library(sim-cuda driver libcuda.so.1 sim/cuda.c)
test_library(sim-nvml driver libnvidia-ml.so.1 sim/nvml.c)
test_library(sim-stub stubs libcuda.so.1 sim/stub.c)
test_library(sim-nccl-version nccl-version libnccl.so.2 sim/nccl_version.c)
test_library(linger lib linger.so programs/linger.c)
test_program(show bin show programs/show.c)
test_program(nccl-show bin nccl-show programs/show.c)
target_link_libraries(nccl-show -Wl,--no-as-needed sim-nccl-version)

# Each bats file in cluster/ runs once for each Open MPI, in a cluster of its own.
file(GLOB suites CONFIGURE_DEPENDS cluster/*.bats)
foreach(prefix ${GPIRUN_TEST_MPI})
    execute_process(COMMAND ${prefix}/bin/mpirun --version OUTPUT_VARIABLE version)
    string(REGEX MATCH "[0-9]+" major "${version}")
    foreach(part compile link)
        execute_process(COMMAND ${prefix}/bin/mpicc --showme:${part} OUTPUT_VARIABLE flags)
        separate_arguments(mpi_${part} UNIX_COMMAND "${flags}")
    endforeach()
    list(TRANSFORM mpi_compile REPLACE "^-I" "-isystem")
    foreach(program all_reduce_perf spawner)
        test_program(${program}-${major} mpi${major} ${program} programs/${program}.c)
        target_compile_options(${program}-${major} PRIVATE ${mpi_compile})
        target_link_libraries(${program}-${major} ${mpi_link} ${CMAKE_DL_LIBS})
    endforeach()
    foreach(suite ${suites})
        get_filename_component(name ${suite} NAME_WE)
        add_test(NAME ${name}-ompi${major}
            COMMAND ${CLUSTER} ${PROJECT_BINARY_DIR} ${prefix} 3 env TMPDIR=/run/host bats ${suite})
        set_tests_properties(${name}-ompi${major} PROPERTIES LABELS cluster TIMEOUT 300)
    endforeach()
endforeach()

if(EXISTS ${GPIRUN_DEPS}/ompi5-early/complete)
    add_test(NAME releases-ompi5-early COMMAND ${CLUSTER} ${PROJECT_BINARY_DIR}
        ${GPIRUN_DEPS}/ompi5-early 3 env TMPDIR=/run/host bats ${CMAKE_CURRENT_SOURCE_DIR}/cluster/releases.bats)
    set_tests_properties(releases-ompi5-early PROPERTIES LABELS cluster TIMEOUT 300)
endif()

# Every other kind of test has a folder with its own CMakeLists.txt.
file(GLOB kinds CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(kind ${kinds})
    get_filename_component(folder ${kind} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

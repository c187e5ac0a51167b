# ctest -L hardware: the only tests that use a real GPU.
set(check ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:gpirun>)
add_test(NAME hardware-survey COMMAND ${check})

set(roots /usr/local/cuda ${GPIRUN_DEPS}/nccl)
find_path(TOOLKIT_HEADERS cuda_runtime_api.h HINTS ${roots} PATH_SUFFIXES include)
find_path(NCCL_HEADERS nccl.h HINTS ${roots} PATH_SUFFIXES include)
find_library(CUDART cudart HINTS ${roots} PATH_SUFFIXES lib lib64)
find_library(NCCL nccl HINTS ${roots} PATH_SUFFIXES lib lib64)
find_package(MPI COMPONENTS C QUIET)
if(TOOLKIT_HEADERS AND NCCL_HEADERS AND CUDART AND NCCL AND MPI_FOUND)
    add_executable(nccl_sum nccl_sum.c)
    target_include_directories(nccl_sum SYSTEM PRIVATE ${TOOLKIT_HEADERS} ${NCCL_HEADERS})
    target_link_libraries(nccl_sum MPI::MPI_C ${CUDART} ${NCCL})
    add_test(NAME hardware-nccl COMMAND ${check} $<TARGET_FILE:nccl_sum>)
endif()

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES LABELS hardware SKIP_RETURN_CODE 77)

# Needs NVIDIA's headers: from a toolkit, or from conda-forge by contrib/install-deps.
set(roots ${GPIRUN_DEPS}/cuda/targets/${CMAKE_SYSTEM_PROCESSOR}-linux ${GPIRUN_DEPS}/nccl /usr/local/cuda)
foreach(header cuda nvml nccl)
    find_path(${header}_FOLDER ${header}.h HINTS ${roots} PATH_SUFFIXES include)
endforeach()
find_path(CRT_FOLDER crt/host_config.h HINTS ${roots} PATH_SUFFIXES include)
find_file(CUDA_STUB libcuda.so HINTS ${roots} PATH_SUFFIXES lib/stubs lib64/stubs NO_DEFAULT_PATH)
if(NOT (cuda_FOLDER AND nvml_FOLDER AND nccl_FOLDER AND CRT_FOLDER AND CUDA_STUB))
    add_test(NAME abi COMMAND echo "NVIDIA's headers are not all here")
    set_tests_properties(abi PROPERTIES SKIP_REGULAR_EXPRESSION .)
    return()
endif()

add_custom_command(OUTPUT names.inc DEPENDS list-names ${PROJECT_SOURCE_DIR}/pmix/nvidia.h
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/list-names ${PROJECT_SOURCE_DIR}/pmix/nvidia.h names.inc)
add_custom_target(abi-names DEPENDS names.inc)
foreach(side own real)
    add_executable(layout-${side} layout.c)
    add_dependencies(layout-${side} abi-names)
    target_include_directories(layout-${side} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_compile_definitions(layout-real PRIVATE GPIRUN_REAL_HEADERS)
target_include_directories(layout-real SYSTEM PRIVATE
    ${cuda_FOLDER} ${nvml_FOLDER} ${nccl_FOLDER} ${CRT_FOLDER})
add_test(NAME abi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check
    $<TARGET_FILE:layout-own> $<TARGET_FILE:layout-real> $<TARGET_FILE:gpirun> ${CUDA_STUB})

cmake_minimum_required(VERSION 3.18)
project(gpirun VERSION 0.1.0 DESCRIPTION "A GPU-aware drop-in for Open MPI's mpirun" LANGUAGES C)

option(GPIRUN_TESTS "Build the tests and the simulated cluster" ON)
option(GPIRUN_WERROR "Treat warnings as errors" OFF)
option(GPIRUN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wundef -Wvla $<$<BOOL:${GPIRUN_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(OUTPUT REQUIRED IMPORTED_TARGET jansson smartcols)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(PMIX REQUIRED IMPORTED_TARGET pmix)

# The build tree has the layout of an installation, where gpirun finds its node programs relative
# to itself.
set(TOOLS_FOLDER libexec/gpirun)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

function(gpirun_sanitize target)
    if(GPIRUN_SANITIZE)
        set(flags -fsanitize=address,undefined -fno-sanitize-recover=all)
        target_compile_options(${target} PUBLIC ${flags})
        target_link_options(${target} PUBLIC ${flags})
    endif()
endfunction()

function(gpirun_program target folder)
    add_executable(${target} ${ARGN})
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} DESTINATION ${folder})
endfunction()

add_subdirectory(config)
add_subdirectory(pmix)
add_subdirectory(launcher)
add_subdirectory(contrib)
if(GPIRUN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

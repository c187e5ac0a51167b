file(GLOB step_sources CONFIGURE_DEPENDS */*.c)
list(FILTER step_sources EXCLUDE REGEX "/rank/[^/]*$")
add_library(launcher STATIC decide.c help.c launch.c rank/directives.c ${step_sources})
target_link_libraries(launcher PUBLIC config survey_common PkgConfig::OUTPUT PkgConfig::HWLOC)
target_compile_definitions(launcher PUBLIC
    GPIRUN_VERSION="${PROJECT_VERSION}" TOOLS_FROM_BIN="../${TOOLS_FOLDER}")

gpirun_program(gpirun bin main.c)
target_link_libraries(gpirun launcher)

gpirun_program(gpirun-rank ${TOOLS_FOLDER} rank/main.c rank/stderr_keeper.c)
target_link_libraries(gpirun-rank survey_common)

# A hash of the node programs, by which a host's copy is known to be of this very build.
set(id_file ${PROJECT_BINARY_DIR}/${TOOLS_FOLDER}/id)
add_custom_command(OUTPUT ${id_file} DEPENDS gpirun-probe gpirun-rank VERBATIM
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/${TOOLS_FOLDER}
    COMMAND sh -c "cat gpirun-rank gpirun-probe | sha256sum | cut -c1-16 >id")
add_custom_target(tools-id ALL DEPENDS ${id_file})
install(FILES ${id_file} DESTINATION ${TOOLS_FOLDER})

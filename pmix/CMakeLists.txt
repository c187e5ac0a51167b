# Shared by the launcher and the node programs, so on libc alone.
add_library(survey_common STATIC basics.c interfaces.c machine.c record.c)
gpirun_sanitize(survey_common)

file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.c selftest/*.c)
gpirun_program(gpirun-probe ${TOOLS_FOLDER} board.c ${probe_sources})
target_link_libraries(gpirun-probe
    survey_common PkgConfig::PMIX PkgConfig::HWLOC Threads::Threads ${CMAKE_DL_LIBS})

add_executable(gpirun-generate generate.c)
target_link_libraries(gpirun-generate launcher)

# generate(KIND_OR_TEMPLATE PATH): builds and installs share/PATH.
function(generate source path)
    set(output ${PROJECT_BINARY_DIR}/share/${path})
    get_filename_component(folder ${path} DIRECTORY)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
    add_custom_command(OUTPUT ${output} DEPENDS gpirun-generate ${ARGN}
        COMMAND gpirun-generate ${source} > ${output})
    string(MAKE_C_IDENTIFIER ${path} target)
    add_custom_target(${target} ALL DEPENDS ${output})
    install(FILES ${output} DESTINATION share/${folder})
endfunction()

set(pages ${PROJECT_SOURCE_DIR}/docs/man)
generate(${pages}/gpirun.1.in man/man1/gpirun.1 ${pages}/gpirun.1.in)
generate(${pages}/gpirun.ini.5.in man/man5/gpirun.ini.5 ${pages}/gpirun.ini.5.in)
generate(bash bash-completion/completions/gpirun)
generate(zsh zsh/vendor-completions/_gpirun)
generate(fish fish/vendor_completions.d/gpirun.fish)

# On PATH ahead of Open MPI, this folder makes gpirun stand in for mpirun.
set(stand_in ${PROJECT_BINARY_DIR}/${TOOLS_FOLDER}/stand-in)
file(MAKE_DIRECTORY ${stand_in})
foreach(name mpirun mpiexec)
    file(CREATE_LINK ../../../bin/gpirun ${stand_in}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${stand_in} DESTINATION ${TOOLS_FOLDER})

install(FILES cmake/GpirunConfig.cmake DESTINATION share/cmake/Gpirun)
install(FILES pytest/pytest_gpirun.py slurm/train.sbatch DESTINATION share/gpirun)
install(DIRECTORY modulefiles DESTINATION share/gpirun)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/gpirun/docs PATTERN man EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
    ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/gpirun)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gpirun maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin (>= 4.1), openssh-client")
include(CPack)

test_program(plan-many bin plan-many plan_many.c)
target_link_libraries(plan-many launcher)
foreach(major 4 5)
    add_test(NAME ten-thousand-hosts-${major}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:plan-many> ${major})
endforeach()

# Past 64 hosts, mpirun's daemons start each other and gpirun shares no connections.
foreach(prefix ${GPIRUN_TEST_MPI})
    get_filename_component(name ${prefix} NAME)
    add_test(NAME seventy-hosts-${name}
        COMMAND ${CLUSTER} ${PROJECT_BINARY_DIR} ${prefix} 70 ${CMAKE_CURRENT_SOURCE_DIR}/seventy-hosts)
    set_tests_properties(seventy-hosts-${name} PROPERTIES LABELS cluster TIMEOUT 300 RUN_SERIAL ON)
endforeach()

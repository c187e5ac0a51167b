add_executable(explain-unit unit.c)
target_link_libraries(explain-unit launcher)
target_compile_definitions(explain-unit PRIVATE MESSAGES="${CMAKE_CURRENT_SOURCE_DIR}/messages.txt")
add_test(NAME explain-unit COMMAND explain-unit)

foreach(suite logs relay)
    add_test(NAME explain-${suite} COMMAND bats ${CMAKE_CURRENT_SOURCE_DIR}/${suite}.bats)
    set_tests_properties(explain-${suite} PROPERTIES TIMEOUT 300
        ENVIRONMENT "GPIRUN=$<TARGET_FILE:gpirun>")
endforeach()

test_program(fit-properties fit fit-properties properties.c sample.c)
target_link_libraries(fit-properties launcher)
add_test(NAME fit-properties COMMAND fit-properties)

add_test(NAME glue COMMAND ${CLUSTER} ${PROJECT_BINARY_DIR} /usr 0 bats ${CMAKE_CURRENT_SOURCE_DIR}/glue.bats)
add_test(NAME packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packages ${PROJECT_BINARY_DIR})
set_tests_properties(glue packages PROPERTIES LABELS "cluster;ship" TIMEOUT 400)

test_program(busy-threads bin busy-threads busy_threads.c)
target_link_libraries(busy-threads Threads::Threads)

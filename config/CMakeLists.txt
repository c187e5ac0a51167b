add_library(config STATIC config.c ini.c input.c list.c memory_file.c pool.c ranges.c settings.c)
target_link_libraries(config PUBLIC PkgConfig::GLIB PRIVATE PkgConfig::INIH)
gpirun_sanitize(config)
install(FILES gpirun.ini.example DESTINATION share/doc/gpirun)

add_executable(unit main.c cmdline.c hostfile.c ini.c quote.c ranges.c record.c)
target_link_libraries(unit launcher)
add_test(NAME unit COMMAND unit --seed=R02S00000001000000020000000300000004)

# The settings table of the manual is written from SETTING_TABLE: build the target settings-docs.
add_executable(settings-table settings_table.c)
target_link_libraries(settings-table config)
set(page ${PROJECT_SOURCE_DIR}/docs/configuration.md)
add_test(NAME settings-docs COMMAND settings-table --check ${page})
add_custom_target(settings-docs COMMAND settings-table --write ${page})
set_tests_properties(unit settings-docs PROPERTIES LABELS unit)

add_executable(cakd_command
  arguments.c build_command.c describe.c encoder_commands.c eval_command.c info_command.c main.c
  generate_command.c option_table.c
  option_values.c process.c progress_display.c query_commands.c readable.c study_command.c)
target_link_libraries(cakd_command PRIVATE cakd cakd_text PkgConfig::JANSSON m)
set_target_properties(cakd_command PROPERTIES OUTPUT_NAME cakd
                                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# cakd_printed(FILE PROGRAM)
#
# Builds PROGRAM.c against the command's own tables, and keeps what it prints beside the command.
function(cakd_printed file program)
  add_executable(cakd_${program} ${program}.c)
  target_link_libraries(cakd_${program} PRIVATE cakd_cli)
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/${file} DEPENDS cakd_${program} VERBATIM
                     COMMAND cakd_${program} > ${PROJECT_BINARY_DIR}/${file})
  add_custom_target(cakd_print_${program} ALL DEPENDS ${PROJECT_BINARY_DIR}/${file})
endfunction()

cakd_printed(cakd.1 man_page)
cakd_printed(cakd.bash completion)
target_compile_definitions(cakd_man_page PRIVATE CAKD_VERSION="${PROJECT_VERSION}")

# Read by CPack as it runs. The tarball takes what git tracks, and none of the builds, data and
# results that may lie in a checkout.
if(NOT CPACK_PACKAGE_FILE_NAME STREQUAL CPACK_SOURCE_PACKAGE_FILE_NAME)
  return()
endif()

execute_process(COMMAND git ls-files --error-unmatch . WORKING_DIRECTORY ${CPACK_CAKD_SOURCE_DIR}
                OUTPUT_VARIABLE tracked OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "The source tarball is made from a git checkout")
endif()

set(stage ${CPACK_PACKAGE_DIRECTORY}/_CPack_Packages/tracked)
file(REMOVE_RECURSE ${stage})
string(REPLACE "\n" ";" tracked "${tracked}")
foreach(path IN LISTS tracked)
  get_filename_component(folder ${path} DIRECTORY)
  file(COPY ${CPACK_CAKD_SOURCE_DIR}/${path} DESTINATION ${stage}/${folder})
endforeach()
set(CPACK_INSTALLED_DIRECTORIES ${stage} /)
set(CPACK_IGNORE_FILES "")

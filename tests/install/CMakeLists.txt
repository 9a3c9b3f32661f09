add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)

# A sanitized library loads only into programs that are built likewise.
if(NOT CAKD_SANITIZE)
  add_test(NAME test_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_install.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(test_install PROPERTIES TIMEOUT 300 PROCESSORS 2 ENVIRONMENT
                       "${ONE_NODE_MPI};MPIEXEC=${MPIEXEC_EXECUTABLE};MPICC=${MPI_C_COMPILER}")
endif()

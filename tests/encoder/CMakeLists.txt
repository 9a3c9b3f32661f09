find_package(Threads REQUIRED)

add_library(encoder_oracle STATIC oracle.c samples.c)
target_include_directories(encoder_oracle PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(encoder_oracle PUBLIC cakd_encoder PkgConfig::CMOCKA)

cakd_test(test_encoder_layers USES encoder_oracle)
cakd_test(test_encoder_notation USES cakd_encoder)
cakd_test(test_encoder_ops USES encoder_oracle)
cakd_test(test_encoder_peers USES encoder_oracle Threads::Threads)
cakd_test(test_encoder_threads USES encoder_oracle)
cakd_test(test_encoder_training USES encoder_oracle)

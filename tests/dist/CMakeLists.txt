add_library(dist_testing STATIC dist_testing.c)
target_link_libraries(dist_testing PUBLIC cakd_dist brute_force test_ranks)

cakd_test(test_search USES dist_testing RANKS 1 2 3)
cakd_test(test_growth USES dist_testing RANKS 1 3)
cakd_test(test_methods USES dist_testing RANKS 1 3)
cakd_test(test_kmeans USES dist_testing RANKS 1 3)
cakd_test(test_binding USES dist_testing RANKS 2)
set_property(TEST test_binding_on_2 APPEND PROPERTY ENVIRONMENT OMP_PROC_BIND=true)

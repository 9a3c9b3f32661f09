cakd_test(test_base USES cakd_base)
cakd_test(test_threads USES cakd_base)

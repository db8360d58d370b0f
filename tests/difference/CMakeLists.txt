vxr_test(difference SOURCES oracle.c)
vxr_test(difference_rules)

set(moving_tests ${PROJECT_SOURCE_DIR}/tests/moving)
vxr_bench(moving SOURCES ${moving_tests}/scores.c ${moving_tests}/stage.c)

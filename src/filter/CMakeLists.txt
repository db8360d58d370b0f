include(median.cmake)

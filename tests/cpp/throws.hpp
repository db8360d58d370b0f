#ifndef TESTS_CPP_THROWS_HPP
#define TESTS_CPP_THROWS_HPP

#include <voxrig/voxrig.hpp>

#include "support/test.h"

/* The statement throws a vxr::error with this status, whose message holds each of the words. */
#define assert_throws(statement, expected, ...)                                                    \
    assert_fails(vxr::status_of([&] { statement; }), expected, __VA_ARGS__)

#endif

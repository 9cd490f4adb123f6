find_package(GTest REQUIRED)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET tailwise_server)
  list(FILTER test_sources EXCLUDE REGEX "/(store|server)/[^/]*$")
endif()
add_executable(tailwise_tests ${test_sources})
target_include_directories(tailwise_tests PRIVATE .)
target_link_libraries(tailwise_tests PRIVATE tailwise tailwise_internal GTest::gtest_main
                                             $<TARGET_NAME_IF_EXISTS:tailwise_server>)
add_test(NAME tailwise_tests COMMAND tailwise_tests --gtest_brief=1)

# For ThreadSanitizer, which has nothing to find in the others.
add_executable(tailwise_thread_tests EXCLUDE_FROM_ALL agent/conformance_test.cpp
                                                      agent/threads_test.cpp)
target_link_libraries(tailwise_thread_tests PRIVATE tailwise tailwise_internal GTest::gtest_main)

add_executable(tailwise_round rounds/round.cpp)
target_link_libraries(tailwise_round PRIVATE tailwise tailwise_internal)

add_executable(tailwise_logs logs.cpp)
target_link_libraries(tailwise_logs PRIVATE tailwise tailwise_internal)

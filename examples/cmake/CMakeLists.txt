cmake_minimum_required(VERSION 3.20)
project(acme LANGUAGES C CXX)

find_package(rulec 0.1 REQUIRED)

add_executable(acme-schedule schedule.cpp)
target_link_libraries(acme-schedule PRIVATE rulec::rulec)
rulec_target_rules(acme-schedule NAME acme_rules FILES acme.rule)

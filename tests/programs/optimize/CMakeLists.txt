# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.13)
project(app C CXX)
add_library(work SHARED library.c)
set_target_properties(work PROPERTIES VERSION 1.2.3)
add_library(plugin MODULE plugin.cc)
add_executable(app main.c)
target_link_libraries(app work dl)

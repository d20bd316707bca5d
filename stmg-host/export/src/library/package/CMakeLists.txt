if(ESP_PLATFORM)
  idf_component_register(SRCS {{SOURCE_FILES}} INCLUDE_DIRS src)
  return()
endif()

cmake_minimum_required(VERSION 3.13...3.31)
project({{name}} LANGUAGES C)

add_library({{name}} STATIC {{SOURCE_FILES}})
target_include_directories({{name}} PUBLIC src)
target_compile_features({{name}} PUBLIC c_std_99)
# With --gc-sections, a program then pays only for the calls that it makes.
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
  target_compile_options({{name}} PRIVATE -ffunction-sections -fdata-sections)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_CROSSCOMPILING)
  add_executable({{name}}_example examples/desktop/main.c)
  target_link_libraries({{name}}_example PRIVATE {{name}})
endif()

if(ESP_PLATFORM)
  idf_component_register(SRCS $SOURCE_FILES INCLUDE_DIRS src)
  return()
endif()

cmake_minimum_required(VERSION 3.13...3.31)
project(NAME LANGUAGES C)

add_library(NAME STATIC $SOURCE_FILES)
target_include_directories(NAME PUBLIC src)
target_compile_features(NAME PUBLIC c_std_99)
# With --gc-sections, a program then pays only for the calls that it makes.
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
  target_compile_options(NAME PRIVATE -ffunction-sections -fdata-sections)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_CROSSCOMPILING)
  add_executable(NAME_example examples/desktop/main.c)
  target_link_libraries(NAME_example PRIVATE NAME)
endif()

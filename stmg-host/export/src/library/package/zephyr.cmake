zephyr_include_directories(../src)

zephyr_library_named({{name}}_stmg)
foreach(source {{SOURCE_FILES}})
  zephyr_library_sources(${CMAKE_CURRENT_LIST_DIR}/../${source})
endforeach()

# Name this folder in EXTRA_ZEPHYR_MODULES, or its repository in west.yml, and set CONFIG_FIXVOX=y.
if(CONFIG_FIXVOX)
  string(REPLACE "[" "[[]" here "${CMAKE_CURRENT_LIST_DIR}")  # as a pattern
  file(GLOB sources RELATIVE "${CMAKE_CURRENT_LIST_DIR}" CONFIGURE_DEPENDS "${here}/src/*.c")
  zephyr_include_directories(include)
  zephyr_library_named(fixvox)
  zephyr_library_sources(${sources})
endif()

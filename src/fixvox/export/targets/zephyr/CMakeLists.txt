# Name this folder in your west.yml or in EXTRA_ZEPHYR_MODULES, and set CONFIG_FIXVOX=y.
if(CONFIG_FIXVOX)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/src/*.c")
  zephyr_include_directories(include)
  zephyr_library_named(fixvox)
  zephyr_library_sources(${sources})
endif()

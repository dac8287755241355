# west build -b nrf52840dk/nrf52840 <this folder>
# Another board needs an overlay in boards/ that labels its PDM device dmic_dev.
cmake_minimum_required(VERSION 3.20)

get_filename_component(speech_module "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
list(APPEND EXTRA_ZEPHYR_MODULES "${speech_module}")
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(fixvox_microphone)

target_sources(app PRIVATE src/main.c)

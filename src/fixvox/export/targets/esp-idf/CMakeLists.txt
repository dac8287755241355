# Put this folder in your project's components/, or add it to EXTRA_COMPONENT_DIRS.
idf_component_register(SRC_DIRS "src" INCLUDE_DIRS "include")

# A new project builds at -Og, which may not keep up with the microphone.
target_compile_options(${COMPONENT_LIB} PRIVATE -O2)

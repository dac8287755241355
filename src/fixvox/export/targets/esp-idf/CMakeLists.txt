# Put this folder in your project's components/, or add it to EXTRA_COMPONENT_DIRS.
idf_component_register(SRC_DIRS "src" INCLUDE_DIRS "include")

# SRC_DIRS is read once, so look again when another image is exported here.
file(GLOB images CONFIGURE_DEPENDS src/*_model.c)

# A new project builds at -Og, which may not keep up with the microphone.
target_compile_options(${COMPONENT_LIB} PRIVATE -O2)

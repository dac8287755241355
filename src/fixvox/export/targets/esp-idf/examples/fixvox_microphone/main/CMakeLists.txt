# With no REQUIRES, main may use every component, whatever the exported folder is called.
idf_component_register(SRCS "main.c")

"""The toolchains that an export can be for. Each has a folder of the files that it starts with."""

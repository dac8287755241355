from setuptools import find_packages, setup

# Mapped, not linked: a symbolic link survives neither an sdist nor a Windows checkout.
BUNDLED = {"fixvox.csrc": "csrc", "fixvox.models": "models"}

setup(
    package_dir={"": "src", **BUNDLED},
    packages=[*find_packages("src"), *BUNDLED],
    package_data={
        "fixvox": ["py.typed", "export/templates/*", "export/targets/*/**/*"],
        "fixvox.csrc": ["**/*.c", "**/*.h", "LICENSE"],
        "fixvox.models": ["**/*"],
    },
    cffi_modules=["csrc/build_ffi.py:core", "csrc/build_ffi.py:core64"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)

#include "KIND_example.c"

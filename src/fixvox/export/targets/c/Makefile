# make          the library, and each image's example and self-test
# make test     runs the self-tests
# For a device: make libfixvox.a CC=arm-none-eabi-gcc AR=arm-none-eabi-ar \
#                   CFLAGS="-O2 -mcpu=cortex-m4 -mthumb"

CFLAGS ?= -O2 -Wall -Wextra
NAMES := $(patsubst %_selftest.c,%,$(wildcard *_selftest.c))
OBJECTS := fixvox.o $(NAMES:=_model.o)
SELFTESTS := $(NAMES:=_selftest)
PROGRAMS := $(SELFTESTS) $(basename $(wildcard *_example.c))

all: libfixvox.a $(PROGRAMS)

libfixvox.a: $(OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

$(OBJECTS): %.o: %.c %.h fixvox.h
	$(CC) -std=c99 -ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(PROGRAMS): %: %.c libfixvox.a
	$(CC) -std=c99 $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

test check: $(SELFTESTS)
	@for program in $^; do ./$$program || exit 1; done

clean:
	$(RM) $(OBJECTS) libfixvox.a $(PROGRAMS)

.PHONY: all test check clean

CFLAGS ?= -O2
# Symbols name the phases. The prefix map keeps this folder's path out of the binary.
REQUIRED_CFLAGS := -std=c11 -Wall -Wextra -g -ffile-prefix-map=$(CURDIR)=.
OBJECTS := $(patsubst src/%.c,build/%.o,$(sort $(wildcard src/*.c)))

build/minic: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

build/%.o: src/%.c src/minic.h
	@mkdir -p build
	$(CC) $(REQUIRED_CFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: clean
clean:
	rm -rf build

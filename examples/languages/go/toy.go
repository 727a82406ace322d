package main

import (
	"fmt"
	"os"
	"strings"
)

const RECHECKS = 0

type statement struct{ name, left, right string }

type checker struct{ known map[string]bool }

// The lines come from another goroutine, so the phase is left and resumed for each.
//
//go:noinline
func parseProgram(text string) (program []*statement) {
	lines := make(chan string, 16)
	go func() {
		for _, line := range strings.Split(strings.TrimSpace(text), "\n") {
			lines <- line
		}
		close(lines)
	}()
	for line := range lines {
		words := strings.Fields(line)
		program = append(program, &statement{words[0], words[2], words[4]})
	}
	return program
}

// It recurses, so the goroutine's stack grows and moves.
func (c *checker) countUnknown(program []*statement) int {
	if len(program) == 0 {
		return 0
	}
	unknown := c.isUnknown(program[0].left) + c.isUnknown(program[0].right)
	c.known[program[0].name] = true
	return unknown + c.countUnknown(program[1:])
}

func (c *checker) isUnknown(name string) int {
	if c.known[name] {
		return 0
	}
	return 1
}

//go:noinline
func (c *checker) checkNames(program []*statement) int {
	unknown := c.countUnknown(program)
	for i := 0; i < RECHECKS; i++ {
		unknown += c.isUnknown(program[i%len(program)].name)
	}
	return unknown
}

func main() {
	text, _ := os.ReadFile(os.Args[1])
	program := parseProgram(string(text))
	lines := []string{fmt.Sprintf("; %d unknown", (&checker{map[string]bool{}}).checkNames(program))}
	os.Stat("/proc/phasewatch/emit")
	for _, each := range program {
		lines = append(lines, fmt.Sprintf("add %s, %s, %s", each.name, each.left, each.right))
	}
	fmt.Println(strings.Join(lines, "\n"))
}

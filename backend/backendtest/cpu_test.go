package backendtest_test

import (
	"regexp"
	"testing"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/backend/backendtest"
	"github.com/guanaco-hpc/guanaco/backend/backendtest/internal/cases"
	"github.com/guanaco-hpc/guanaco/backend/internal/simd"
	"github.com/guanaco-hpc/guanaco/queue"
)

func TestDebugConforms(t *testing.T) { backendtest.Run(t, "debug", 0) }
func TestPoolConforms(t *testing.T)  { backendtest.Run(t, "pool", 0) }

func TestSerialConforms(t *testing.T) {
	eachEngine(t, func(t *testing.T) { backendtest.Run(t, "serial", 0) })
}

// A listing goes out of step behind an instruction that the disassembler does not know.
func TestListingsHoldOnlyInstructions(t *testing.T) {
	data := regexp.MustCompile(`(?m)(^.*\n)?^.*  \.(byte|word) .*(\n.*){0,3}`)
	wide := regexp.MustCompile(`^(Operators/(uint|float)64|Conversions|Math/exact|Loops/elements)`)
	eachEngine(t, func(t *testing.T) {
		dev, err := acc.Open("serial", 0, acc.Config{OnCompile: func(c *acc.Code) {
			if found := data.FindString(c.Listing()); found != "" {
				t.Errorf("%s:\n%s", c.IR.Name, found)
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = dev.Close() })
		for _, c := range cases.All() {
			if !wide.MatchString(c.Name) {
				continue
			}
			if _, err := c.Try(t, queue.Blocking(dev)); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// eachEngine runs a subtest for each instruction set that this machine has, and one for none.
func eachEngine(t *testing.T, test func(*testing.T)) {
	for _, engine := range append(simd.Engines(), simd.Engine{Name: "go"}) {
		t.Setenv("GUANACO_ISA", engine.Name)
		t.Run(engine.Name, test)
	}
}

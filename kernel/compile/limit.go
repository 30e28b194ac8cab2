package compile

import "fmt"

// Limits on the value of a kernel.
const (
	maxScalars  = 4096
	maxViews    = 1024
	maxKeyBytes = 1 << 20
	maxNesting  = 2000
)

// Limits on one translation. A step is a statement executed symbolically.
const (
	maxInstrs     = 1 << 17
	maxSteps      = 1 << 18 // in one pass
	maxTotalSteps = 1 << 21 // in all passes
	maxCallDepth  = 1000
	// maxTotalCells bounds the leaves that the variables of one pass hold.
	maxTotalCells = 1 << 23
	// leavesPerStep is how many leaves, or bytes of text, take a step to handle.
	leavesPerStep = 256
	// So many leaves could be copied in the time that it takes to load or store
	// an element, and to carry a changed cell out of a region.
	leavesPerElement, leavesPerChange = 16, 8
	maxTextBytes                      = maxKeyBytes

	maxArrayBytes      = 1 << 26
	maxTotalArrayBytes = 1 << 30
)

// spend counts a step.
func (c *translator) spend() { c.spendOn(leavesPerStep) }

// spendOn counts the handling of many leaves as so many steps.
func (c *translator) spendOn(leaves int) {
	c.steps += leaves / leavesPerStep
	c.totalSteps += leaves / leavesPerStep
	switch {
	case c.steps > maxSteps:
		c.refuseSize(maxSteps, "statements")
	case c.totalSteps > maxTotalSteps:
		c.refuseSize(maxTotalSteps, "statements over the compiler's passes")
	}
}

func (c *translator) spendInstr() {
	if c.instrs++; c.instrs > maxInstrs {
		c.refuseSize(maxInstrs, "instructions")
	}
}

// spendCells counts a variable that is held as so many leaves.
func (c *translator) spendCells(n int) {
	c.spendOn(n)
	if c.cells += n; c.cells > maxTotalCells {
		c.refuseSize(maxTotalCells, "numbers in its variables")
	}
}

// refuseSize stops a translation that has grown past a limit. If a loop was
// unrolled to avoid a refusal, that is the better explanation.
func (c *translator) refuseSize(limit int, of string) {
	if c.forcedBy != nil {
		panic(c.forcedBy)
	}
	c.refuse(fmt.Sprintf("the kernel is too large once its calls are inlined: it has more than %d %s", limit, of),
		"use loops in place of recursion, or split the kernel")
}

func (c *translator) checkArraySize(elem *typ, n int64) {
	if n > maxArrayBytes/int64(max(elem.size, elem.slots, 1)) {
		c.refuse(fmt.Sprintf("an array takes more than %d bytes", maxArrayBytes), "pass a view of a buffer")
	}
}

func (c *translator) spendArrayBytes(n int) {
	if c.arrayBytes += n; c.arrayBytes > maxTotalArrayBytes {
		c.refuse(fmt.Sprintf("the kernel's arrays take more than %d bytes in all", maxTotalArrayBytes), "pass a view of a buffer")
	}
}

func (c *translator) checkTextSize(n int) {
	if c.spendOn(n); n > maxTextBytes {
		c.refuse(fmt.Sprintf("a string has more than %d bytes", maxTextBytes), "build text in host code")
	}
}

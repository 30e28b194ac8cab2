package cgen

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

const types = `typedef signed char i8;
typedef short i16;
typedef int i32;
typedef %[1]s i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned %[1]s u64;

typedef struct { u32 stop[2], failed, ticket; i64 fault, index, limit; u64 mirror; } Record;

#define FAIL(id, i, n, label) do { fault = id; fault_index = i; fault_limit = n; goto label; } while (0)

`

// maxStaticShared is the most shared memory that CUDA lets a kernel declare.
const maxStaticShared = 48 << 10

// program puts the entry point and its declarations around the printed body.
func (g *generator) program() *Program {
	k, d := g.kernel, g.dialect
	p := &Program{
		Entry:   "guanaco_" + word(k.Name),
		Options: slices.Clone(d.options),
		Threads: g.block.size,
		Words:   ScalarWords + len(k.Scalars) + 2*len(k.Views),
	}
	if k.FastMath {
		p.Options = slices.Clone(d.fastMath)
	} else if g.target.Dialect == OpenCL && g.target.LooseDivision {
		p.Options = nil
	}
	p.Indirect = g.target.Dialect == C || g.target.ParamBytes > 0 && g.paramBytes(p.Words) > g.target.ParamBytes
	p.SharedBytes = g.bytesIn(ir.Shared)
	if g.target.Dialect == CUDA && p.SharedBytes > maxStaticShared {
		p.DynamicBytes = p.SharedBytes
	}

	body := g.code.String()
	g.code.Reset()
	g.depth = 0
	g.tables()
	g.words()
	g.signature(p)
	g.arrays(p)
	g.arguments()
	g.start()
	g.line("{")
	g.code.WriteString(body)
	g.line("}")
	if g.labels["report"] {
		g.line("if (false) { report: %s; }", g.report())
	}
	g.line("}")
	if g.target.Dialect != OpenCL {
		g.caller(p)
	}
	p.Source = "// " + comment(k.Name) + "\n" + d.prelude + "\n" + fmt.Sprintf(types, d.long) + g.helpers.String() + g.code.String()
	return p
}

// paramBytes returns the size of the entry point's parameters if it takes so many words by value.
func (g *generator) paramBytes(words int) int {
	if g.target.Dialect == OpenCL {
		words += 1 + len(g.kernel.Views)
	}
	return words * wordBytes
}

// bytesIn returns the size of the arrays in a space. Those of a block or a
// group count as shared also where a single thread keeps them to itself.
func (g *generator) bytesIn(space ir.Space) int {
	total := 0
	for _, m := range g.kernel.Arrays {
		counted := g.space(m)
		if g.owned[m] == 0 && (m.Space == ir.Shared || m.Space == ir.Group) {
			counted = ir.Shared
		}
		if g.used[m] && counted == space {
			total += g.copies(m) * g.length(m) * declaredType(m).Size()
		}
	}
	if space == ir.Shared && g.exchanges {
		total += g.exchangeWords() * wordBytes
	}
	if space == ir.Shared && g.flags {
		total += wordBytes
	}
	return total
}

// tables declares the kernel's tables as one variable. OpenCL may count each
// against a device's constant arguments, of which there need be only eight.
func (g *generator) tables() {
	tables := slices.DeleteFunc(slices.Clone(g.kernel.Arrays), func(m *ir.Memory) bool { return m.Space != ir.Constant || !g.used[m] })
	if len(tables) == 0 {
		return
	}
	g.line("typedef struct {")
	for _, m := range tables {
		g.line("%s %s[%d] __attribute__((aligned(8)));", typeNames[declaredType(m)], memoryName(m), g.length(m))
	}
	g.line("} Tables;\n")
	g.line("%sTables tables = {", g.dialect.storage[ir.Constant])
	for _, m := range tables {
		t := declaredType(m)
		g.line("{")
		for row := range slices.Chunk(m.Data, 8*t.Size()) {
			var text []string
			for element := range slices.Chunk(row, t.Size()) {
				var bits [8]byte
				copy(bits[:], element)
				text = append(text, g.literal(t, binary.LittleEndian.Uint64(bits[:])))
			}
			g.line("%s,", strings.Join(text, ", "))
		}
		g.line("},")
	}
	g.line("};\n")
}

func (g *generator) words() {
	g.line("typedef struct {")
	g.line("u64 record, ticket;")
	for i := range g.kernel.Scalars {
		g.line("u64 %s;", scalarName(g.kernel, i))
	}
	for _, m := range g.kernel.Views {
		g.line("u64 %s, %s;", memoryName(m), lengthName(m))
	}
	g.line("} Words;\n")
}

// viewPointer returns the type of a pointer to a view's elements of type t.
func (g *generator) viewPointer(m *ir.Memory, t ir.Type) string {
	if !g.used[m] {
		t = ir.Uint8
	}
	return g.dialect.qualifier[ir.Global] + g.typeName(t) + "*"
}

// restrict returns the qualifier that promises a view to be reached by no other
// name. Compilers take it to mean by no other thread too, and would move an
// access across a barrier or a fence.
func (g *generator) restrict(m *ir.Memory) string {
	if g.kernel.Overlap || (g.meets || g.fenced) && g.written[m] {
		return " "
	}
	return " " + g.dialect.restrict + " "
}

// eachView continues a list of parameters or arguments with a line for each view.
func (g *generator) eachView(item func(*ir.Memory) string) string {
	var list strings.Builder
	for _, m := range g.kernel.Views {
		list.WriteString(",\n    " + item(m))
	}
	return list.String()
}

// signature opens the function that runs a block. Only on its parameters do
// compilers heed restrict, so in C and CUDA the entry point calls it.
func (g *generator) signature(p *Program) {
	if g.target.Dialect != OpenCL {
		g.line("%s void run(const Words* words, Record* record, i32 block, i32 blocks%s) {", g.dialect.function, g.eachView(func(m *ir.Memory) string {
			return g.viewPointer(m, declaredType(m)) + g.restrict(m) + memoryName(m)
		}))
		return
	}
	params := "const Words arguments, __global Record* record"
	if p.Indirect {
		params = "__global const Words* restrict words, __global Record* record"
	}
	params += g.eachView(func(m *ir.Memory) string {
		return g.viewPointer(m, ir.Uint8) + g.restrict(m) + identifier(m.Name, "buffer", m.Index)
	})
	if g.group.warp {
		g.line("#ifdef cl_intel_required_subgroup_size\n__attribute__((intel_reqd_sub_group_size(%d)))\n#endif", g.group.size)
	}
	g.line("__attribute__((reqd_work_group_size(%d, 1, 1)))", p.Threads)
	g.line("__kernel void %s(%s) {", p.Entry, params)
	if !p.Indirect {
		g.line("const Words* words = &arguments;")
	}
	g.line("const i32 block = get_group_id(0), blocks = get_num_groups(0);")
	for _, m := range g.kernel.Views {
		if g.used[m] {
			g.line("%[1]s %[2]s = (%[1]s)(%[3]s + words->%[2]s);", g.viewPointer(m, declaredType(m)), memoryName(m), identifier(m.Name, "buffer", m.Index))
		}
	}
}

func (g *generator) caller(p *Program) {
	bounds := fmt.Sprint(p.Threads)
	if g.target.AllRegisters {
		bounds += ", 1" // block on a multiprocessor will do
	}
	switch global := fmt.Sprintf("\nextern \"C\" __global__ void __launch_bounds__(%s) %s", bounds, p.Entry); {
	case g.target.Dialect == C:
		g.line("\nvoid %s(const Words* words, i64 block, i64 blocks) {", p.Entry)
	case p.Indirect:
		g.line("%s(const Words* __restrict__ words) {", global)
	default:
		g.line("%s(const Words arguments) {", global)
		g.line("const Words* words = &arguments;")
	}
	if g.target.Dialect == CUDA {
		g.line("const i32 block = blockIdx.x, blocks = gridDim.x;")
	}
	g.line("run(words, (Record*)words->record, block, blocks%s);", g.eachView(func(m *ir.Memory) string {
		return fmt.Sprintf("(%s)words->%s", g.viewPointer(m, declaredType(m)), memoryName(m))
	}))
	g.line("}")
}

// arrays declares all that is not a view or a table.
func (g *generator) arrays(p *Program) {
	offset := 0
	declare := func(space ir.Space, t ir.Type, name string, length int) {
		if space == ir.Shared && p.DynamicBytes > 0 {
			g.line("%[1]s* const %s = (%[1]s*)(arena + %[3]d);", g.typeName(t), name, offset/wordBytes)
			offset += length * t.Size()
			return
		}
		g.line("%s%s %s[%d] __attribute__((aligned(8)));", g.dialect.storage[space], g.typeName(t), name, length)
	}
	if p.DynamicBytes > 0 {
		g.line("extern __shared__ u64 arena[];")
	}
	for _, m := range g.kernel.Arrays {
		if m.Space != ir.Constant && g.used[m] {
			declare(g.space(m), declaredType(m), memoryName(m), g.copies(m)*g.length(m))
		}
	}
	if g.exchanges {
		declare(ir.Shared, ir.Uint64, "exchange", g.exchangeWords())
	}
	if g.flags {
		declare(ir.Shared, ir.Uint32, "flags", 2)
	}
}

// arguments unpacks the words that the code uses.
func (g *generator) arguments() {
	for _, v := range slices.SortedFunc(maps.Keys(g.leaves), func(a, b *ir.Instr) int { return a.ID - b.ID }) {
		if v.Op == ir.Arg || v.Op == ir.Len {
			t := storedType(v)
			g.define(v, g.fromBits(g.cast(expr{"words->" + g.variable(v), ir.Uint64}, wordOf(t)), t))
		}
	}
}

// start numbers the threads, and ends the block if an earlier launch has failed.
func (g *generator) start() {
	first := "block == 0"
	if g.block.size > 1 {
		first += " && thread == 0"
		switch {
		case g.target.Dialect == CUDA:
			g.line("const u32 thread = threadIdx.x;")
		case g.group.warp: // OpenCL does not say which work-items make up a sub-group
			g.line("const u32 thread = get_sub_group_id() * %d + get_sub_group_local_id();", g.group.size)
		default:
			g.line("const u32 thread = get_local_id(0);")
		}
	}
	if g.group != g.block {
		g.line("const u32 warp = thread / %[1]d, lane = thread %% %[1]d;", g.group.size)
	}
	g.line("const u32 ticket = (u32)words->ticket;")
	if len(g.kernel.Faults) > 0 {
		g.line("i64 fault, fault_index, fault_limit;")
	}
	if g.votes {
		g.line("bool failed = false;")
	}
	if g.flags {
		g.line("u32 turn = 0;")
		g.line("if (thread < 2) flags[thread] = 0;")
		g.line("%s;", g.dialect.barrier)
	}
	g.line("if (record->stop[ticket & 1]) {")
	g.line("if (%s) record->stop[~ticket & 1] = 1;", first)
	g.line("return;")
	g.line("}")
}

// report returns the call that records the failure which FAIL has noted.
func (g *generator) report() string {
	params := g.dialect.qualifier[ir.Global] + "Record* record, u32 ticket, i64 fault, i64 index, i64 limit"
	return g.helper("void", "record_failure", params, func() []string {
		lines := []string{
			"if (" + fmt.Sprintf(g.dialect.compareSwap.of(ir.Uint32), "&record->failed", "0u", "1u") + " != 0) return;",
			"record->stop[~ticket & 1] = 1;",
		}
		if g.target.Dialect == CUDA {
			lines = append(lines, "if (record->mirror) record = (Record*)record->mirror;", "record->failed = 1;")
		}
		return append(lines, "record->ticket = ticket;", "record->fault = fault;", "record->index = index;", "record->limit = limit;")
	}) + "(record, ticket, fault, fault_index, fault_limit)"
}

package opt

import (
	"encoding/binary"
	"testing"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
	"github.com/guanaco-hpc/guanaco/kernel/ir/interp"
)

type counts = map[ir.Op]int

// An expectation says how many of some operations are left of a kernel that has two views.
type expectation struct {
	name  string
	want  counts
	write func(s sketch, x, y *ir.Memory)
}

func (e expectation) check(t *testing.T, c Config) {
	t.Helper()
	s := newSketch()
	e.write(s, s.view(ir.Float32), s.view(ir.Float32))
	k := s.done()
	if err := k.Verify(); err != nil {
		t.Fatalf("%s: %v", e.name, err)
	}
	Run(k, c)
	if err := k.Verify(); err != nil {
		t.Fatalf("%s: %v", e.name, err)
	}
	got := counts{}
	ir.Walk(k.Body, func(in *ir.Instr) { got[in.Op]++ })
	e.want[ir.Rounded] = 0
	for op, n := range e.want {
		if got[op] != n {
			t.Errorf("%s: %d of %v, want %d\n%v", e.name, got[op], op, n, k)
		}
	}
}

func expect(t *testing.T, list []expectation) {
	t.Helper()
	for _, e := range list {
		e.check(t, Config{Fuse: true})
	}
}

func (s sketch) float(x float64) value { return s.Const(ir.Float32, ir.Float32.FloatBits(x)) }

// put stores values in the first elements of a view.
func (s sketch) put(m *ir.Memory, values ...value) {
	for i, v := range values {
		s.access(ir.Store, m, s.Int(int64(i)), v)
	}
}

// guard checks an index at each of some offsets.
func (s sketch) guard(m *ir.Memory, index value, offsets ...int64) {
	for _, c := range offsets {
		s.check(ir.IndexFault, s.plus(index, c), s.length(m))
	}
}

func (s sketch) bump(m *ir.Memory, index value) { s.access(ir.Update, m, index, s.float(1)) }

func TestEarlyReturnsBecomeSelectsOrIfs(t *testing.T) {
	piecewise := func(middle func(s sketch, a value) value) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) {
			a := s.arg(ir.Float32)
			s.put(x, s.call(ir.Float32, func(ret func(value) value) value {
				s.when(s.Op(ir.Lt, a, s.float(1)), func() value { return ret(middle(s, a)) })
				s.when(s.Op(ir.Lt, a, s.float(2)), func() value { return ret(a) })
				return ret(s.float(0))
			}))
		}
	}
	expect(t, []expectation{
		{"cheap", counts{ir.Scope: 0, ir.If: 0, ir.Select: 2}, piecewise(func(s sketch, a value) value { return s.Op(ir.Mul, a, a) })},
		{"costly", counts{ir.Scope: 0, ir.If: 1, ir.Select: 1}, piecewise(func(s sketch, a value) value {
			return s.Op(ir.Div, a, s.Op(ir.Sqrt, a))
		})},
		{"integer division", counts{ir.Scope: 0, ir.If: 1}, piecewise(func(s sketch, _ value) value {
			return s.Pure(ir.Convert, ir.Float32, s.Op(ir.Div, s.Int(9), s.arg(ir.Int64)))
		})},
		{"shift", counts{ir.If: 1}, piecewise(func(s sketch, _ value) value {
			return s.Pure(ir.Convert, ir.Float32, s.Op(ir.Shl, s.Int(9), s.arg(ir.Int64)))
		})},
		{"load", counts{ir.If: 1}, piecewise(func(s sketch, _ value) value { return s.access(ir.Load, s.view(ir.Float32), s.Int(0)) })},
	})
}

func TestAConditionIsTestedOnce(t *testing.T) {
	expect(t, []expectation{{"a divisor", counts{ir.If: 1}, func(s sketch, _, _ *ir.Memory) {
		isZero := s.Op(ir.Eq, s.arg(ir.Int64), s.Int(0))
		s.when(isZero, s.fail)
		s.when(isZero, s.fail)
	}}})
}

func TestChecksGoWhereTheyMustPass(t *testing.T) {
	expect(t, []expectation{
		{"own length", counts{ir.Check: 1}, func(s sketch, x, y *ir.Memory) {
			s.upTo(ir.Elements, s.Len(x), func(i value) { s.guard(x, i, 0); s.guard(y, i, 0, 0) })
		}},
		{"interior", counts{ir.Check: 1}, func(s sketch, x, _ *ir.Memory) {
			s.loop(ir.For, func(i ...value) { s.guard(x, i[0], -1, 0, 1, 2) }, s.Int(1), s.plus(s.Len(x), -1))
		}},
		{"in steps", counts{ir.Check: 1}, func(s sketch, x, _ *ir.Memory) {
			s.while(s.Int(0), 2, func(i value) value { return s.Op(ir.Lt, i, s.Len(x)) }, func(i value) { s.guard(x, i, 0, 1) })
		}},
		{"backwards", counts{ir.Check: 0}, func(s sketch, x, _ *ir.Memory) {
			s.while(s.plus(s.Len(x), -1), -1, func(i value) value { return s.Op(ir.Le, s.Int(0), i) }, func(i value) { s.guard(x, i, 0) })
		}},
		{"a counter that may wrap", counts{ir.Check: 1}, func(s sketch, _, _ *ir.Memory) {
			n := s.Op(ir.Max, s.arg(ir.Int64), s.Int(0))
			s.while(s.Int(0), 2, func(i value) value { return s.Op(ir.Lt, i, n) }, func(i value) { s.check(ir.IndexFault, i, n) })
		}},
		{"resliced", counts{ir.Check: 1}, func(s sketch, x, _ *ir.Memory) {
			n := s.arg(ir.Int64)
			s.check(ir.SliceFault, n, s.Len(x))
			s.upTo(ir.Elements, s.plus(n, -1), func(i value) { s.guard(x, i, 0, 1) })
		}},
		{"a bound that may wrap", counts{ir.Check: 1}, func(s sketch, x, _ *ir.Memory) {
			n := s.Op(ir.Min, s.arg(ir.Int64), s.Len(x))
			s.upTo(ir.For, s.plus(n, -1), func(i value) { s.guard(x, i, 0) })
		}},
		{"the shorter of two", counts{ir.Check: 0}, func(s sketch, x, y *ir.Memory) {
			s.upTo(ir.Threads, s.Op(ir.Min, s.Len(x), s.Len(y)), func(i value) { s.guard(x, i, 0); s.guard(y, i, 0) })
		}},
		{"between two that passed", counts{ir.Check: 2}, func(s sketch, x, _ *ir.Memory) {
			s.guard(x, s.Op(ir.Mul, s.arg(ir.Int64), s.arg(ir.Int64)), 0, 3, 1, 2)
		}},
		{"after a guard", counts{ir.Check: 0}, func(s sketch, x, _ *ir.Memory) {
			i := s.arg(ir.Int64)
			s.put(x, s.call(ir.Float32, func(ret func(value) value) value {
				s.when(s.Op(ir.Or, s.Op(ir.Lt, i, s.Int(0)), s.Op(ir.Le, s.Len(x), i)), func() value { return ret(s.float(0)) })
				s.guard(x, i, 0)
				return ret(s.access(ir.Load, x, i))
			}))
		}},
		{"only in its arm", counts{ir.Check: 2}, func(s sketch, x, _ *ir.Memory) {
			i := s.arg(ir.Int64)
			s.when(s.arg(ir.Bool), func() value { s.guard(x, i, 0); return nil })
			s.guard(x, i, 0)
		}},
		{"masked, and a remainder", counts{ir.Check: 0}, func(s sketch, x, _ *ir.Memory) {
			s.check(ir.IndexFault, s.Op(ir.And, s.arg(ir.Int64), s.Int(15)), s.Int(16))
			s.guard(x, s.Op(ir.Rem, s.BlockCount(), s.Len(x)), 0)
		}},
	})
}

func TestLoadsAreReusedUnlessAWriteMayIntervene(t *testing.T) {
	across := func(write func(s sketch, x, y *ir.Memory, i value)) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, y *ir.Memory) {
			i := s.arg(ir.Int64)
			before := s.access(ir.Load, x, i)
			write(s, x, y, i)
			s.put(y, s.Op(ir.Add, before, s.access(ir.Load, x, i)))
		}
	}
	expect(t, []expectation{
		{"another view", counts{ir.Load: 1}, across(func(s sketch, _, y *ir.Memory, _ value) { s.put(y, s.float(1)) })},
		{"a prefetch", counts{ir.Load: 1, ir.Prefetch: 1}, across(func(s sketch, x, _ *ir.Memory, i value) { s.access(ir.Prefetch, x, i) })},
		{"an overlapping view", counts{ir.Load: 2}, across(func(s sketch, _, y *ir.Memory, _ value) {
			s.Kernel.Overlap = true
			s.put(y, s.float(1))
		})},
		{"the same element", counts{ir.Load: 1}, across(func(s sketch, x, _ *ir.Memory, i value) { s.access(ir.Store, x, i, s.float(1)) })},
		{"the next element", counts{ir.Load: 1}, across(func(s sketch, x, _ *ir.Memory, i value) { s.access(ir.Store, x, s.plus(i, 1), s.float(1)) })},
		{"any element", counts{ir.Load: 2}, across(func(s sketch, x, _ *ir.Memory, _ value) { s.put(x, s.float(1)) })},
		{"other items", counts{ir.Load: 2}, across(func(s sketch, x, _ *ir.Memory, i value) {
			s.upTo(ir.Threads, i, func(t value) { s.access(ir.Store, x, t, s.float(1)) })
		})},
		{"a fence", counts{ir.Load: 2, ir.Fence: 1}, across(func(s sketch, _, _ *ir.Memory, _ value) { s.access(ir.Fence, nil) })},
		{"a signal from other blocks", counts{ir.Load: 2}, across(func(s sketch, _, y *ir.Memory, i value) { s.access(ir.Atomic, y, i, s.float(1)) })},
	})
}

func TestUpdatesStayOnlyWhereTheyMayCollide(t *testing.T) {
	each := func(op ir.Op, body func(s sketch, x *ir.Memory, i value)) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) { s.upTo(op, s.Len(x), func(i value) { body(s, x, i) }) }
	}
	box := func(index func(s sketch, at []value) value) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, y *ir.Memory) {
			s.loop(ir.Elements, func(at ...value) { s.bump(x, index(s, at)) }, s.Int(0), s.Len(x), s.Int(0), s.Len(y))
		}
	}
	block := func(body func(s sketch, m *ir.Memory)) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) {
			m := s.memory(ir.Shared, ir.Float32, 128)
			body(s, m)
			s.put(x, s.access(ir.Load, m, s.Int(0)))
		}
	}
	lanes := func(index func(s sketch, g, l value) value) func(sketch, *ir.Memory, *ir.Memory) {
		return block(func(s sketch, m *ir.Memory) {
			s.upTo(ir.Groups, s.Int(4), func(g value) { s.upTo(ir.Lanes, s.Int(16), func(l value) { s.bump(m, index(s, g, l)) }) })
		})
	}
	rows := func(apart int64) func(sketch, *ir.Memory, *ir.Memory) {
		return lanes(func(s sketch, g, l value) value {
			at := s.Op(ir.Add, l, s.times(g, 16))
			s.bump(s.Kernel.Arrays[0], at)
			return s.plus(at, apart)
		})
	}
	tile := func(threads int64, start func(s sketch) value) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) {
			s.upTo(ir.Threads, s.Int(threads), func(i value) { s.bump(x, s.Op(ir.Add, i, start(s))) })
		}
	}
	nth := func(s sketch) value { return s.times(s.BlockIndex(), 64) }
	replica := func(s sketch) value { return s.Op(ir.And, s.BlockIndex(), s.Int(7)) }
	twoLoops := func(apart int64) func(sketch, *ir.Memory, *ir.Memory) {
		return block(func(s sketch, m *ir.Memory) {
			s.upTo(ir.Groups, s.Int(4), func(g value) {
				for _, first := range []int64{0, apart} {
					s.upTo(ir.Lanes, s.Int(16), func(l value) { s.bump(m, s.plus(s.Op(ir.Add, l, s.times(g, 32)), first)) })
				}
			})
		})
	}
	// rowsOfGroups bumps row 4b+g of a pitched view from each of n groups.
	rowsOfGroups := func(n int64) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) {
			s.upTo(ir.Groups, s.Int(n), func(g value) {
				start := s.Op(ir.Mul, s.Op(ir.Add, s.times(s.BlockIndex(), 4), g), s.arg(ir.Int64))
				s.upTo(ir.Lanes, s.Int(8), func(l value) { s.bump(x, s.Op(ir.Add, start, l)) })
			})
		}
	}
	// row bumps y[i*n+c+shift] for each c below n+more.
	row := func(more int64, shifts ...int64) func(sketch, *ir.Memory, *ir.Memory) {
		return each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			n := s.arg(ir.Int64)
			s.upTo(ir.For, s.plus(n, more), func(c value) {
				for _, shift := range shifts {
					s.bump(x, s.plus(s.Op(ir.Add, s.Op(ir.Mul, i, n), c), shift))
				}
			})
		})
	}
	none, one, two := counts{ir.Update: 0}, counts{ir.Update: 1}, counts{ir.Update: 2}
	expect(t, []expectation{
		{"y[i]", none, each(ir.Elements, sketch.bump)},
		{"y[2i], y[2i+1]", none, each(ir.Elements, func(s sketch, x *ir.Memory, i value) { s.bump(x, s.times(i, 2)); s.bump(x, s.plus(s.times(i, 2), 1)) })},
		{"y[i], y[i+1]", two, each(ir.Elements, func(s sketch, x *ir.Memory, i value) { s.bump(x, i); s.bump(x, s.plus(i, 1)) })},
		{"y[i*n+c], c < n", none, row(0, 0)},
		{"y[i*n+c], c < n+1", one, row(1, 0)},
		{"y[i*n+c], y[i*n+c+1]", two, row(0, 0, 1)},
		{"y[i/2]", one, each(ir.Elements, func(s sketch, x *ir.Memory, i value) { s.bump(x, s.Op(ir.Div, i, s.Int(2))) })},
		{"y[i+shift[i]]", one, each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			s.bump(x, s.Op(ir.Add, i, s.access(ir.Load, s.view(ir.Int64), i)))
		})},
		{"y[i+shift[0]]", none, each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			s.bump(x, s.Op(ir.Add, i, s.access(ir.Load, s.view(ir.Int64), s.Int(0))))
		})},
		{"y[i+j]", one, each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			s.upTo(ir.For, s.Int(3), func(j value) { s.bump(x, s.Op(ir.Add, i, j)) })
		})},
		{"y[3i+j]", none, each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			s.upTo(ir.For, s.Int(3), func(j value) { s.bump(x, s.Op(ir.Add, s.times(i, 3), j)) })
		})},
		{"y[i] beside an atomic", counts{ir.Update: 1, ir.Atomic: 1}, each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			s.bump(x, i)
			s.access(ir.Atomic, x, i, s.float(1))
		})},
		{"y[i], then y[0] from each block", two, func(s sketch, x, y *ir.Memory) { each(ir.Elements, sketch.bump)(s, x, y); s.bump(x, s.Int(0)) }},
		{"y[t] from each block", one, each(ir.Threads, sketch.bump)},
		{"y[64b+t], t < 64", none, tile(64, nth)},
		{"y[64b+t], t < 65", one, tile(65, nth)},
		{"y[64b+t], any t", one, each(ir.Threads, func(s sketch, x *ir.Memory, i value) { s.bump(x, s.Op(ir.Add, i, nth(s))) })},
		{"y[b*pitch+t]", none, tile(64, func(s sketch) value { return s.Op(ir.Mul, s.BlockIndex(), s.arg(ir.Int64)) })},
		{"y[64(b&7)+t]", one, tile(64, func(s sketch) value { return s.times(replica(s), 64) })},
		{"y[(b&7)*pitch+t]", one, tile(64, func(s sketch) value { return s.Op(ir.Mul, replica(s), s.arg(ir.Int64)) })},
		{"y[64b+start[b]+t]", one, tile(64, func(s sketch) value {
			return s.Op(ir.Add, nth(s), s.access(ir.Load, s.view(ir.Int64), s.BlockIndex()))
		})},
		{"y[i+step]", one, func(s sketch, x, _ *ir.Memory) {
			s.upTo(ir.For, s.Int(3), func(step value) { s.upTo(ir.Elements, s.Len(x), func(i value) { s.bump(x, s.Op(ir.Add, i, step)) }) })
		}},
		{"y[i], then y[i]", none, func(s sketch, x, y *ir.Memory) {
			each(ir.Elements, sketch.bump)(s, x, y)
			each(ir.Elements, sketch.bump)(s, x, y)
		}},
		{"y[i] over a range that grows", one, func(s sketch, x, _ *ir.Memory) {
			s.upTo(ir.For, s.Len(x), func(n value) { s.upTo(ir.Elements, n, func(i value) { s.bump(x, i) }) })
		}},
		{"y[i], then y[i+1]", two, func(s sketch, x, y *ir.Memory) {
			each(ir.Elements, sketch.bump)(s, x, y)
			s.upTo(ir.Elements, s.Len(x), func(i value) { s.bump(x, s.plus(i, 1)) })
		}},
		{"the sum of both axes", one, box(func(s sketch, at []value) value { return s.Op(ir.Add, at[0], at[1]) })},
		{"shared[g+l]", one, lanes(func(s sketch, g, l value) value { return s.Op(ir.Add, g, l) })},
		{"shared[32g+l], then shared[32g+l+8]", none, twoLoops(8)},
		{"shared[32g+l], then shared[32g+l+17]", two, twoLoops(17)},
		{"y[start[b]+t]", one, each(ir.Threads, func(s sketch, x *ir.Memory, i value) {
			s.bump(x, s.Op(ir.Add, i, s.access(ir.Load, s.view(ir.Int64), s.BlockIndex())))
		})},
		{"y[(4b+g)*pitch+l], g < 4", none, rowsOfGroups(4)},
		{"y[(4b+g)*pitch+l], g < 5", one, rowsOfGroups(5)},
		{"one axis of two", one, box(func(_ sketch, at []value) value { return at[0] })},
		{"both axes", none, box(func(s sketch, at []value) value { return s.Op(ir.Add, at[0], s.Op(ir.Mul, at[1], s.arg(ir.Int64))) })},
		{"shared, by the block", none, block(func(s sketch, m *ir.Memory) { s.bump(m, s.arg(ir.Int64)) })},
		{"shared[t]", none, block(func(s sketch, m *ir.Memory) { s.upTo(ir.Threads, s.Int(64), func(i value) { s.bump(m, i) }) })},
		{"shared[l]", one, lanes(func(_ sketch, _, l value) value { return l })},
		{"shared[16g+l]", none, lanes(func(s sketch, g, l value) value { return s.Op(ir.Add, l, s.times(g, 16)) })},
		{"shared[16g+l], shared[16g+l+64]", none, rows(64)},
		{"shared[16g+l], shared[16g+l+48]", two, rows(48)},
		{"private", none, each(ir.Elements, func(s sketch, x *ir.Memory, i value) {
			m := s.memory(ir.Private, ir.Float32, 4)
			s.bump(m, s.arg(ir.Int64))
			s.access(ir.Store, x, i, s.access(ir.Load, m, s.Int(0)))
		})},
	})
}

func TestZerosGoWhereStoresFillTheArray(t *testing.T) {
	filled := func(op ir.Op, n int64, body func(s sketch, m *ir.Memory, i value)) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) {
			m := s.memory(ir.Shared, ir.Float32, 8)
			s.upTo(op, s.Int(n), func(i value) { body(s, m, i) })
			s.put(x, s.access(ir.Load, m, s.arg(ir.Int64)))
		}
	}
	store := func(s sketch, m *ir.Memory, i value) { s.access(ir.Store, m, i, s.float(1)) }
	gone, kept := counts{ir.Zero: 0}, counts{ir.Zero: 1}
	expect(t, []expectation{
		{"all", gone, filled(ir.Threads, 8, store)},
		{"rows", gone, filled(ir.For, 2, func(s sketch, m *ir.Memory, row value) {
			s.upTo(ir.Threads, s.Int(4), func(i value) { store(s, m, s.Op(ir.Add, i, s.times(row, 4))) })
		})},
		{"in each round", gone, func(s sketch, x, _ *ir.Memory) {
			m := s.memory(ir.Shared, ir.Float32, 8)
			s.upTo(ir.For, s.Len(x), func(round value) {
				s.upTo(ir.Threads, s.Int(8), func(i value) { store(s, m, i) })
				s.put(x, s.access(ir.Load, m, round))
			})
		}},
		{"all but one", kept, filled(ir.Threads, 7, store)},
		{"the block's share", kept, filled(ir.Elements, 8, store)},
		{"perhaps", kept, filled(ir.Threads, 8, func(s sketch, m *ir.Memory, i value) {
			s.when(s.arg(ir.Bool), func() value { store(s, m, i); return nil })
		})},
		{"read on the way", kept, filled(ir.For, 8, func(s sketch, m *ir.Memory, i value) { store(s, m, i); s.bump(m, s.Int(7)) })},
	})
}

func TestProductsAreFusedOnlyWhereThatSavesThem(t *testing.T) {
	use := func(results func(s sketch, product, c value) []value) func(sketch, *ir.Memory, *ir.Memory) {
		return func(s sketch, x, _ *ir.Memory) {
			s.put(x, results(s, s.Op(ir.Mul, s.arg(ir.Float32), s.arg(ir.Float32)), s.arg(ir.Float32))...)
		}
	}
	sums := use(func(s sketch, p, c value) []value {
		return []value{s.Op(ir.Add, p, c), s.Op(ir.Sub, p, c), s.Op(ir.Sub, c, p)}
	})
	expect(t, []expectation{
		{"three sums", counts{ir.FMA: 3, ir.Neg: 2, ir.Mul: 0}, sums},
		{"needed itself", counts{ir.FMA: 0}, use(func(s sketch, p, c value) []value { return []value{s.Op(ir.Add, p, c), p} })},
		{"rounded", counts{ir.FMA: 0}, use(func(s sketch, p, c value) []value { return []value{s.Op(ir.Add, s.Op(ir.Rounded, p), c)} })},
		{"two products", counts{ir.FMA: 1, ir.Mul: 1}, use(func(s sketch, p, c value) []value { return []value{s.Op(ir.Add, p, s.Op(ir.Mul, c, c))} })},
		{"outside the loop", counts{ir.FMA: 0}, func(s sketch, x, _ *ir.Memory) {
			p := s.Op(ir.Mul, s.arg(ir.Float32), s.arg(ir.Float32))
			s.upTo(ir.Elements, s.Len(x), func(i value) { s.access(ir.Update, x, i, p) })
		}},
	})
	expectation{"not allowed", counts{ir.FMA: 0}, sums}.check(t, Config{})
}

func TestFusionKeepsSignsAndRoundsOnce(t *testing.T) {
	s := newSketch()
	out, a, c := s.view(ir.Float32), s.arg(ir.Float32), s.arg(ir.Float32)
	square, triple := s.Op(ir.Mul, a, a), s.Op(ir.Mul, c, s.float(3))
	s.put(out, s.Op(ir.Sub, square, c), s.Op(ir.Sub, c, square), s.Op(ir.Add, s.Op(ir.Neg, c), square),
		s.Op(ir.Sub, s.float(5), triple), s.Op(ir.Sub, triple, s.float(5)), s.Op(ir.Add, triple, s.float(5)))
	k := s.done()
	Run(k, Config{Fuse: true})

	// Rounded by itself, the square of a would be c.
	const small, large = 0x1p-24, 3 + 3*0x1p-11
	want := [...]float32{small, -small, small, 5 - large, large - 5, large + 5}
	var got [len(want)]float32
	view := make([]byte, 4*len(want))
	if err := interp.Run(k, []uint64{ir.Float32.FloatBits(1 + 0x1p-12), ir.Float32.FloatBits(1 + 0x1p-11)}, [][]byte{view}, 1); err != nil {
		t.Fatal(err)
	}
	if _, err := binary.Decode(view, binary.LittleEndian, &got); err != nil || got != want {
		t.Errorf("got %v, %v, want %v\n%v", got, err, want, k)
	}
}

func TestDeadCodeGoesButALoopThatMayNotEndStays(t *testing.T) {
	s := newSketch()
	unused, source, target := s.view(ir.Float32), s.view(ir.Float32), s.view(ir.Float32)
	scratch := s.memory(ir.Shared, ir.Float32, 8)
	s.upTo(ir.Threads, s.Int(8), func(i value) { s.access(ir.Store, scratch, i, s.access(ir.Load, unused, i)) })
	s.put(target, s.access(ir.Load, source, s.Int(0)))
	s.access(ir.Prefetch, unused, s.Int(0))
	forever := s.New(ir.Loop, ir.Void, s.Int(0))
	count := s.Param(forever, ir.Int64)
	s.fill(&s.Emit(forever).Body, func() value { return s.New(ir.Continue, ir.Void, s.plus(count, 1)) })
	k := s.done()
	Run(k, Config{})
	const want = `kernel sketch
  view p float32
  view q float32, read
  view r float32, written
{
  v1 float32 = load q[0]
  store r[0], v1
  prefetch p[0]
  loop.4 {
    continue
  }
}
`
	if got := k.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

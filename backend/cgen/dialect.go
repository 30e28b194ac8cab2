package cgen

import (
	"fmt"

	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A dialect is all the text that differs between languages. A form is a format
// whose operands are C expressions; a pair holds the 32- and the 64-bit form.
type dialect struct {
	prelude           string
	options, fastMath []string // compiler flags: for Go's rounding, and for FastMath

	long, longSuffix string
	function         string // what stands before a helper's result type
	restrict         string
	// qualifier goes in a pointer's type and storage in an array's declaration.
	qualifier, storage map[ir.Space]string

	math                    func(name string, t ir.Type) string
	toBits, fromBits        pair
	onesCount, leadingZeros pair
	mulHi                   string
	// minMax32 is a format, of "min" or "max", for lines that return that of the floats x and y where one instruction gives Go's.
	minMax32 string

	// atomicWord qualifies the operand of an atomic. The forms take its address and a value.
	atomicWord  string
	compareSwap pair // of the address, the expected value and the new one
	atomics     map[ir.Op]pair
	// floatAdd returns the form of a float addition, if there is one, and the
	// preprocessor condition, if any, under which it exists.
	floatAdd func(t ir.Type, space ir.Space) (form, condition string)

	// fence is the statements that order a thread's accesses for the whole device.
	fence []string

	barrier string
	// barrierVote is a barrier that tells whether its operand holds in any thread, if the language has one.
	barrierVote string

	groupBarrier, groupVote, groupFirst, groupXor string
	// groupReduce32 is a format, of an operation and a type as PTX names them, for lines
	// that return the reduction of the 32-bit integer x where one instruction gives it.
	groupReduce32 string
}

const longLong = "long long" //nolint:dupword // C's name for it

type pair [2]string

func (p pair) of(t ir.Type) string { return p[t.Size()/8] }

func both(form string) pair { return pair{form, form} }

func suffixed(prefix string) func(string, ir.Type) string {
	return func(name string, t ir.Type) string { return prefix + name + pair{"f", ""}.of(t) }
}

var dialects = [...]*dialect{C: &plainC, OpenCL: &openCL, CUDA: &cuda}

var plainC = dialect{
	prelude:  "#include <stdbool.h>\n",
	options:  []string{"-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno"},
	fastMath: []string{"-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno"},

	long: longLong, longSuffix: "LL",
	function: "static inline",
	restrict: "restrict",
	storage:  map[ir.Space]string{ir.Constant: "static const "},

	math:         suffixed("__builtin_"),
	toBits:       pair{"(union { float f; u32 u; }){%s}.u", "(union { double f; u64 u; }){%s}.u"},
	fromBits:     pair{"(union { u32 u; float f; }){%s}.f", "(union { u64 u; double f; }){%s}.f"},
	onesCount:    pair{"__builtin_popcount(%s)", "__builtin_popcountll(%s)"},
	leadingZeros: pair{"%[1]s ? __builtin_clz(%[1]s) : 32", "%[1]s ? __builtin_clzll(%[1]s) : 64"},
	mulHi:        "(u64)%s * %s >> 32",

	compareSwap: both("__sync_val_compare_and_swap(%s, %s, %s)"),
	atomics: map[ir.Op]pair{
		ir.Invalid: both("__atomic_exchange_n(%s, %s, __ATOMIC_SEQ_CST)"),
		ir.Add:     both("__sync_fetch_and_add(%s, %s)"),
	},
	floatAdd: func(ir.Type, ir.Space) (string, string) { return "", "" },

	fence: []string{"__atomic_thread_fence(__ATOMIC_SEQ_CST);"},
}

var openCL = dialect{
	prelude: `#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
`,
	options:  []string{"-cl-fp32-correctly-rounded-divide-sqrt"},
	fastMath: []string{"-cl-denorms-are-zero"},

	long: "long", longSuffix: "L",
	function:  "static inline",
	restrict:  "restrict",
	qualifier: map[ir.Space]string{ir.Global: "__global ", ir.Constant: "__constant ", ir.Shared: "__local "},
	storage:   map[ir.Space]string{ir.Constant: "__constant ", ir.Shared: "__local "},

	math:         func(name string, _ ir.Type) string { return name },
	toBits:       pair{"as_uint(%s)", "as_ulong(%s)"},
	fromBits:     pair{"as_float(%s)", "as_double(%s)"},
	onesCount:    both("popcount(%s)"),
	leadingZeros: both("clz(%s)"),
	mulHi:        "mul_hi(%s, %s)",

	atomicWord:  "volatile ",
	compareSwap: pair{"atomic_cmpxchg(%s, %s, %s)", "atom_cmpxchg(%s, %s, %s)"},
	atomics: map[ir.Op]pair{
		ir.Invalid: {"atomic_xchg(%s, %s)", "atom_xchg(%s, %s)"},
		ir.Add:     {"atomic_add(%s, %s)", "atom_add(%s, %s)"},
		ir.And:     {"atomic_and(%s, %s)"},
		ir.Or:      {"atomic_or(%s, %s)"},
		ir.Xor:     {"atomic_xor(%s, %s)"},
		ir.Min:     {"atomic_min(%s, %s)"},
		ir.Max:     {"atomic_max(%s, %s)"},
	},
	floatAdd: func(t ir.Type, space ir.Space) (string, string) {
		// OpenCL 3.0 makes the device's scope optional.
		where, scope, hasScope := "global", "device", "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_device)"
		if space == ir.Shared {
			where, scope, hasScope = "local", "work_group", "__OPENCL_C_VERSION__ >= 200"
		}
		return fmt.Sprintf("atomic_fetch_add_explicit((volatile __%s atomic_%s*)%%s, %%s, memory_order_relaxed, memory_scope_%s)",
				where, pair{"float", "double"}.of(t), scope),
			fmt.Sprintf("defined(__opencl_c_ext_fp%d_%s_atomic_add) && (%s)", 8*t.Size(), where, hasScope)
	},

	fence: []string{
		"#if defined(__NV_CL_C_VERSION)", // whose mem_fence reaches only the work-group
		`asm volatile("membar.gl;" ::: "memory");`,
		"#elif __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_seq_cst) && defined(__opencl_c_atomic_scope_device)",
		"atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);",
		"#else",
		"mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
		"#endif",
	},

	barrier:      "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
	groupBarrier: "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
	groupVote:    "sub_group_any(%s)",
	groupFirst:   "sub_group_broadcast(%s, 0)",
	groupXor:     "sub_group_shuffle_xor(%s, %s)",
}

var cuda = dialect{
	options:  []string{"--fmad=false"},
	fastMath: []string{"--fmad=false", "--ftz=true", "--prec-div=false", "--prec-sqrt=false"},

	long: longLong, longSuffix: "LL",
	function: "static __device__ __forceinline__",
	restrict: "__restrict__",
	storage:  map[ir.Space]string{ir.Constant: "static __device__ const ", ir.Shared: "__shared__ "},

	math:         suffixed(""),
	toBits:       pair{"__float_as_uint(%s)", "(u64)__double_as_longlong(%s)"},
	fromBits:     pair{"__uint_as_float(%s)", "__longlong_as_double((i64)%s)"},
	onesCount:    pair{"__popc(%s)", "__popcll(%s)"},
	leadingZeros: pair{"__clz((i32)%s)", "__clzll((i64)%s)"},
	mulHi:        "__umulhi(%s, %s)",
	minMax32: `#if __CUDA_ARCH__ >= 800
  asm("%s.NaN.f32 %%0, %%0, %%1;" : "+f"(x) : "f"(y));
  return x;
  #endif`,

	compareSwap: both("atomicCAS(%s, %s, %s)"),
	atomics: map[ir.Op]pair{
		ir.Invalid: both("atomicExch(%s, %s)"),
		ir.Add:     both("atomicAdd(%s, %s)"),
		ir.And:     both("atomicAnd(%s, %s)"),
		ir.Or:      both("atomicOr(%s, %s)"),
		ir.Xor:     both("atomicXor(%s, %s)"),
		ir.Min:     both("atomicMin(%s, %s)"),
		ir.Max:     both("atomicMax(%s, %s)"),
	},
	floatAdd: func(t ir.Type, _ ir.Space) (string, string) {
		return "atomicAdd(%s, %s)", pair{"", "!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600"}.of(t)
	},

	fence: []string{"__threadfence();"},

	barrier:      "__syncthreads()",
	barrierVote:  "__syncthreads_or(%s)",
	groupBarrier: "__syncwarp()",
	groupVote:    "__any_sync(0xffffffffu, %s)",
	groupFirst:   "__shfl_sync(0xffffffffu, %s, 0)",
	groupXor:     "__shfl_xor_sync(0xffffffffu, %s, %s)",
	groupReduce32: `#if __CUDA_ARCH__ >= 800
  asm volatile("redux.sync.%s.%s %%0, %%0, 0xffffffff;" : "+r"(x));
  return x;
  #endif`,
}

//go:build cuda && linux

package cuda

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/headertest"
)

// cNames are the C types that Go's stand for.
var cNames = map[reflect.Type]string{
	reflect.TypeFor[char]():             "char",
	reflect.TypeFor[uint8]():            "unsigned char",
	reflect.TypeFor[int32]():            "int",
	reflect.TypeFor[uint32]():           "unsigned",
	reflect.TypeFor[uint]():             "size_t",
	reflect.TypeFor[float32]():          "float",
	reflect.TypeFor[unsafe.Pointer]():   "void*",
	reflect.TypeFor[Context]():          "CUcontext",
	reflect.TypeFor[Stream]():           "CUstream",
	reflect.TypeFor[DevicePtr]():        "CUdeviceptr",
	reflect.TypeFor[cardHandle]():       "CUdevice",
	reflect.TypeFor[eventHandle]():      "CUevent",
	reflect.TypeFor[funcHandle]():       "CUfunction",
	reflect.TypeFor[moduleHandle]():     "CUmodule",
	reflect.TypeFor[poolHandle]():       "CUmemoryPool",
	reflect.TypeFor[nvrtcProgram]():     "nvrtcProgram",
	reflect.TypeFor[result]():           "CUresult",
	reflect.TypeFor[cardAttribute]():    "CUdevice_attribute",
	reflect.TypeFor[funcAttribute]():    "CUfunction_attribute",
	reflect.TypeFor[pointerAttribute](): "CUpointer_attribute",
	reflect.TypeFor[poolAttribute]():    "CUmemPool_attribute",
	reflect.TypeFor[location]():         "CUmemLocation",
	reflect.TypeFor[poolProps]():        "CUmemPoolProps",
	reflect.TypeFor[accessDesc]():       "CUmemAccessDesc",
	reflect.TypeFor[copy2D]():           "CUDA_MEMCPY2D",
}

func headers(t *testing.T) headertest.Headers {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "testdata/double/headers").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, dir)
	}
	return headertest.Headers{Dir: strings.TrimSpace(string(dir)), Files: []string{"cuda.h", "nvrtc.h"}}
}

func cName(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return cName(t.Elem()) + "*"
	}
	return cNames[t]
}

func symbolOf(field reflect.StructField) string {
	return strings.TrimSuffix(field.Tag.Get("c"), ",optional")
}

func TestSignaturesMatchTheHeaders(t *testing.T) {
	assertions := []string{"SIGNATURE(nvrtcGetErrorString, const char*(nvrtcResult))", "static_assert(sizeof(nvrtcResult) == 4)"}
	for result, table := range map[string]reflect.Type{"CUresult": reflect.TypeFor[driverAPI](), "nvrtcResult": reflect.TypeFor[nvrtcAPI]()} {
		for field := range table.Fields() {
			call, _ := reflect.PointerTo(field.Type).MethodByName("Call")
			var params []string
			for i := 1; i < call.Type.NumIn(); i++ {
				params = append(params, cName(call.Type.In(i)))
			}
			name := symbolOf(field)
			assertions = append(assertions,
				fmt.Sprintf("SIGNATURE(%s, %s(%s))", name, result, strings.Join(params, ", ")),
				fmt.Sprintf("MEANS(%s, %q)", strings.TrimSuffix(name, "_v2"), name))
		}
	}
	headers(t).Hold(t, assertions)
}

func TestLayoutsMatchTheHeaders(t *testing.T) {
	var assertions []string
	for goType, name := range cNames {
		assertions = append(assertions, fmt.Sprintf("static_assert(sizeof(%[1]s) == %[2]d && alignof(%[1]s) == %[3]d)", name, goType.Size(), goType.Align()))
		if goType.Kind() != reflect.Struct {
			continue
		}
		for field := range goType.Fields() {
			if field.Name != "_" {
				assertions = append(assertions, fmt.Sprintf("static_assert(offsetof(%[1]s, %[2]s) == %[3]d && sizeof(%[1]s::%[2]s) == %[4]d)",
					name, field.Tag.Get("c"), field.Offset, field.Type.Size()))
			}
		}
	}
	headers(t).Hold(t, assertions)
}

func TestConstantsMatchTheHeaders(t *testing.T) { headers(t).Hold(t, headertest.Constants(t)) }

func TestHeaderChecksCatchAMistake(t *testing.T) {
	for _, wrong := range []string{
		"SIGNATURE(cuMemAlloc_v2, CUresult(CUdeviceptr*, unsigned))",
		`MEANS(cuMemAlloc, "cuMemAlloc")`,
		"WORDS(cuInit, 2)",
		"VALUE(CUDA_ERROR_OUT_OF_MEMORY, 3)",
		"VALUE(CU_LAUNCH_PARAM_BUFFER_SIZE, 1)",
	} {
		if headers(t).Complaints(t, wrong) == "" {
			t.Errorf("%s passed", wrong)
		}
	}
}

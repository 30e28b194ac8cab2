package opencl

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

// cl holds the loader's functions once load has succeeded.
var cl struct {
	GetPlatformIDs  dynlib.Func `c:"clGetPlatformIDs"`
	GetPlatformInfo dynlib.Func `c:"clGetPlatformInfo"`
	GetDeviceIDs    dynlib.Func `c:"clGetDeviceIDs"`
	GetDeviceInfo   dynlib.Func `c:"clGetDeviceInfo"`

	CreateContext  dynlib.Func `c:"clCreateContext"`
	RetainContext  dynlib.Func `c:"clRetainContext"`
	ReleaseContext dynlib.Func `c:"clReleaseContext"`

	CreateCommandQueue  dynlib.Func `c:"clCreateCommandQueue"`
	GetCommandQueueInfo dynlib.Func `c:"clGetCommandQueueInfo"`
	RetainCommandQueue  dynlib.Func `c:"clRetainCommandQueue"`
	ReleaseCommandQueue dynlib.Func `c:"clReleaseCommandQueue"`
	Finish              dynlib.Func `c:"clFinish"`

	CreateBuffer     dynlib.Func `c:"clCreateBuffer"`
	CreateSubBuffer  dynlib.Func `c:"clCreateSubBuffer"`
	GetMemObjectInfo dynlib.Func `c:"clGetMemObjectInfo"`
	RetainMemObject  dynlib.Func `c:"clRetainMemObject"`
	ReleaseMemObject dynlib.Func `c:"clReleaseMemObject"`

	CreateProgramWithSource dynlib.Func `c:"clCreateProgramWithSource"`
	CreateProgramWithBinary dynlib.Func `c:"clCreateProgramWithBinary"`
	BuildProgram            dynlib.Func `c:"clBuildProgram"`
	GetProgramInfo          dynlib.Func `c:"clGetProgramInfo"`
	GetProgramBuildInfo     dynlib.Func `c:"clGetProgramBuildInfo"`
	ReleaseProgram          dynlib.Func `c:"clReleaseProgram"`

	CreateKernel           dynlib.Func `c:"clCreateKernel"`
	GetKernelInfo          dynlib.Func `c:"clGetKernelInfo"`
	GetKernelWorkGroupInfo dynlib.Func `c:"clGetKernelWorkGroupInfo"`
	GetKernelSubGroupInfo  dynlib.Func `c:"clGetKernelSubGroupInfo,optional"`
	SetKernelArg           dynlib.Func `c:"clSetKernelArg"`
	ReleaseKernel          dynlib.Func `c:"clReleaseKernel"`

	EnqueueNDRangeKernel dynlib.Func `c:"clEnqueueNDRangeKernel"`
	EnqueueReadBuffer    dynlib.Func `c:"clEnqueueReadBuffer"`
	EnqueueWriteBuffer   dynlib.Func `c:"clEnqueueWriteBuffer"`
	EnqueueCopyBuffer    dynlib.Func `c:"clEnqueueCopyBuffer"`
	EnqueueFillBuffer    dynlib.Func `c:"clEnqueueFillBuffer"`

	EnqueueMapBuffer      dynlib.Func `c:"clEnqueueMapBuffer"`
	EnqueueUnmapMemObject dynlib.Func `c:"clEnqueueUnmapMemObject"`

	EnqueueReadBufferRect  dynlib.Func `c:"clEnqueueReadBufferRect"`
	EnqueueWriteBufferRect dynlib.Func `c:"clEnqueueWriteBufferRect"`
	EnqueueCopyBufferRect  dynlib.Func `c:"clEnqueueCopyBufferRect"`
}

var load = sync.OnceValue(func() error {
	if unsafe.Sizeof(uintptr(0)) < 8 { // A cl_bitfield would take two of a call's words.
		return fmt.Errorf("opencl: %s is not a 64-bit architecture", runtime.GOARCH)
	}
	files := []string{"libOpenCL.so.1", "libOpenCL.so"}
	switch runtime.GOOS {
	case "windows":
		files = []string{"OpenCL.dll"}
	case "darwin":
		files = []string{"/System/Library/Frameworks/OpenCL.framework/OpenCL"}
	}
	lib, err := dynlib.Spec{
		Name: "the OpenCL ICD loader", Files: files, Env: "GUANACO_OPENCL_LIBRARY",
		Install: "install it and a driver (on Debian and Ubuntu, ocl-icd-libopencl1 and, for the CPU, pocl-opencl-icd)",
	}.Open()
	if err != nil {
		return err
	}
	return lib.Bind(&cl)
})

// The constants of CL/cl.h, each named as there less its prefix.
const (
	platformName    = 0x0902
	platformVersion = 0x0901

	deviceTypeCPU = 1 << 1
	deviceTypeGPU = 1 << 2
	deviceTypeAll = 0xFFFFFFFF

	deviceType                  = 0x1000
	deviceMaxComputeUnits       = 0x1002
	deviceMaxWorkGroupSize      = 0x1004
	deviceMaxWorkItemSizes      = 0x1005
	deviceAddressBits           = 0x100D
	deviceMaxMemAllocSize       = 0x1010
	deviceMaxParameterSize      = 0x1017
	deviceMemBaseAddrAlign      = 0x1019
	deviceSingleFPConfig        = 0x101B
	deviceGlobalMemSize         = 0x101F
	deviceMaxConstantBufferSize = 0x1020
	deviceLocalMemSize          = 0x1023
	deviceEndianLittle          = 0x1026
	deviceAvailable             = 0x1027
	deviceCompilerAvailable     = 0x1028
	deviceName                  = 0x102B
	driverVersion               = 0x102D
	deviceProfile               = 0x102E
	deviceVersion               = 0x102F
	deviceExtensions            = 0x1030
	devicePlatform              = 0x1031

	fpDenorm                     = 1 << 0
	fpInfNaN                     = 1 << 1
	fpRoundToNearest             = 1 << 2
	fpCorrectlyRoundedDivideSqrt = 1 << 7

	contextPlatform = 0x1084

	queueContext                  = 0x1090
	queueDevice                   = 0x1091
	queueProperties               = 0x1093
	queueOutOfOrderExecModeEnable = 1 << 0

	memReadWrite           = 1 << 0
	memWriteOnly           = 1 << 1
	memReadOnly            = 1 << 2
	memObjectBuffer        = 0x10F0
	memType                = 0x1100
	memFlags               = 0x1101
	memSize                = 0x1102
	memContext             = 0x1106
	memAssociatedMemObject = 0x1107
	memOffset              = 0x1108
	bufferCreateTypeRegion = 0x1220

	mapRead  = 1 << 0
	mapWrite = 1 << 1

	programBinarySizes = 0x1165
	programBinaries    = 0x1166
	programNumDevices  = 0x1162
	programBuildLog    = 0x1183

	kernelNumArgs                   = 0x1191
	kernelWorkGroupSize             = 0x11B0
	kernelMaxSubGroupSizeForNDRange = 0x2033
)

// An Error is a call that OpenCL refused. One that ran out of memory wraps
// [backend.ErrOutOfMemory].
type Error struct {
	Call string
	Code int32
}

const (
	deviceNotFound             = -1
	memObjectAllocationFailure = -4
	outOfHostMemory            = -6
	memCopyOverlap             = -8
	invalidValue               = -30
	platformNotFoundKHR        = -1001
)

var codeNames = map[int32]string{
	-1: "DEVICE_NOT_FOUND", -2: "DEVICE_NOT_AVAILABLE", -3: "COMPILER_NOT_AVAILABLE", -4: "MEM_OBJECT_ALLOCATION_FAILURE",
	-5: "OUT_OF_RESOURCES", -6: "OUT_OF_HOST_MEMORY", -11: "BUILD_PROGRAM_FAILURE", -13: "MISALIGNED_SUB_BUFFER_OFFSET",
	-14: "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", -30: "INVALID_VALUE", -32: "INVALID_PLATFORM", -33: "INVALID_DEVICE",
	-34: "INVALID_CONTEXT", -36: "INVALID_COMMAND_QUEUE", -38: "INVALID_MEM_OBJECT", -42: "INVALID_BINARY",
	-43: "INVALID_BUILD_OPTIONS", -45: "INVALID_PROGRAM_EXECUTABLE", -46: "INVALID_KERNEL_NAME", -48: "INVALID_KERNEL",
	-49: "INVALID_ARG_INDEX", -50: "INVALID_ARG_VALUE", -51: "INVALID_ARG_SIZE", -52: "INVALID_KERNEL_ARGS",
	-53: "INVALID_WORK_DIMENSION", -54: "INVALID_WORK_GROUP_SIZE", -55: "INVALID_WORK_ITEM_SIZE", -59: "INVALID_OPERATION",
	-61: "INVALID_BUFFER_SIZE", -63: "INVALID_GLOBAL_WORK_SIZE",
}

func (e *Error) Error() string {
	if name, ok := codeNames[e.Code]; ok {
		return fmt.Sprintf("%s: CL_%s", e.Call, name)
	}
	return fmt.Sprintf("%s: OpenCL error %d", e.Call, e.Code)
}

// Is reports whether target is [backend.ErrOutOfMemory] and the call ran out of it.
func (e *Error) Is(target error) bool {
	return target == backend.ErrOutOfMemory && (e.Code == memObjectAllocationFailure || e.Code == outOfHostMemory)
}

// check turns the cl_int that a call returned into an error.
func check(call string, status uintptr) error {
	if int32(status) == 0 {
		return nil
	}
	return &Error{call, int32(status)}
}

// create calls a function that returns a handle and whose last parameter receives its status.
//
//go:uintptrescapes
func create(call string, f dynlib.Func, args ...uintptr) (uintptr, error) {
	status := onHeap[int32](1)
	handle := f.Fast(append(args, address(status))...)
	return handle, check(call, uintptr(status[0]))
}

// onHeap returns n elements whose address stays valid when the stack moves.
//
//go:noinline
func onHeap[T any](n int) []T { return make([]T, n) }

// address returns where heap memory starts. The caller keeps it alive.
func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// handles calls a function that ends in a capacity, a list and a count.
func handles(call string, f dynlib.Func, args ...uintptr) ([]uintptr, error) {
	count := onHeap[uint32](1)
	status := f.Fast(slices.Concat(args, []uintptr{0, 0, address(count)})...)
	if int32(status) == deviceNotFound || int32(status) == platformNotFoundKHR {
		return nil, nil
	}
	if err := check(call, status); err != nil || count[0] == 0 {
		return nil, err
	}
	list := onHeap[uintptr](int(count[0]))
	if err := check(call, f.Fast(slices.Concat(args, []uintptr{uintptr(len(list)), address(list), 0})...)); err != nil {
		return nil, err
	}
	return list, nil
}

// An inquiry reads properties of one object, and keeps the first error.
type inquiry struct {
	call   string
	f      dynlib.Func
	object []uintptr // the arguments before the property's name
	err    error
}

func inquire(call string, f dynlib.Func, object ...uintptr) *inquiry {
	return &inquiry{call: call, f: f, object: object}
}

func (q *inquiry) bytes(property uintptr) []byte {
	size := onHeap[uintptr](1)
	if q.err == nil {
		q.err = check(q.call, q.f.Fast(slices.Concat(q.object, []uintptr{property, 0, 0, address(size)})...))
	}
	value := onHeap[byte](int(size[0]))
	if q.err == nil && len(value) > 0 {
		q.err = check(q.call, q.f.Fast(slices.Concat(q.object, []uintptr{property, size[0], address(value), 0})...))
	}
	return value
}

// number reads an integer or handle of up to 64 bits, or the first of several size_t.
func (q *inquiry) number(property uintptr) (n uintptr) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&n)), unsafe.Sizeof(n)), q.bytes(property))
	return n
}

func (q *inquiry) text(property uintptr) string {
	return strings.Trim(string(q.bytes(property)), "\x00 \n")
}

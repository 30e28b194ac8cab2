package cuda

import (
	"structs"
	"unsafe"
)

// This file is what the backend uses of cuda.h and nvrtc.h. A test holds each
// signature, layout and constant to those headers: a constant's comment is its C name.

// The native handles that other CUDA code can share.
type (
	// A Context is a CUcontext.
	Context uintptr
	// A Stream is a CUstream, which is also a cudaStream_t.
	Stream uintptr
	// A DevicePtr is a CUdeviceptr: an address that host code cannot follow.
	DevicePtr uint64
)

type (
	char         byte
	cardHandle   int32
	eventHandle  uintptr
	funcHandle   uintptr
	moduleHandle uintptr
	poolHandle   uintptr
	nvrtcProgram uintptr

	result           int32
	cardAttribute    int32
	funcAttribute    int32
	pointerAttribute int32
	poolAttribute    int32
)

type location struct {
	_    structs.HostLayout
	kind int32 `c:"type"`
	id   int32 `c:"id"`
}

type poolProps struct {
	_         structs.HostLayout
	allocType int32 `c:"allocType"`
	_         int32
	location  location `c:"location"`
	_         [9]uint64
}

type accessDesc struct {
	_        structs.HostLayout
	location location `c:"location"`
	flags    int32    `c:"flags"`
}

type copy2D struct {
	_         structs.HostLayout
	_         [2]uint
	srcKind   int32          `c:"srcMemoryType"`
	srcHost   unsafe.Pointer `c:"srcHost"`
	srcDevice DevicePtr      `c:"srcDevice"`
	_         uintptr
	srcPitch  uint `c:"srcPitch"`
	_         [2]uint
	dstKind   int32          `c:"dstMemoryType"`
	dstHost   unsafe.Pointer `c:"dstHost"`
	dstDevice DevicePtr      `c:"dstDevice"`
	_         uintptr
	dstPitch  uint `c:"dstPitch"`
	width     uint `c:"WidthInBytes"`
	height    uint `c:"Height"`
}

const (
	errInvalidValue       result = 1   // CUDA_ERROR_INVALID_VALUE
	errOutOfMemory        result = 2   // CUDA_ERROR_OUT_OF_MEMORY
	errStubLibrary        result = 34  // CUDA_ERROR_STUB_LIBRARY
	errNoDevice           result = 100 // CUDA_ERROR_NO_DEVICE
	errUnsupportedPTX     result = 222 // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
	errNotFound           result = 500 // CUDA_ERROR_NOT_FOUND
	errIllegalAddress     result = 700 // CUDA_ERROR_ILLEGAL_ADDRESS
	errLaunchTimeout      result = 702 // CUDA_ERROR_LAUNCH_TIMEOUT
	errPeerAlreadyEnabled result = 704 // CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
	errTooManyPeers       result = 711 // CUDA_ERROR_TOO_MANY_PEERS
	errMisalignedAddress  result = 716 // CUDA_ERROR_MISALIGNED_ADDRESS
	errLaunchFailed       result = 719 // CUDA_ERROR_LAUNCH_FAILED
	errDriverMismatch     result = 803 // CUDA_ERROR_SYSTEM_DRIVER_MISMATCH

	cardSharedBytes      cardAttribute = 8   // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
	cardWarpSize         cardAttribute = 10  // CU_DEVICE_ATTRIBUTE_WARP_SIZE
	cardMultiprocessors  cardAttribute = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	cardMajor            cardAttribute = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	cardMinor            cardAttribute = 76  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	cardOptInSharedBytes cardAttribute = 97  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
	cardHasPools         cardAttribute = 115 // CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED

	funcLocalBytes      funcAttribute = 3 // CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
	funcRegisters       funcAttribute = 4 // CU_FUNC_ATTRIBUTE_NUM_REGS
	funcMaxDynamicBytes funcAttribute = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES

	pointerCard       pointerAttribute = 9  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
	pointerRangeStart pointerAttribute = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	pointerRangeSize  pointerAttribute = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE

	poolReleaseThreshold poolAttribute = 4 // CU_MEMPOOL_ATTR_RELEASE_THRESHOLD

	streamPerThread Stream = 2 // CU_STREAM_PER_THREAD

	streamNonBlocking    = 1 // CU_STREAM_NON_BLOCKING
	eventDefault         = 0 // CU_EVENT_DEFAULT
	hostAllocMapped      = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	hostRegisterPortable = 1 // CU_MEMHOSTREGISTER_PORTABLE
	hostRegisterMapped   = 2 // CU_MEMHOSTREGISTER_DEVICEMAP
	memoryHost           = 1 // CU_MEMORYTYPE_HOST
	memoryDevice         = 2 // CU_MEMORYTYPE_DEVICE
	allocationPinned     = 1 // CU_MEM_ALLOCATION_TYPE_PINNED
	locationDevice       = 1 // CU_MEM_LOCATION_TYPE_DEVICE
	accessReadWrite      = 3 // CU_MEM_ACCESS_FLAGS_PROT_READWRITE
	launchEnd            = 0 // CU_LAUNCH_PARAM_END
	launchBuffer         = 1 // CU_LAUNCH_PARAM_BUFFER_POINTER
	launchBufferSize     = 2 // CU_LAUNCH_PARAM_BUFFER_SIZE
)

// driverAPI is libcuda. Where a name has a version, the plain symbol is an old
// function with 32-bit sizes or other rules. A uint is a size_t.
type driverAPI struct {
	Init             func1[uint32]         `c:"cuInit"`
	DriverGetVersion func1[*int32]         `c:"cuDriverGetVersion"`
	GetErrorName     func2[result, **char] `c:"cuGetErrorName"`
	GetErrorString   func2[result, **char] `c:"cuGetErrorString"`

	DeviceGetCount      func1[*int32]                            `c:"cuDeviceGetCount"`
	DeviceGet           func2[*cardHandle, int32]                `c:"cuDeviceGet"`
	DeviceGetName       func3[*char, int32, cardHandle]          `c:"cuDeviceGetName"`
	DeviceGetAttribute  func3[*int32, cardAttribute, cardHandle] `c:"cuDeviceGetAttribute"`
	DeviceTotalMem      func2[*uint, cardHandle]                 `c:"cuDeviceTotalMem_v2"`
	DeviceCanAccessPeer func3[*int32, cardHandle, cardHandle]    `c:"cuDeviceCanAccessPeer"`

	PrimaryCtxRetain    func2[*Context, cardHandle] `c:"cuDevicePrimaryCtxRetain"`
	PrimaryCtxRelease   func1[cardHandle]           `c:"cuDevicePrimaryCtxRelease_v2"`
	CtxPushCurrent      func1[Context]              `c:"cuCtxPushCurrent_v2"`
	CtxPopCurrent       func1[*Context]             `c:"cuCtxPopCurrent_v2"`
	CtxGetDevice        func1[*cardHandle]          `c:"cuCtxGetDevice"`
	CtxSynchronize      func0                       `c:"cuCtxSynchronize"`
	CtxEnablePeerAccess func2[Context, uint32]      `c:"cuCtxEnablePeerAccess"`

	MemGetInfo            func2[*uint, *uint]                                `c:"cuMemGetInfo_v2"`
	MemAlloc              func2[*DevicePtr, uint]                            `c:"cuMemAlloc_v2"`
	MemFree               func1[DevicePtr]                                   `c:"cuMemFree_v2"`
	MemPoolCreate         func2[*poolHandle, *poolProps]                     `c:"cuMemPoolCreate"`
	MemPoolSetAttribute   func3[poolHandle, poolAttribute, unsafe.Pointer]   `c:"cuMemPoolSetAttribute"`
	MemPoolSetAccess      func3[poolHandle, *accessDesc, uint]               `c:"cuMemPoolSetAccess"`
	MemPoolTrimTo         func2[poolHandle, uint]                            `c:"cuMemPoolTrimTo"`
	MemPoolDestroy        func1[poolHandle]                                  `c:"cuMemPoolDestroy"`
	MemAllocFromPoolAsync func4[*DevicePtr, uint, poolHandle, Stream]        `c:"cuMemAllocFromPoolAsync"`
	MemFreeAsync          func2[DevicePtr, Stream]                           `c:"cuMemFreeAsync"`
	MemHostAlloc          func3[*unsafe.Pointer, uint, uint32]               `c:"cuMemHostAlloc"`
	MemFreeHost           func1[unsafe.Pointer]                              `c:"cuMemFreeHost"`
	MemHostRegister       func3[unsafe.Pointer, uint, uint32]                `c:"cuMemHostRegister_v2"`
	MemHostUnregister     func1[unsafe.Pointer]                              `c:"cuMemHostUnregister"`
	PointerGetAttribute   func3[unsafe.Pointer, pointerAttribute, DevicePtr] `c:"cuPointerGetAttribute"`

	MemHostGetDevicePointer func3[*DevicePtr, unsafe.Pointer, uint32] `c:"cuMemHostGetDevicePointer_v2"`

	MemcpyHtoDAsync func4[DevicePtr, unsafe.Pointer, uint, Stream]              `c:"cuMemcpyHtoDAsync_v2"`
	MemcpyDtoHAsync func4[unsafe.Pointer, DevicePtr, uint, Stream]              `c:"cuMemcpyDtoHAsync_v2"`
	MemcpyDtoDAsync func4[DevicePtr, DevicePtr, uint, Stream]                   `c:"cuMemcpyDtoDAsync_v2"`
	MemcpyPeerAsync func6[DevicePtr, Context, DevicePtr, Context, uint, Stream] `c:"cuMemcpyPeerAsync"`
	Memcpy2DAsync   func2[*copy2D, Stream]                                      `c:"cuMemcpy2DAsync_v2"`
	MemsetD8Async   func4[DevicePtr, uint8, uint, Stream]                       `c:"cuMemsetD8Async"`
	MemsetD32Async  func4[DevicePtr, uint32, uint, Stream]                      `c:"cuMemsetD32Async"`

	StreamCreate      func2[*Stream, uint32]  `c:"cuStreamCreate"`
	StreamDestroy     func1[Stream]           `c:"cuStreamDestroy_v2"`
	StreamSynchronize func1[Stream]           `c:"cuStreamSynchronize"`
	StreamGetCtx      func2[Stream, *Context] `c:"cuStreamGetCtx"`

	EventCreate      func2[*eventHandle, uint32]               `c:"cuEventCreate"`
	EventDestroy     func1[eventHandle]                        `c:"cuEventDestroy_v2"`
	EventRecord      func2[eventHandle, Stream]                `c:"cuEventRecord"`
	EventSynchronize func1[eventHandle]                        `c:"cuEventSynchronize"`
	EventElapsedTime func3[*float32, eventHandle, eventHandle] `c:"cuEventElapsedTime"`

	ModuleLoadData    func2[*moduleHandle, unsafe.Pointer]     `c:"cuModuleLoadData"`
	ModuleUnload      func1[moduleHandle]                      `c:"cuModuleUnload"`
	ModuleGetFunction func3[*funcHandle, moduleHandle, *char]  `c:"cuModuleGetFunction"`
	FuncGetAttribute  func3[*int32, funcAttribute, funcHandle] `c:"cuFuncGetAttribute"`
	FuncSetAttribute  func3[funcHandle, funcAttribute, int32]  `c:"cuFuncSetAttribute"`
	FuncGetParamInfo  func4[funcHandle, uint, *uint, *uint]    `c:"cuFuncGetParamInfo,optional"` // CUDA 12.4
	Occupancy         func4[*int32, funcHandle, int32, uint]   `c:"cuOccupancyMaxActiveBlocksPerMultiprocessor"`

	LaunchKernel func11[funcHandle, uint32, uint32, uint32, uint32, uint32, uint32, uint32, Stream, *unsafe.Pointer, *unsafe.Pointer] `c:"cuLaunchKernel"`
}

// nvrtcAPI is libnvrtc.
type nvrtcAPI struct {
	Version              func2[*int32, *int32]                                     `c:"nvrtcVersion"`
	GetNumSupportedArchs func1[*int32]                                             `c:"nvrtcGetNumSupportedArchs"`
	GetSupportedArchs    func1[*int32]                                             `c:"nvrtcGetSupportedArchs"`
	CreateProgram        func6[*nvrtcProgram, *char, *char, int32, **char, **char] `c:"nvrtcCreateProgram"`
	DestroyProgram       func1[*nvrtcProgram]                                      `c:"nvrtcDestroyProgram"`
	CompileProgram       func3[nvrtcProgram, int32, **char]                        `c:"nvrtcCompileProgram"`
	GetProgramLogSize    func2[nvrtcProgram, *uint]                                `c:"nvrtcGetProgramLogSize"`
	GetProgramLog        func2[nvrtcProgram, *char]                                `c:"nvrtcGetProgramLog"`
	GetCUBINSize         func2[nvrtcProgram, *uint]                                `c:"nvrtcGetCUBINSize"`
	GetCUBIN             func2[nvrtcProgram, *char]                                `c:"nvrtcGetCUBIN"`
	GetPTXSize           func2[nvrtcProgram, *uint]                                `c:"nvrtcGetPTXSize"`
	GetPTX               func2[nvrtcProgram, *char]                                `c:"nvrtcGetPTX"`
}

package mpi

import (
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

// functions are those of the library that the transport calls. No status is
// ever asked for, since an envelope says all that one would.
type functions struct {
	AbiGetVersion     dynlib.Func `c:"MPI_Abi_get_version,optional"`
	QueryCUDASupport  dynlib.Func `c:"MPIX_Query_cuda_support,optional"`
	GetLibraryVersion dynlib.Func `c:"MPI_Get_library_version"`
	ErrorString       dynlib.Func `c:"MPI_Error_string"`
	InitThread        dynlib.Func `c:"MPI_Init_thread"`
	Finalize          dynlib.Func `c:"MPI_Finalize"`
	CommRank          dynlib.Func `c:"MPI_Comm_rank"`
	CommSize          dynlib.Func `c:"MPI_Comm_size"`
	CommDup           dynlib.Func `c:"MPI_Comm_dup"`
	CommSplitType     dynlib.Func `c:"MPI_Comm_split_type"`
	CommFree          dynlib.Func `c:"MPI_Comm_free"`
	CommGetAttr       dynlib.Func `c:"MPI_Comm_get_attr"`
	CommSetErrhandler dynlib.Func `c:"MPI_Comm_set_errhandler"`
	Isend             dynlib.Func `c:"MPI_Isend"`
	Improbe           dynlib.Func `c:"MPI_Improbe"`
	Imrecv            dynlib.Func `c:"MPI_Imrecv"`
	Testsome          dynlib.Func `c:"MPI_Testsome"`
}

// maxText has room for an error's text or the library's version in every ABI.
const maxText = 8192

// An abi is what differs between the families of libraries, as mpi.h spells it.
type abi struct {
	Name string

	CommBytes    int64 `c:"sizeof(MPI_Comm)"`
	RequestBytes int64 `c:"sizeof(MPI_Request)"`
	MessageBytes int64 `c:"sizeof(MPI_Message)"`

	World        uintptr `c:"MPI_COMM_WORLD"`
	Byte         uintptr `c:"MPI_BYTE"`
	InfoNull     uintptr `c:"MPI_INFO_NULL"`
	ErrorsReturn uintptr `c:"MPI_ERRORS_RETURN"`

	AnySource      int64 `c:"MPI_ANY_SOURCE"`
	TagUB          int64 `c:"MPI_TAG_UB"`
	TypeShared     int64 `c:"MPI_COMM_TYPE_SHARED"`
	StatusIgnore   int64 `c:"MPI_STATUS_IGNORE"`
	StatusesIgnore int64 `c:"MPI_STATUSES_IGNORE"`
	Single         int64 `c:"MPI_THREAD_SINGLE"`
	Funneled       int64 `c:"MPI_THREAD_FUNNELED"`
	Serialized     int64 `c:"MPI_THREAD_SERIALIZED"`
	Multiple       int64 `c:"MPI_THREAD_MULTIPLE"`
}

const pointerSize = int64(unsafe.Sizeof(uintptr(0)))

var mpichABI = abi{
	Name: "MPICH", CommBytes: 4, RequestBytes: 4, MessageBytes: 4,
	World: 0x44000000, Byte: 0x4c00010d, InfoNull: 0x1c000000, ErrorsReturn: 0x54000001,
	AnySource: -2, TagUB: 0x64400001, TypeShared: 1, StatusIgnore: 1, StatusesIgnore: 1,
	Funneled: 1, Serialized: 2, Multiple: 3,
}

var standardABI = abi{
	Name: "the MPI 5 standard", CommBytes: pointerSize, RequestBytes: pointerSize, MessageBytes: pointerSize,
	World: 0x101, Byte: 0x247, InfoNull: 0x130, ErrorsReturn: 0x143,
	AnySource: -1, TagUB: 501, TypeShared: 221,
	Funneled: 1024, Serialized: 2048, Multiple: 4096,
}

// openMPIABI has for its handles the addresses of the library's variables.
func openMPIABI(address func(symbol string) uintptr) abi {
	return abi{
		Name: "Open MPI", CommBytes: pointerSize, RequestBytes: pointerSize, MessageBytes: pointerSize,
		World: address("ompi_mpi_comm_world"), Byte: address("ompi_mpi_byte"),
		InfoNull: address("ompi_mpi_info_null"), ErrorsReturn: address("ompi_mpi_errors_return"),
		AnySource: -1, Funneled: 1, Serialized: 2, Multiple: 3,
	}
}

// load reads a handle of that size that the library has written.
func load(p unsafe.Pointer, size int64) uintptr {
	if size == 4 {
		return uintptr(*(*uint32)(p))
	}
	return *(*uintptr)(p)
}

// Package hdf5 writes groups, datasets and attributes to a file, large datasets
// piece by piece, through the HDF5 library, which it loads at run time.
package hdf5

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

// An id is a hid_t, which is negative after a failure. It has 64 bits since HDF5 1.10.
type id = uintptr

// The values of the library's constants. Its defaults are 0.
const (
	truncate   = 2 // H5F_ACC_TRUNC
	scalar     = 0 // H5S_SCALAR
	walkUpward = 0 // H5E_WALK_UPWARD
	selectSet  = 0 // H5S_SELECT_SET

	unlimited = ^uint64(0) // H5S_UNLIMITED
)

// A Library is HDF5. Its methods may be called from several goroutines at once.
type Library struct {
	api   api
	named map[string]id // by the name of the library's variable
}

type api struct {
	Open           dynlib.Func `c:"H5open"`
	DontAtExit     dynlib.Func `c:"H5dont_atexit"`
	Version        dynlib.Func `c:"H5get_libversion"`
	SetErrorReport dynlib.Func `c:"H5Eset_auto2"`
	WalkErrors     dynlib.Func `c:"H5Ewalk2"`
	CreateFile     dynlib.Func `c:"H5Fcreate"`
	CloseFile      dynlib.Func `c:"H5Fclose"`
	CreateGroup    dynlib.Func `c:"H5Gcreate2"`
	CreateSpace    dynlib.Func `c:"H5Screate"`
	CreateSimple   dynlib.Func `c:"H5Screate_simple"`
	CloseSpace     dynlib.Func `c:"H5Sclose"`
	CopyType       dynlib.Func `c:"H5Tcopy"`
	SetTypeSize    dynlib.Func `c:"H5Tset_size"`
	CloseType      dynlib.Func `c:"H5Tclose"`
	CreateAttr     dynlib.Func `c:"H5Acreate2"`
	WriteAttr      dynlib.Func `c:"H5Awrite"`
	CloseAttr      dynlib.Func `c:"H5Aclose"`
	CreateDataset  dynlib.Func `c:"H5Dcreate2"`
	WriteDataset   dynlib.Func `c:"H5Dwrite"`
	Extend         dynlib.Func `c:"H5Dset_extent"`
	Select         dynlib.Func `c:"H5Sselect_hyperslab"`
	Exists         dynlib.Func `c:"H5Lexists"`
	OpenObject     dynlib.Func `c:"H5Oopen"`
	CloseObject    dynlib.Func `c:"H5Oclose"`
	CreateList     dynlib.Func `c:"H5Pcreate"`
	SetChunk       dynlib.Func `c:"H5Pset_chunk"`
	SetMakeParents dynlib.Func `c:"H5Pset_create_intermediate_group"`
	SetLocking     dynlib.Func `c:"H5Pset_file_locking,optional"` // since 1.10.7
	CloseList      dynlib.Func `c:"H5Pclose"`
}

// The library's variables that name types, and classes of property lists.
const (
	typeFloat32 = "H5T_NATIVE_FLOAT_g"
	typeFloat64 = "H5T_NATIVE_DOUBLE_g"
	typeUint32  = "H5T_NATIVE_UINT32_g"
	typeUint64  = "H5T_NATIVE_UINT64_g"
	typeString  = "H5T_C_S1_g"

	datasetCreation = "H5P_CLS_DATASET_CREATE_ID_g"
	fileAccess      = "H5P_CLS_FILE_ACCESS_ID_g"
	linkCreation    = "H5P_CLS_LINK_CREATE_ID_g"
)

// calls is held over every call of the library, of which most builds are not thread-safe.
var calls sync.Mutex

func spec() dynlib.Spec {
	s := dynlib.Spec{
		Name: "HDF5", Env: "GUANACO_HDF5_LIBRARY",
		Install: "install Debian's libhdf5-103-1, or conda-forge's hdf5 and activate its environment",
	}
	// The numbers are those of HDF5 2, 1.14, 1.12 and 1.10.
	for _, version := range []string{".320", ".310", ".200", ".103", ""} {
		s.Files = append(s.Files, "libhdf5.so"+version, "libhdf5_serial.so"+version)
	}
	s.Files = append(s.Files, "libhdf5.dylib", "hdf5.dll")
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		s.Dirs = []string{filepath.Join(prefix, "lib")}
	}
	return s
}

// Load finds the library. If there is none, the error says what to install and wraps [dynlib.ErrMissing].
func Load() (*Library, error) {
	calls.Lock()
	defer calls.Unlock()
	loaded, err := spec().Open()
	if err != nil {
		return nil, err
	}
	l := &Library{named: map[string]id{}}
	if err := loaded.Bind(&l.api); err != nil {
		return nil, err
	}
	// At exit the library would try again to close a file that a full disk left open, and crash.
	l.api.DontAtExit.Call()
	var version [3]uint32
	l.api.Version.Call(uintptr(unsafe.Pointer(&version[0])), uintptr(unsafe.Pointer(&version[1])), uintptr(unsafe.Pointer(&version[2])))
	if version[0] < 2 && version[1] < 10 {
		return nil, fmt.Errorf("%s is HDF5 %d.%d, and 1.10 or later is needed: %s", loaded.Path, version[0], version[1], spec().Install)
	}
	var status uintptr
	if dynlib.Guard(func() { status = l.api.Open.Call() }); int32(status) < 0 {
		return nil, fmt.Errorf("%s does not start", loaded.Path)
	}
	// These have their values only now.
	for _, name := range []string{typeFloat32, typeFloat64, typeUint32, typeUint64, typeString, fileAccess, datasetCreation, linkCreation} {
		address, err := loaded.Require(name)
		if err != nil {
			return nil, err
		}
		l.named[name] = *(*id)(dynlib.Pointer(uintptr(address)))
	}
	return l, nil
}

// An errorRecord is an H5E_error2_t.
type errorRecord struct {
	_           [3]int64
	_           uint32
	_, _        unsafe.Pointer
	description unsafe.Pointer
}

// deepest is what the last walk of the errors found. calls guards it.
var deepest string

var noteDeepest = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(n uint32, record *errorRecord, _ uintptr) uintptr {
		if n == 0 {
			deepest = dynlib.GoString(record.description)
		}
		return 0
	})
})

// cause returns why the thread's last call failed.
func (l *Library) cause() string {
	deepest = "no cause is given"
	l.api.WalkErrors.Call(0, walkUpward, noteDeepest(), 0)
	return deepest
}

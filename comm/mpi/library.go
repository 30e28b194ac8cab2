package mpi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

const libraryEnv = "GUANACO_MPI_LIBRARY"

// A library is a loaded MPI.
type library struct {
	functions
	abi
	file    *dynlib.Library
	version string // its first line
	family  transport.Family
}

// files returns the names of the libraries that a launcher can start, likeliest first.
func files(l transport.Launcher) []string {
	open := []string{"libmpi.so.40"}
	mpich := []string{"libmpi.so.12", "libmpi_cray.so.12", "libmpi_gnu.so.12", "libmpich.so.12"}
	standard := []string{"libmpi_abi.so.1"}
	var names []string
	switch l.Family {
	case transport.OpenMPI:
		names = slices.Concat(open, standard)
	case transport.MPICH:
		names = slices.Concat(mpich, standard)
	default:
		names = slices.Concat(open, mpich, standard)
	}
	if runtime.GOOS == "darwin" {
		for i, name := range names {
			names[i] = strings.Replace(name, ".so", "", 1) + ".dylib"
		}
	}
	// The MPI of a loaded module goes before any that the system has.
	for _, dir := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		for i, name := range names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return slices.Insert(slices.Delete(names, i, i+1), 0, name)
			}
		}
	}
	return names
}

// folders returns where an MPI lies that the system's loader does not know of.
func folders() []string {
	var dirs []string
	if launcher, err := exec.LookPath("mpiexec"); err == nil {
		root := filepath.Dir(filepath.Dir(launcher))
		dirs = append(dirs, filepath.Join(root, "lib"), filepath.Join(root, "lib64"))
	}
	if root := os.Getenv("CRAY_MPICH_DIR"); root != "" {
		dirs = append(dirs, filepath.Join(root, "lib"), filepath.Join(root, "lib-abi-mpich"))
	}
	return dirs
}

// openLibrary loads the launcher's MPI, and asks it which ABI it has.
func openLibrary(l transport.Launcher) (*library, error) {
	file, err := dynlib.Spec{
		Name: "the MPI library for " + l.Name, Files: files(l), Dirs: folders(),
		Env: libraryEnv, Install: "load its module",
	}.Open()
	if err != nil {
		return nil, err
	}
	lib := &library{file: file}
	if err := file.Bind(&lib.functions); err != nil {
		return nil, err
	}
	// The standard allows both calls before MPI_Init.
	var major, minor, length int32
	if lib.AbiGetVersion != 0 {
		lib.AbiGetVersion.Call(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	}
	text := new([maxText + 1]byte)
	lib.GetLibraryVersion.Call(uintptr(unsafe.Pointer(text)), uintptr(unsafe.Pointer(&length)))
	version := dynlib.GoString(unsafe.Pointer(text))
	first, _, _ := strings.Cut(strings.NewReplacer(",", "\n").Replace(version), "\n")
	lib.version = strings.Join(strings.Fields(first), " ")

	if lib.family = transport.MPICH; file.Lookup("ompi_mpi_comm_world") != 0 {
		lib.family = transport.OpenMPI
	}
	mentioned := func(name string) bool { return strings.Contains(version, name) }
	switch {
	case major == 1:
		lib.abi = standardABI
	case major < 1 && lib.family == transport.OpenMPI:
		lib.abi = openMPIABI(func(symbol string) uintptr { return uintptr(file.Lookup(symbol)) })
	case major < 1 && slices.ContainsFunc([]string{"MPICH", "MVAPICH", "Intel(R) MPI"}, mentioned):
		lib.abi = mpichABI
	default:
		return nil, fmt.Errorf("%v has none of the ABIs of Open MPI, MPICH and MPI 5: set %s to a library that has", lib, libraryEnv)
	}
	return lib, nil
}

func (l *library) String() string { return fmt.Sprintf("%s (%s)", l.file.Path, l.version) }

// takesCUDA reports whether the library, once started, accepts device pointers.
func (l *library) takesCUDA() bool {
	// Cray's MPICH has no function to ask.
	return os.Getenv("MPICH_GPU_SUPPORT_ENABLED") == "1" || l.QueryCUDASupport != 0 && int32(l.QueryCUDASupport.Call()) == 1
}

// leave finalises the library, on the thread that started it. Nobody could act on a failure.
func (l *library) leave() {
	mpich := strings.HasPrefix(l.version, "MPICH")
	// Over UCX's TCP, MPICH's MPI_Finalize stops answering once its own flushes
	// are answered. A rank that was still polling then would never get its answers.
	if mpich {
		time.Sleep(50 * time.Millisecond)
	}
	dynlib.Guard(func() { l.Finalize.Call() })
	// Newer MPICH takes leave of its launcher only in an exit handler. Without
	// that, the first rank to exit counts as crashed and the rest are killed.
	if mpich {
		_ = l.file.Close()
	}
}

// check turns what a function returned into an error.
func (l *library) check(f dynlib.Func, result uintptr) error {
	if int32(result) == 0 {
		return nil
	}
	var length int32
	text := new([maxText + 1]byte)
	l.ErrorString.Call(result, uintptr(unsafe.Pointer(text)), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("%s failed: %s", dynlib.NameOf(&l.functions, f), dynlib.GoString(unsafe.Pointer(text)))
}

// try calls a function on this goroutine, as [dynlib.Func.Call] does.
//
//go:uintptrescapes
func (l *library) try(f dynlib.Func, args ...uintptr) error { return l.check(f, f.Fast(args...)) }

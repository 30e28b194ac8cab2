// Package mpi carries the messages of package comm between the processes that
// mpirun, mpiexec or srun started. Import it for its effect:
//
//	import _ "github.com/guanaco-hpc/guanaco/comm/mpi"
//
// It loads the launcher's library when comm.Run begins: Open MPI, MPICH and
// those that share its ABI, or any with the standard ABI of MPI 5. Building
// needs neither MPI nor cgo. These variables adjust it:
//
//	GUANACO_MPI_LIBRARY  the library's file or folder
//	GUANACO_MPI_THREADS  the level to ask for: multiple (the default), serialized, funneled or single
//	GUANACO_MPI_CUDA     1 or 0, whether the library takes device pointers; by default it is asked
package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/dynlib"
	"github.com/guanaco-hpc/guanaco/internal/gpudirect"
)

func init() { transport.Open = open }

var (
	opened      atomic.Bool
	errMismatch = errors.New("does not match the launcher")
)

func open(l transport.Launcher, inbox transport.Inbox) (transport.Transport, error) {
	if opened.Swap(true) {
		return nil, errors.New("mpi: a process can start MPI only once, so it must do all its work in one comm.Run")
	}
	t, err := start(l, inbox)
	if err == nil {
		return t, nil
	}
	// All ranks are likely to fail alike, and cannot tell each other. Rank 0
	// speaks first, and most launchers then end the rest.
	if l.Rank != 0 {
		time.Sleep(headStart)
		if errors.Is(err, errMismatch) {
			os.Exit(1)
		}
	}
	return nil, fmt.Errorf("rank %d: %w", l.Rank, err)
}

func start(l transport.Launcher, inbox transport.Inbox) (*link, error) {
	// hwloc would load every OpenCL driver inside MPI_Init.
	if err := os.Setenv("HWLOC_COMPONENTS", cmp.Or(os.Getenv("HWLOC_COMPONENTS"), "-opencl,-gl")); err != nil {
		return nil, err
	}
	lib, err := openLibrary(l)
	if err != nil {
		return nil, err
	}
	if l.Family != transport.Either && l.Family != lib.family {
		return nil, lib.mismatch(l, "it is another MPI")
	}
	t := newLink(lib, inbox)
	go func() {
		runtime.LockOSThread() // for good: the thread ends with the goroutine
		for f := range t.jobs {
			f()
			t.jobDone <- struct{}{}
		}
	}()
	t.onMainThread(func() { dynlib.Guard(func() { err = t.initialise(l) }) })
	if err != nil {
		return nil, err
	}
	gpudirect.Wanted.Store(t.cuda)
	return t, nil
}

func (l *library) mismatch(launcher transport.Launcher, sign string) error {
	return fmt.Errorf("%v %w, %s: %s. Use this library's own launcher, or set %s to the launcher's library", l, errMismatch, launcher.Name, sign, libraryEnv)
}

// onMainThread calls f on the thread that initialises MPI. One goroutine at a time may.
func (t *link) onMainThread(f func()) {
	t.jobs <- f
	<-t.jobDone
}

func (t *link) initialise(l transport.Launcher) error {
	levels := map[string]int64{"": t.Multiple, "multiple": t.Multiple, "serialized": t.Serialized, "funneled": t.Funneled, "single": t.Single}
	name := os.Getenv("GUANACO_MPI_THREADS")
	level, ok := levels[name]
	if !ok {
		return fmt.Errorf("GUANACO_MPI_THREADS is %q, not multiple, serialized, funneled or single", name)
	}
	var provided int32
	if err := t.try(t.InitThread, 0, 0, uintptr(level), uintptr(unsafe.Pointer(&provided))); err != nil {
		return fmt.Errorf("%v: %w", t.library, err)
	}
	t.funneled = min(int64(provided), level) < t.Serialized

	err := t.try(t.CommSetErrhandler, t.World, t.ErrorsReturn)
	if err == nil {
		t.place.Rank, t.place.Size, err = t.locate(t.World)
	}
	if err != nil {
		return err
	}
	// A library that does not know the launcher starts each process as a world of its own.
	if p := t.place; p.Size == 1 || l.Size != 0 && p.Size != l.Size {
		t.leave()
		return t.mismatch(l, fmt.Sprintf("it finds %d of the ranks", p.Size))
	}
	return cmp.Or(t.communicators(), t.capabilities())
}

func (t *link) locate(communicator uintptr) (rank, size int, err error) {
	var r, s int32
	err = cmp.Or(t.try(t.CommRank, communicator, uintptr(unsafe.Pointer(&r))), t.try(t.CommSize, communicator, uintptr(unsafe.Pointer(&s))))
	return int(r), int(s), err
}

// communicators makes the transport's two, which inherit the world's error
// handler, and finds the rank's place on its host.
func (t *link) communicators() (err error) {
	made := unsafe.Pointer(new(uint64))
	for _, communicator := range []*uintptr{&t.envelopes, &t.bodies} {
		if err := t.try(t.CommDup, t.World, uintptr(made)); err != nil {
			return err
		}
		*communicator = load(made, t.CommBytes)
	}
	if err := t.try(t.CommSplitType, t.World, uintptr(t.TypeShared), uintptr(t.place.Rank), t.InfoNull, uintptr(made)); err != nil {
		return err
	}
	t.place.LocalRank, t.place.LocalSize, err = t.locate(load(made, t.CommBytes))
	return cmp.Or(err, t.try(t.CommFree, uintptr(made)))
}

func (t *link) capabilities() error {
	var bound uintptr // of an int in the library
	var found int32
	if err := t.try(t.CommGetAttr, t.World, uintptr(t.TagUB), uintptr(unsafe.Pointer(&bound)), uintptr(unsafe.Pointer(&found))); err != nil {
		return err
	}
	if found == 0 {
		return fmt.Errorf("%v has no MPI_TAG_UB", t.library)
	}
	t.maxTag = int(*(*int32)(dynlib.Pointer(bound)))

	setting := cmp.Or(os.Getenv("GUANACO_MPI_CUDA"), strconv.FormatBool(t.takesCUDA()))
	var err error
	if t.cuda, err = strconv.ParseBool(setting); err != nil {
		return fmt.Errorf("GUANACO_MPI_CUDA is %q, not 1 or 0", setting)
	}
	return nil
}

package hdf5

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/dynlib"
)

// A Node is a dataset if it has Data, or if [File.Put] or [File.Append] has made one of its name. Any other is a group.
type Node struct {
	Attributes Attributes
	Children   map[string]*Node
	// Data is a slice of one of the numeric types of [Attributes].
	Data any
}

// Attributes are values by name. Each is a string, float32, float64, uint32 or
// uint64, which is stored as a scalar, or a slice of those. Strings are of fixed length.
type Attributes map[string]any

// A Slab is a box within a dataset. Each slice has the slowest axis first.
type Slab struct{ Whole, First, Size []uint64 }

// A File is being written. Its first failure is final: each later call returns that.
type File struct {
	library *Library
	path    string
	handle  id
	// lengths has that of each dataset that is written in pieces, along its slowest axis.
	lengths map[string]uint64
	err     error
}

// Create creates or replaces a file. It takes no lock, which many clusters' file systems lack, so the name should be a private one.
func (l *Library) Create(path string) (*File, error) {
	f := &File{library: l, path: path, lengths: map[string]uint64{}}
	err := f.locked(func(api *api) {
		f.with(api.CreateList.Call(l.named[fileAccess]), api.CloseList, func(access id) {
			if api.SetLocking != 0 {
				f.check(api.SetLocking.Call(access, 0, 1))
			}
			f.handle = api.CreateFile.Call(uintptr(unsafe.Pointer(dynlib.CString(path))), truncate, 0, access)
			f.valid(f.handle)
		})
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Close ends the file, which is whole only if Close returns nil.
func (f *File) Close() error {
	return f.locked(func(api *api) { f.check(api.CloseFile.Call(f.handle)) })
}

// Put writes values into a slab of the dataset with a path, which it makes the first time, together with its groups.
func (f *File) Put(path string, slab Slab, values any) error {
	return f.locked(func(*api) { f.put(path, slab, nil, values) })
}

// Append is [File.Put] for the end of a dataset of one axis, whose length is not known beforehand.
// The file grows in chunks of the length of the first values.
func (f *File) Append(path string, values any) error {
	a, _ := arrayOf(values)
	first, n := f.lengths[path], uint64(a.n)
	return f.locked(func(*api) {
		f.put(path, Slab{[]uint64{first + n}, []uint64{first}, []uint64{n}}, []uint64{unlimited}, values)
	})
}

// Write adds a tree, whose root is the file's. Groups and datasets that are there already get the attributes of their nodes.
func (f *File) Write(root *Node) error { return f.locked(func(*api) { f.fill(f.handle, root) }) }

func (f *File) locked(do func(*api)) error {
	calls.Lock()
	defer calls.Unlock()
	// A thread-safe build keeps errors, and whether to print them, for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	f.library.api.SetErrorReport.Call(0, 0, 0)
	if do(&f.library.api); f.err != nil {
		return fmt.Errorf("writing %s: %w", f.path, f.err)
	}
	return nil
}

func (f *File) check(status uintptr) {
	if int32(status) < 0 && f.err == nil {
		f.err = fmt.Errorf("HDF5: %s", strings.Join(strings.Fields(f.library.cause()), " "))
	}
}

func (f *File) valid(handle id) bool {
	if int64(handle) < 0 {
		f.check(^uintptr(0))
	}
	return int64(handle) >= 0
}

// with uses a new handle and closes it. One that is left open would leave the file corrupt.
func (f *File) with(handle id, closer dynlib.Func, use func(id)) {
	if !f.valid(handle) {
		return
	}
	if f.err == nil {
		use(handle)
	}
	f.check(closer.Call(handle))
}

func (f *File) fill(object id, n *Node) {
	api := &f.library.api
	for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
		f.describe(n.Attributes[name], nil, func(kind, space id, data unsafe.Pointer) {
			created := api.CreateAttr.Call(object, uintptr(unsafe.Pointer(dynlib.CString(name))), kind, space, 0, 0)
			f.with(created, api.CloseAttr, func(attribute id) { f.check(api.WriteAttr.Call(attribute, kind, uintptr(data))) })
		})
	}
	for _, name := range slices.Sorted(maps.Keys(n.Children)) {
		child, cName := n.Children[name], dynlib.CString(name)
		fill := func(handle id) { f.fill(handle, child) }
		switch {
		case child.Data != nil:
			f.describe(child.Data, nil, func(kind, space id, data unsafe.Pointer) {
				f.with(api.CreateDataset.Call(object, uintptr(unsafe.Pointer(cName)), kind, space, 0, 0, 0), api.CloseObject, func(dataset id) {
					f.check(api.WriteDataset.Call(dataset, kind, 0, 0, 0, uintptr(data)))
					fill(dataset)
				})
			})
		case int32(api.Exists.Call(object, uintptr(unsafe.Pointer(cName)), 0)) > 0:
			f.with(api.OpenObject.Call(object, uintptr(unsafe.Pointer(cName)), 0), api.CloseObject, fill)
		default:
			f.with(api.CreateGroup.Call(object, uintptr(unsafe.Pointer(cName)), 0, 0, 0), api.CloseObject, fill)
		}
	}
}

// put writes a slab of a dataset, which grows to the slab's whole if it has a limit.
func (f *File) put(path string, slab Slab, limit []uint64, values any) {
	api := &f.library.api
	f.describe(values, slab.Size, func(kind, memory id, data unsafe.Pointer) {
		f.with(f.space(slab.Whole, limit), api.CloseSpace, func(space id) {
			f.with(f.dataset(path, kind, space, limit != nil, slab.Size), api.CloseObject, func(dataset id) {
				if f.lengths[path] = slab.Whole[0]; slices.Contains(slab.Size, 0) {
					return
				}
				if limit != nil {
					f.check(api.Extend.Call(dataset, uintptr(unsafe.Pointer(&slab.Whole[0]))))
				}
				f.check(api.Select.Call(space, selectSet, uintptr(unsafe.Pointer(&slab.First[0])), 0, uintptr(unsafe.Pointer(&slab.Size[0])), 0))
				f.check(api.WriteDataset.Call(dataset, kind, memory, space, 0, uintptr(data)))
			})
		})
	})
}

// dataset opens one that is written in pieces, or else makes it.
func (f *File) dataset(path string, kind, space id, grows bool, piece []uint64) (dataset id) {
	api, named, name := &f.library.api, f.library.named, dynlib.CString(path)
	if _, made := f.lengths[path]; made {
		return api.OpenObject.Call(f.handle, uintptr(unsafe.Pointer(name)), 0)
	}
	dataset = ^id(0)
	f.with(api.CreateList.Call(named[linkCreation]), api.CloseList, func(link id) {
		f.check(api.SetMakeParents.Call(link, 1))
		f.with(api.CreateList.Call(named[datasetCreation]), api.CloseList, func(layout id) {
			if chunk := max(piece[0], 1); grows {
				f.check(api.SetChunk.Call(layout, 1, uintptr(unsafe.Pointer(&chunk))))
			}
			dataset = api.CreateDataset.Call(f.handle, uintptr(unsafe.Pointer(name)), kind, space, link, layout, 0)
			f.valid(dataset) // before closing a list clears the cause
		})
	})
	return dataset
}

func (f *File) space(shape, limit []uint64) id {
	return f.library.api.CreateSimple.Call(uintptr(len(shape)), uintptr(unsafe.Pointer(&shape[0])), uintptr(unsafe.Pointer(unsafe.SliceData(limit))))
}

// describe calls use with the type, the space and the memory of a value. Without a shape, a slice has one axis.
func (f *File) describe(value any, shape []uint64, use func(kind, space id, data unsafe.Pointer)) {
	if f.err != nil {
		return
	}
	api := &f.library.api
	a, ok := arrayOf(value)
	if len(shape) == 0 {
		shape = []uint64{uint64(a.n)}
	}
	count := uint64(1)
	for _, n := range shape {
		count *= n
	}
	if !ok || count != uint64(a.n) {
		f.err = fmt.Errorf("a %T cannot be stored in the shape %v", value, shape)
		return
	}
	var space id
	if a.scalar {
		space = api.CreateSpace.Call(scalar)
	} else {
		space = f.space(shape, nil)
	}
	f.with(space, api.CloseSpace, func(space id) {
		f.with(api.CopyType.Call(f.library.named[a.kind]), api.CloseType, func(kind id) {
			if a.width > 0 {
				f.check(api.SetTypeSize.Call(kind, uintptr(a.width)))
			}
			use(kind, space, a.data)
		})
	})
}

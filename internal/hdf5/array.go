package hdf5

import "unsafe"

// An array is a value as the library takes it.
type array struct {
	kind   string
	data   unsafe.Pointer
	n      int
	scalar bool
	width  int // of each string
}

func numbers[T any](kind string, values []T, scalar bool) array {
	return array{kind: kind, data: unsafe.Pointer(unsafe.SliceData(values)), n: len(values), scalar: scalar}
}

func text(values []string, scalar bool) array {
	width := 1
	for _, s := range values {
		width = max(width, len(s)+1)
	}
	packed := make([]byte, len(values)*width)
	for i, s := range values {
		copy(packed[i*width:], s)
	}
	return array{typeString, unsafe.Pointer(unsafe.SliceData(packed)), len(values), scalar, width}
}

func arrayOf(value any) (a array, ok bool) {
	switch v := value.(type) {
	case string:
		a = text([]string{v}, true)
	case []string:
		a = text(v, false)
	case float32:
		a = numbers(typeFloat32, []float32{v}, true)
	case []float32:
		a = numbers(typeFloat32, v, false)
	case float64:
		a = numbers(typeFloat64, []float64{v}, true)
	case []float64:
		a = numbers(typeFloat64, v, false)
	case uint32:
		a = numbers(typeUint32, []uint32{v}, true)
	case []uint32:
		a = numbers(typeUint32, v, false)
	case uint64:
		a = numbers(typeUint64, []uint64{v}, true)
	case []uint64:
		a = numbers(typeUint64, v, false)
	}
	return a, a.kind != ""
}

package compile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A Binding is a kernel value, split into what selects its code and what a
// launch passes to that code.
type Binding struct {
	// Kernel is the value that was bound or, for a pointer, a copy of its target.
	Kernel kernel.Kernel
	// Name is that of the type, such as "blas.Saxpy[float32]".
	Name string
	// Key encodes the type, its Options, its const fields and the types in its
	// interface fields. Within a process, equal keys compile to the same code.
	Key string
	// Scalars are the values of [ir.Kernel.Scalars], encoded as [ir.Instr.Bits] is.
	Scalars []uint64
	// Views are the values of [ir.Kernel.Views], less the Printf log.
	Views []View
}

// A View is a slice or a [kernel.View] among the fields of a kernel.
type View struct {
	Name string // the field's path, such as "Fields.E[1]"
	// Owner is nil for a host slice and for the zero View.
	Owner core.Owner
	// Host is the first element of a host slice that is not empty.
	Host unsafe.Pointer
	// Offset, from the start of Owner, and Len are in elements of ElemSize bytes.
	Offset, Len, ElemSize int
	Elem                  reflect.Type
}

// Bind takes a snapshot of a kernel's fields. It reads no source.
func Bind(k kernel.Kernel) (*Binding, error) {
	value := reflect.ValueOf(k)
	if k == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return nil, errors.New("the kernel is nil")
	}
	var p *plan
	var fields unsafe.Pointer
	if value.Kind() == reflect.Pointer {
		snapshot := addressable(value.Elem())
		p, fields = planOf(value.Type().Elem()), snapshot.UnsafePointer()
		k, _ = reflect.TypeAssert[kernel.Kernel](snapshot)
	} else {
		p = planOf(value.Type())
		fields = boxed(p, k)
	}
	var options kernel.Options
	if o, ok := k.(interface{ Options() kernel.Options }); ok {
		options = o.Options()
	}
	w := binders.Get().(*binder)
	defer w.recycle()
	w.flag(options.Unchecked)
	w.flag(options.FastMath)
	w.flag(value.Kind() == reflect.Pointer)
	w.word(p.id)
	if err := w.walk(p, fields, false); err != nil {
		return nil, fmt.Errorf("kernel %s: %w", p.name, err)
	}
	return &Binding{
		Kernel: k, Name: p.name, Key: w.intern(w.key),
		Scalars: append([]uint64(nil), w.scalars...), Views: append([]View(nil), w.views...),
	}, nil
}

// boxed returns where to read the value in x, whose plan is p. An interface
// points to its value, unless that has the size of a pointer and may be one.
func boxed(p *plan, x any) unsafe.Pointer {
	if p.size == int(unsafe.Sizeof(uintptr(0))) && !p.plain {
		return addressable(reflect.ValueOf(x)).UnsafePointer()
	}
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&x))[1]
}

// addressable returns a pointer to a copy of v.
func addressable(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

// Overlap reports whether any two views share memory.
func (b *Binding) Overlap() bool {
	for i, v := range b.Views {
		if slices.ContainsFunc(b.Views[:i], v.overlaps) {
			return true
		}
	}
	return false
}

func (v View) overlaps(w View) bool {
	if v.Owner != w.Owner {
		return false
	}
	vLo, vHi := v.bytes()
	wLo, wHi := w.bytes()
	return max(vLo, wLo) < min(vHi, wHi)
}

func (v View) bytes() (lo, hi uintptr) {
	lo = uintptr(v.Host) + uintptr(v.Offset*v.ElemSize)
	return lo, lo + uintptr(v.Len*v.ElemSize)
}

// Wide reports whether an index into a view may reach 2^31. An index counts
// scalars, of which an element has at most one for each byte. The compiler bounds
// lengths by it too, so empty elements count.
func (b *Binding) Wide() bool {
	return slices.ContainsFunc(b.Views, func(v View) bool { return v.Len*max(v.ElemSize, 1) > math.MaxInt32 })
}

// Fits reports whether k, compiled from a binding with the same Key, is right
// for this one too: whether they agree on the arguments that size arrays.
func (b *Binding) Fits(k *ir.Kernel) bool {
	for _, pin := range k.Pins {
		if b.pinned(pin) != pin.Bits {
			return false
		}
	}
	return true
}

func (b *Binding) pinned(pin ir.Pin) uint64 {
	if pin.View {
		return uint64(b.Views[pin.Index].Len)
	}
	return b.Scalars[pin.Index]
}

// A path leads from a kernel to a part of it.
type path []step

// A step is a field or, if that is empty, an element.
type step struct {
	field string
	index int
}

func (p path) String() string { return cmp.Or(string(p.spell(nil)), "value") }

// spell writes the path over text.
func (p path) spell(text []byte) []byte {
	text = text[:0]
	for i, step := range p {
		switch {
		case step.field == "":
			text = append(strconv.AppendInt(append(text, '['), int64(step.index), 10), ']')
		case i > 0:
			text = append(append(text, '.'), step.field...)
		default:
			text = append(text, step.field...)
		}
	}
	return text
}

// A binder writes the Key, Scalars and Views that an unpacker reads back, in
// the same order. Compiling from the Key rather than from the kernel keeps the
// two in step even if the program goes on to change a const slice.
type binder struct {
	key, name []byte
	scalars   []uint64
	views     []View
	path      path
	texts     map[string]string // recent keys and names, each under itself
}

// binders spare a launch the allocation of all that its binding does not keep.
var binders = sync.Pool{New: func() any { return &binder{texts: map[string]string{}} }}

func (w *binder) recycle() {
	clear(w.views)
	w.key, w.scalars, w.views, w.path = w.key[:0], w.scalars[:0], w.views[:0], w.path[:0]
	binders.Put(w)
}

// intern returns text as a string, which it allocates unless it has lately.
func (w *binder) intern(text []byte) string {
	const longest, most = 1 << 10, 1 << 10
	s, ok := w.texts[string(text)]
	if ok {
		return s
	}
	if s = string(text); len(s) <= longest {
		if len(w.texts) == most {
			clear(w.texts)
		}
		w.texts[s] = s
	}
	return s
}

func (w *binder) pathName() string {
	if len(w.path) == 0 {
		return w.path.String()
	}
	if len(w.path) == 1 && w.path[0].field != "" {
		return w.path[0].field
	}
	w.name = w.path.spell(w.name)
	return w.intern(w.name)
}

func (w *binder) word(x uint64) { w.key = binary.AppendUvarint(w.key, x) }

func (w *binder) flag(x bool) {
	if x {
		w.word(1)
	} else {
		w.word(0)
	}
}

func (w *binder) walk(p *plan, at unsafe.Pointer, constant bool) error {
	if len(w.path) > maxNesting {
		return fmt.Errorf("field %v nests more than %d deep or refers to itself", w.path[:1], maxNesting)
	}
	switch kind := p.typ.Kind(); {
	case p.scalar != ir.Void:
		w.numbers(p, at, constant)
	case p.isView:
		v := (*core.View)(at)
		return w.view(p.elem, View{Owner: v.Owner, Offset: v.Offset, Len: v.Len})
	case kind == reflect.Struct:
		for _, f := range p.fields {
			if err := w.part(step{field: f.name}, f.plan, unsafe.Add(at, f.offset), constant || f.constant); err != nil {
				return err
			}
		}
	case kind == reflect.Array:
		return w.elements(p.elem, at, p.typ.Len(), constant)
	case kind == reflect.Slice:
		return w.slice(p.elem, *(*[]byte)(at), constant)
	case kind == reflect.Interface:
		return w.dynamic(reflect.NewAt(p.typ, at).Elem().Elem(), constant)
	case kind == reflect.String && constant:
		s := *(*string)(at)
		w.word(uint64(len(s)))
		w.key = append(w.key, s...)
	case kind == reflect.Pointer && constant:
		return w.pointer(p.elem, *(*unsafe.Pointer)(at))
	default:
		return fieldError(w.path, p.typ, kind)
	}
	return w.checkSize()
}

func (w *binder) checkSize() error {
	switch {
	case len(w.scalars) > maxScalars:
		return errTooManyScalars
	case len(w.views) > maxViews:
		return errTooManyViews
	case len(w.key) > maxKeyBytes:
		return fmt.Errorf("its const fields hold more than %d bytes; pass large tables as slices or views", maxKeyBytes)
	}
	return nil
}

// A valueError is a refusal of a kernel's fields.
type valueError struct{ construct, remedy string }

func (e *valueError) Error() string { return e.construct + "; " + e.remedy }

var (
	errTooManyScalars = &valueError{fmt.Sprintf("its fields hold more than %d numbers", maxScalars), "pass large arrays as slices or views"}
	errTooManyViews   = &valueError{fmt.Sprintf("its fields hold more than %d slices and views", maxViews), "pass one, and offsets into it"}
)

func elementsError(p path, elem fmt.Stringer) *valueError {
	return &valueError{
		fmt.Sprintf("field %s has elements of type %v, which holds pointers", p.String(), elem),
		"use numbers, or structs and arrays of them; for rows, use one flat slice or a kernel.Slice2",
	}
}

func fieldError(p path, t fmt.Stringer, kind reflect.Kind) *valueError {
	return &valueError{fmt.Sprintf("field %s has type %v, which a kernel cannot take", p.String(), t), fieldRemedy(kind)}
}

func fieldRemedy(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "use a []byte or, if it seldom changes, tag it `kernel:\"const\"`"
	case reflect.Pointer:
		return "hold the value itself or, for a result, a slice or a view; or tag the field `kernel:\"const\"`"
	case reflect.Func:
		return "use a type with a method"
	}
	return "use numbers, slices and views, or structs and arrays of them"
}

func (w *binder) part(s step, p *plan, at unsafe.Pointer, constant bool) error {
	w.path = append(w.path, s)
	err := w.walk(p, at, constant)
	w.path = w.path[:len(w.path)-1]
	return err
}

// numbers binds a scalar, or the two parts of a complex number.
func (w *binder) numbers(p *plan, at unsafe.Pointer, constant bool) {
	size := p.scalar.Size()
	for part := range slices.Chunk(unsafe.Slice((*byte)(at), p.size), size) {
		var word [8]byte
		copy(word[:], part)
		if bits := p.scalar.Wrap(binary.LittleEndian.Uint64(word[:])); constant {
			w.word(bits)
		} else {
			w.scalars = append(w.scalars, bits)
		}
	}
}

func (w *binder) elements(elem *plan, at unsafe.Pointer, n int, constant bool) error {
	if elem.size == 0 { // there may be any number of them
		return nil
	}
	for i := range n {
		if err := w.part(step{index: i}, elem, unsafe.Add(at, i*elem.size), constant); err != nil {
			return err
		}
	}
	return nil
}

// slice takes the header of a slice of any type as that of a []byte.
func (w *binder) slice(elem *plan, header []byte, constant bool) error {
	var first unsafe.Pointer
	if len(header) > 0 {
		first = unsafe.Pointer(unsafe.SliceData(header))
	}
	if !constant {
		return w.view(elem, View{Host: first, Len: len(header)})
	}
	w.word(uint64(len(header)))
	if err := w.checkSize(); err != nil {
		return err
	}
	return w.elements(elem, first, len(header), true)
}

func (w *binder) view(elem *plan, v View) error {
	if !elem.plain {
		return elementsError(w.path, elem.typ)
	}
	if int64(v.Len) > ir.MaxLen { // only empty elements can be so many
		return fmt.Errorf("field %v has more than %d elements", w.path, int64(ir.MaxLen))
	}
	v.Name, v.ElemSize, v.Elem = w.pathName(), elem.size, elem.typ
	w.views = append(w.views, v)
	return w.checkSize()
}

func (w *binder) dynamic(v reflect.Value, constant bool) error {
	w.flag(v.IsValid())
	if !v.IsValid() {
		return w.checkSize()
	}
	p := planOf(v.Type())
	w.word(p.id)
	return w.walk(p, boxed(p, v.Interface()), constant)
}

func (w *binder) pointer(elem *plan, target unsafe.Pointer) error {
	w.flag(target != nil)
	if target == nil {
		return w.checkSize()
	}
	return w.part(step{}, elem, target, true)
}

package compile

import (
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// A plan is what Bind needs to know of a type, worked out once.
type plan struct {
	id     uint64 // stands for the type in a Key
	typ    reflect.Type
	name   string
	size   int
	scalar ir.Type // of a number, or of each part of a complex one
	isView bool
	plain  bool  // holds only numbers and booleans
	elem   *plan // of an array, slice, view or pointer
	fields []planField
}

type planField struct {
	name     string
	index    int
	offset   uintptr
	constant bool
	plan     *plan
}

var plans struct {
	ready sync.Map // reflect.Type to a finished *plan

	mu     sync.Mutex // guards the rest
	byType map[reflect.Type]*plan
	byID   []*plan
}

var scalarKinds = map[reflect.Kind]ir.Type{
	reflect.Bool: ir.Bool,
	reflect.Int:  ir.Int64, reflect.Int8: ir.Int8, reflect.Int16: ir.Int16, reflect.Int32: ir.Int32, reflect.Int64: ir.Int64,
	reflect.Uint: ir.Uint64, reflect.Uint8: ir.Uint8, reflect.Uint16: ir.Uint16, reflect.Uint32: ir.Uint32, reflect.Uint64: ir.Uint64,
	reflect.Uintptr: ir.Uint64,
	reflect.Float32: ir.Float32, reflect.Float64: ir.Float64,
	reflect.Complex64: ir.Float32, reflect.Complex128: ir.Float64,
}

// importDirs matches all but the last element of an import path.
var importDirs = regexp.MustCompile(`[^\[\], *]*/`)

func planOf(t reflect.Type) *plan {
	cached, _ := plans.ready.Load(t)
	if p, ok := cached.(*plan); ok {
		return p
	}
	plans.mu.Lock()
	defer plans.mu.Unlock()
	if plans.byType == nil {
		plans.byType = map[reflect.Type]*plan{}
	}
	p := makePlan(t)
	plans.ready.Store(t, p)
	return p
}

func planByID(id uint64) *plan {
	plans.mu.Lock()
	defer plans.mu.Unlock()
	return plans.byID[id]
}

func makePlan(t reflect.Type) *plan {
	if p := plans.byType[t]; p != nil {
		return p
	}
	p := &plan{id: uint64(len(plans.byID)), typ: t, size: int(t.Size()), scalar: scalarKinds[t.Kind()]}
	p.name = strings.ReplaceAll(importDirs.ReplaceAllString(t.String(), ""), "%2e", ".")
	plans.byType[t], plans.byID = p, append(plans.byID, p)
	switch t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Pointer:
		p.elem = makePlan(t.Elem())
	case reflect.Struct:
		p.planStruct()
	}
	p.plain = core.IsPlain(t)
	return p
}

func (p *plan) planStruct() {
	if p.typ.NumField() == 2 && p.typ.Field(1).Type == reflect.TypeFor[core.View]() && p.typ.PkgPath() == kernelPath {
		p.isView, p.elem = true, makePlan(p.typ.Field(0).Type.Elem().Elem())
		return
	}
	for f := range p.typ.Fields() {
		if f.Name != "_" {
			p.fields = append(p.fields, planField{f.Name, f.Index[0], f.Offset, isConstTag(f.Tag), makePlan(f.Type)})
		}
	}
}

func isConstTag(tag reflect.StructTag) bool { return tag.Get("kernel") == "const" }

package compile

import (
	"embed"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/guanaco-hpc/guanaco/internal/core"
	"github.com/guanaco-hpc/guanaco/kernel"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

func TestOnlyTheFilesOfThisBuildAreRead(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"a.go":       "\ufeffpackage p\r\nconst Plain = 1\r\n",
		"b.go":       "//go:build go1.21 && !never\n\npackage p\nconst Constrained = 1",
		"c.go":       "//go:build never\n\npackage p\nconst Excluded = 1",
		"d_plan9.go": "package p\nconst OtherSystem = 1",
		"e_test.go":  "package p\nconst OfAnotherTest = 1",
		"_f.go":      "not Go",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	core.Register("example.com/p", files)
	p, err := program.importPackage("example.com/p")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := p.Scope().Names(), []string{"Constrained", "Plain"}; !slices.Equal(got, want) {
		t.Errorf("the package declares %v, want %v", got, want)
	}
}

func TestADirectoryOfSeveralProgramsIsRefused(t *testing.T) {
	file := &fstest.MapFile{Data: []byte("package main\nfunc main() {}")}
	core.Register("example.com/programs", fstest.MapFS{"a.go": file, "b.go": file})
	if _, err := program.importPackage("example.com/programs"); err == nil || !strings.Contains(err.Error(), "several main") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestAMissingEmbedLineIsToldApart(t *testing.T) {
	core.Register("example.com/empty", embed.FS{})
	if _, err := program.importPackage("example.com/empty"); !errors.Is(err, errNoFiles) {
		t.Errorf("got %v", err)
	}
}

func TestBuiltInPackagesHaveNoErrors(t *testing.T) {
	lib := newLibrary(nil)
	for path := range builtinFiles {
		if _, err := lib.importPackage(path); err != nil {
			t.Fatal(err)
		}
		for _, f := range lib.packages[path].funcs {
			importer{lib}.checkBody(lib.packages[path], f)
		}
	}
	for _, p := range lib.problems {
		t.Errorf("%v: %s", lib.position(p.pos), p.construct)
	}
}

// internal is declared in a test file of the package itself, whose source the
// external tests have registered.
type internal struct{ Y []int }

func (k internal) Run(kernel.Block) { k.Y[0] = maxSelect }

func TestAKernelMayBeDeclaredInAnInternalTest(t *testing.T) {
	b, err := Bind(internal{})
	if err != nil {
		t.Fatal(err)
	}
	k, err := b.Compile(Target{})
	if err != nil {
		t.Fatal(err)
	}
	if store := k.Body[len(k.Body)-1]; store.Op != ir.Store || store.Args[1].Bits != maxSelect {
		t.Errorf("wrong code\n%v", k)
	}
}

func TestOnlyTheFunctionsThatAKernelCallsAreChecked(t *testing.T) {
	b, err := Bind(internal{})
	if err != nil {
		t.Fatal(err)
	}
	lib := newLibrary(nil)
	if _, err := newJob(lib, b, Target{}).compile(); err != nil {
		t.Fatal(err)
	}
	var checked []string
	for _, p := range lib.packages {
		for _, f := range p.funcs {
			if f.info != nil {
				checked = append(checked, f.decl.Name.Name)
			}
		}
	}
	if !slices.Equal(checked, []string{"Run"}) {
		t.Errorf("the bodies of %v were checked", checked)
	}
}

// strided has a loop that would never end if its index were the constant that it starts as.
type strided struct{ X []int }

func (k strided) Run(kernel.Block) {
	sum := 0
	for i := 0; i < 1000; i += 2 {
		k.X[i] = 1
	}
	for _, x := range k.X {
		sum += x
	}
	k.X[0] = sum
}

func TestOnePassLearnsOfTheLoopsAfterAStridedOne(t *testing.T) {
	b, err := Bind(strided{})
	if err != nil {
		t.Fatal(err)
	}
	j := newJob(program, b, Target{})
	if _, err := j.compile(); err != nil || j.pass != 2 {
		t.Errorf("it took %d passes, want 2; the error is %v", j.pass, err)
	}
}

//go:build mpi

package mpi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/guanaco-hpc/guanaco/comm/internal/transport"
	"github.com/guanaco-hpc/guanaco/internal/mpitest"
)

// parameters are those that the transport passes to each function, which returns an int.
//
//nolint:dupword // They are C.
var parameters = map[string]string{
	"MPI_Abi_get_version":     "int*, int*",
	"MPIX_Query_cuda_support": "void",
	"MPI_Get_library_version": "char*, int*",
	"MPI_Error_string":        "int, char*, int*",
	"MPI_Init_thread":         "int*, char***, int, int*",
	"MPI_Finalize":            "void",
	"MPI_Comm_rank":           "MPI_Comm, int*",
	"MPI_Comm_size":           "MPI_Comm, int*",
	"MPI_Comm_dup":            "MPI_Comm, MPI_Comm*",
	"MPI_Comm_split_type":     "MPI_Comm, int, int, MPI_Info, MPI_Comm*",
	"MPI_Comm_free":           "MPI_Comm*",
	"MPI_Comm_get_attr":       "MPI_Comm, int, void*, int*",
	"MPI_Comm_set_errhandler": "MPI_Comm, MPI_Errhandler",
	"MPI_Isend":               "const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*",
	"MPI_Improbe":             "int, int, MPI_Comm, int*, MPI_Message*, MPI_Status*",
	"MPI_Imrecv":              "void*, int, MPI_Datatype, MPI_Message*, MPI_Request*",
	"MPI_Testsome":            "int, MPI_Request*, int*, int*, MPI_Status*",
}

// program returns C that compiles only if the prototypes agree, and prints each value that does not.
func program(lib *library) string {
	var c strings.Builder
	c.WriteString("#include <mpi.h>\n#include <stdint.h>\n#include <stdio.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n")
	for field, value := range reflect.ValueOf(lib.functions).Fields() {
		if name := strings.TrimSuffix(field.Tag.Get("c"), ",optional"); !value.IsZero() {
			fmt.Fprintf(&c, "int %s(%s);\n", name, parameters[name])
		}
	}
	c.WriteString("#define SAME(a, b) if ((intptr_t)(a) != (intptr_t)(b)) printf(\"%s is %#tx, not %s\\n\", #a, (intptr_t)(a), #b);\n")
	fmt.Fprintf(&c, "int main(void) {\nSAME(MPI_SUCCESS, 0) SAME(MPI_UNDEFINED < 0, 1) SAME(sizeof(int), 4)\n"+
		"SAME(MPI_MAX_ERROR_STRING <= %[1]d && MPI_MAX_LIBRARY_VERSION_STRING <= %[1]d, 1)\n", maxText)
	table, symbols := lib.abi, []string{}
	if lib.Name == "Open MPI" {
		table = openMPIABI(func(symbol string) uintptr {
			symbols = append(symbols, symbol)
			return uintptr(len(symbols) - 1)
		})
	}
	for field, value := range reflect.ValueOf(table).Fields() {
		switch name := field.Tag.Get("c"); {
		case name == "":
		case value.CanUint() && len(symbols) > 0:
			fmt.Fprintf(&c, "SAME(%s, &%s)\n", name, symbols[value.Uint()])
		default:
			fmt.Fprintf(&c, "SAME(%s, %d)\n", name, value.Interface())
		}
	}
	return c.String() + "puts(\"checked\");\n}\n"
}

func TestMPIHeadersAgreeWithTheTables(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, m mpitest.MPI) {
		// Each library is loaded in a process of its own, as in use.
		if os.Getenv(libraryEnv) != m.Library {
			child := exec.Command(os.Args[0], "-test.run", t.Name()+"$")
			child.Env = append(os.Environ(), libraryEnv+"="+m.Library)
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			return
		}
		lib, err := openLibrary(transport.Launcher{})
		if err != nil {
			t.Fatal(err)
		}
		if want := map[string]string{"openmpi": "Open MPI", "mpich": mpichABI.Name, "standard": standardABI.Name}[m.Name]; lib.Name != want {
			t.Errorf("%v is taken to have the ABI of %s", lib, lib.Name)
		}
		checker := filepath.Join(t.TempDir(), "checker")
		compile := exec.Command(m.Compiler, "-Werror", "-o", checker, "-x", "c", "-")
		compile.Stdin, compile.Env = strings.NewReader(program(lib)), append(os.Environ(), "MPICH_CC=gcc")
		if out, err := compile.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if out, err := exec.Command(checker).CombinedOutput(); err != nil || string(out) != "checked\n" {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

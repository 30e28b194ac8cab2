//go:build hdf5

package hdf5

import (
	"cmp"
	"fmt"
	"go/ast"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/guanaco-hpc/guanaco/internal/headertest"
)

// It needs g++ and the headers: Debian's libhdf5-dev, or the folder that GUANACO_TEST_HDF5_HEADERS names.
func TestCallsConstantsAndLayoutsMatchTheHeaders(t *testing.T) {
	headers := headertest.Headers{Dir: cmp.Or(os.Getenv("GUANACO_TEST_HDF5_HEADERS"), "/usr/include/hdf5/serial"), Files: []string{"hdf5.h"}}
	headers.Hold(t, headertest.Calls(t, nil))
	headers.Hold(t, headertest.Constants(t))

	var record errorRecord
	assertions := []string{
		fmt.Sprintf("static_assert(sizeof(hid_t) == %d && sizeof(herr_t) == 4 && sizeof(hsize_t) == 8)", unsafe.Sizeof(id(0))),
		fmt.Sprintf("static_assert(offsetof(H5E_error2_t, desc) == %d)", unsafe.Offsetof(record.description)),
		"static_assert(words(H5E_walk2_t()) == 3)",
		"SIGNATURE(H5get_libversion, herr_t(unsigned*, unsigned*, unsigned*))",
		"VALUE(H5P_DEFAULT, 0)", "VALUE(H5E_DEFAULT, 0)", "VALUE(H5S_ALL, 0)",
	}
	for _, text := range headertest.Nodes[*ast.BasicLit](t) {
		if name := strings.Trim(text.Value, `"`); strings.HasPrefix(name, "H5") && strings.HasSuffix(name, "_g") {
			assertions = append(assertions, "SIGNATURE("+name+", hid_t)")
		}
	}
	headers.Hold(t, assertions)
}

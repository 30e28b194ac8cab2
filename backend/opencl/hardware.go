package opencl

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/guanaco-hpc/guanaco/backend"
	"github.com/guanaco-hpc/guanaco/backend/cgen"
	"github.com/guanaco-hpc/guanaco/kernel/ir"
)

// hardware is what OpenCL says of a device.
type hardware struct {
	platform, id uintptr
	index        int // 0 for the device of a wrapped context
	kind         backend.Kind

	name, platformName, driver string
	// versions identifies the compiler: those of the platform, the device and the driver.
	versions     string
	major, minor int
	extensions   []string

	units, maxThreads, addressBits, alignment int
	sharedBytes, constantBytes, paramBytes    int
	memoryBytes, maxAlloc                     int64
	// float32s are the device's fp flags for that type.
	float32s uintptr
	embedded bool
}

// describe asks about a device, and says why if this backend cannot use it.
func describe(id uintptr) (*hardware, error) {
	d := inquire("clGetDeviceInfo", cl.GetDeviceInfo, id)
	h := &hardware{
		platform: d.number(devicePlatform), id: id, kind: backend.GPU,
		name:          d.text(deviceName),
		driver:        d.text(driverVersion),
		extensions:    strings.Fields(d.text(deviceExtensions)),
		units:         int(d.number(deviceMaxComputeUnits)),
		maxThreads:    int(min(d.number(deviceMaxWorkGroupSize), d.number(deviceMaxWorkItemSizes))),
		addressBits:   int(d.number(deviceAddressBits)),
		alignment:     int(d.number(deviceMemBaseAddrAlign)) / 8,
		sharedBytes:   int(d.number(deviceLocalMemSize)),
		constantBytes: int(d.number(deviceMaxConstantBufferSize)),
		paramBytes:    int(d.number(deviceMaxParameterSize)),
		memoryBytes:   int64(d.number(deviceGlobalMemSize)),
		maxAlloc:      int64(d.number(deviceMaxMemAllocSize)),
		float32s:      d.number(deviceSingleFPConfig),
		embedded:      d.text(deviceProfile) == "EMBEDDED_PROFILE",
	}
	if d.number(deviceType)&(deviceTypeCPU|deviceTypeGPU) == deviceTypeCPU {
		h.kind = backend.CPU
	}
	version := d.text(deviceVersion)
	usable := d.number(deviceAvailable) != 0 && d.number(deviceCompilerAvailable) != 0 && d.number(deviceEndianLittle) != 0
	if d.err != nil {
		return nil, d.err
	}
	p := inquire("clGetPlatformInfo", cl.GetPlatformInfo, h.platform)
	h.platformName, h.versions = p.text(platformName), p.text(platformVersion)+"; "+version+"; "+h.driver
	if _, err := fmt.Sscanf(version, "OpenCL %d.%d", &h.major, &h.minor); err != nil || h.major == 1 && h.minor < 2 || !usable {
		return nil, fmt.Errorf("%s (%s) is not an available, little-endian device of OpenCL 1.2 or later with a compiler", h.name, version)
	}
	return h, cmp.Or(p.err, h.checkArithmetic())
}

// checkArithmetic refuses a device that lacks what the embedded profile makes optional and every kernel needs.
func (h *hardware) checkArithmetic() error {
	const needed = fpInfNaN | fpRoundToNearest
	switch {
	case h.embedded && !h.has("cles_khr_int64") && !h.has("cl_khr_int64_base_atomics"):
		return fmt.Errorf("%s has no 64-bit integers", h.name)
	case h.float32s&needed != needed:
		return fmt.Errorf("%s does not round float32 to nearest, or lacks its infinities and NaN", h.name)
	}
	return nil
}

// hasSubGroups reports whether sub-groups can shuffle, and the driver can say how wide they are. The loader
// has that call whatever the driver, and passes it on unchecked to one older than 2.1, which has not.
func (h *hardware) hasSubGroups() bool {
	return (h.major > 2 || h.major == 2 && h.minor > 0) && h.has("cl_khr_subgroup_shuffle")
}

func (h *hardware) has(extension string) bool { return slices.Contains(h.extensions, extension) }

// isPoCLOnCPU reports whether work-items are the trips of a loop that PoCL wraps around the kernel.
func (h *hardware) isPoCLOnCPU() bool {
	return h.kind == backend.CPU && h.platformName == "Portable Computing Language"
}

func (h *hardware) isOclgrind() bool { return h.platformName == "Oclgrind" }

// barriersAreSound reports whether PoCL uses its continuation-based method. Its
// default, given a barrier that the whole work-group may skip, can send every
// work-item down the side of a later branch that the first one took.
func (h *hardware) barriersAreSound() bool {
	var major int
	_, err := fmt.Sscanf(h.driver, "%d", &major)
	return err == nil && major >= 7 && os.Getenv(methodEnv) == "cbs"
}

const (
	threadsEnv = "GUANACO_OPENCL_THREADS"
	methodEnv  = "POCL_WORK_GROUP_METHOD"
)

// defaults returns what the code generator needs to know of the device.
func (h *hardware) defaults() (cgen.Target, error) {
	t := cgen.Target{
		Dialect: cgen.OpenCL, MaxThreads: 256, GroupWidth: 32,
		SubGroups: h.hasSubGroups() && cl.GetKernelSubGroupInfo != 0,
		// PoCL makes a sub-group's barrier one of the whole work-group.
		OneGroup:    h.isPoCLOnCPU(),
		SharedBytes: h.sharedBytes, ConstantBytes: h.constantBytes, ParamBytes: h.paramBytes,
		NoFloat64: !h.has("cl_khr_fp64"), NoAtomics64: !h.has("cl_khr_int64_base_atomics"),
		LooseDivision: h.float32s&fpCorrectlyRoundedDivideSqrt == 0,
		AtomicLoads:   h.isOclgrind(),
	}
	// With one work-item a block, PoCL's compiler sees the kernel's own loops
	// and vectorises those, and block memory needs no atomics or barriers.
	if h.isPoCLOnCPU() {
		t.MaxThreads = 1
	}
	if text := os.Getenv(threadsEnv); text != "" {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < 1 {
			return t, fmt.Errorf("%s=%q: want a number of work-items, 1 or more", threadsEnv, text)
		}
		if n > 1 && h.isPoCLOnCPU() && !h.barriersAreSound() {
			return t, fmt.Errorf("%s=%d: PoCL miscompiles a barrier that a work-group may skip; "+
				"unset it, or use PoCL 7 or later with POCL_WORK_GROUP_METHOD=cbs", threadsEnv, n)
		}
		t.MaxThreads = n
	}
	if t.MaxThreads = min(t.MaxThreads, h.maxThreads); t.MaxThreads == 1 {
		t.GroupWidth = 16 // a vector of float32
	}
	return t, nil
}

// standard returns the flag for a later language than the default, 1.2, if the
// device has something that needs it. A fence does: that of 1.2 reaches only the work-group.
func (h *hardware) standard(t cgen.Target, k *ir.Kernel) []string {
	needed := t.SubGroups || h.has("cl_ext_float_atomics")
	ir.Walk(k.Body, func(in *ir.Instr) { needed = needed || in.Op == ir.Fence })
	if h.major < 2 || !needed {
		return nil
	}
	return []string{fmt.Sprintf("-cl-std=CL%d.0", min(h.major, 3))}
}

func (h *hardware) properties(t cgen.Target) backend.Properties {
	engine := fmt.Sprintf("OpenCL %d.%d", h.major, h.minor)
	if t.SubGroups && t.MaxThreads >= t.GroupWidth {
		engine += " with sub-groups"
	}
	if h.float32s&fpDenorm == 0 {
		engine += ", flushing float32 denormals"
	}
	return backend.Properties{
		Backend: name, Index: h.index, Name: h.name + " (" + h.platformName + ")", Engine: engine, Kind: h.kind,
		Workers: cmp.Or(h.units, 1), GroupWidth: t.GroupWidth, MemoryBytes: h.memoryBytes,
		// The rest is for the words through which a block's threads exchange values.
		SharedBytes: h.sharedBytes - 8*(t.MaxThreads+1),
		Float64:     !t.NoFloat64, Asynchronous: true,
	}
}

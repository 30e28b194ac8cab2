// Modules, functions and launches.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "double.h"

struct CUmod_st {
    CUcontext context;
    void* library;
    std::map<std::string, CUfunc_st> functions;
};

namespace {

constexpr int registersPerMultiprocessor = 64 << 10, threadsPerMultiprocessor = 1024, sharedWithoutOptIn = 48 << 10;

auto& functions = *new std::set<CUfunction>;

bool isFunction(CUfunction f) { return functions.count(f) && f->context == current(); }
int staticBytes(CUfunction f) { return f->entry->sharedEnd - f->entry->sharedStart; }

int maxThreads(CUfunction f) {
    int fit = registersPerMultiprocessor / state.values["registers"] / 32 * 32;
    return std::min({1024, fit, f->entry->maxThreads ? f->entry->maxThreads : 1024});
}

// offsets returns where each parameter starts, and then where the last one ends.
std::vector<size_t> offsets(const Entry& entry) {
    std::vector<size_t> result{0};
    for (int i = 0; i < entry.paramCount; i++) {
        size_t alignment = entry.paramAlignments[i];
        result.back() = (result.back() + alignment - 1) / alignment * alignment;
        result.push_back(result.back() + entry.paramSizes[i]);
    }
    return result;
}

// gather copies a launch's parameters, in either of the ways that they can be given.
CUresult gather(const Entry& entry, void** params, void** extra, std::vector<char>& packed) {
    std::vector<size_t> at = offsets(entry);
    packed.resize(at.back());
    REQUIRE(packed.size() <= 4096 && !(params && extra) && (params || extra || packed.empty()), INVALID_VALUE);
    for (int i = 0; params && i < entry.paramCount; i++) memcpy(&packed[at[i]], params[i], entry.paramSizes[i]);
    if (extra) {
        REQUIRE(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == CU_LAUNCH_PARAM_END, INVALID_VALUE);
        REQUIRE(*static_cast<size_t*>(extra[3]) == packed.size(), LAUNCH_OUT_OF_RESOURCES);
        memcpy(packed.data(), extra[1], packed.size());
    }
    return CUDA_SUCCESS;
}

} // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* data) {
    ENTER_CONTEXT();
    REQUIRE(data && strncmp(static_cast<const char*>(data), imageMagic, sizeof imageMagic) == 0, INVALID_IMAGE);
    if (long& refusals = state.values["refuse images"]; refusals > 0 && refusals--) return CUDA_ERROR_INVALID_IMAGE;
    Image image;
    memcpy(&image, data, sizeof image);
    int arch = archOf(current()->card), driver = state.values["driver version"];
    REQUIRE(image.arch <= arch && (image.isVirtual || image.arch / 10 == arch / 10), NO_BINARY_FOR_GPU);
    REQUIRE(!image.isVirtual || image.version <= driver, UNSUPPORTED_PTX_VERSION);
    REQUIRE(image.version / 1000 <= driver / 1000, INVALID_IMAGE);
    state.values["virtual loads"] += image.isVirtual;

    std::string path = std::filesystem::temp_directory_path() / "cuda-double-XXXXXX";
    int file = mkstemp(path.data());
    bool written = write(file, static_cast<const char*>(data) + sizeof image, image.size) == ssize_t(image.size);
    close(file);
    void* library = written ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
    unlink(path.c_str());
    REQUIRE(library, INVALID_IMAGE);
    *module = born(new CUmod_st{current(), library}, "module");
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER_CONTEXT();
    REQUIRE(isLive(module, "module") && module->context == current(), INVALID_HANDLE);
    for (auto& [name, f] : module->functions) functions.erase(&f);
    dlclose(module->library);
    state.live.erase(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* f, CUmodule module, const char* name) {
    ENTER_CONTEXT();
    REQUIRE(isLive(module, "module") && module->context == current(), INVALID_HANDLE);
    auto entry = static_cast<const Entry*>(dlsym(module->library, ("entry_" + std::string(name)).c_str()));
    REQUIRE(entry, NOT_FOUND);
    *f = &module->functions.try_emplace(name, CUfunc_st{current(), entry}).first->second;
    REQUIRE(staticBytes(*f) <= sharedWithoutOptIn, INVALID_IMAGE);
    if (functions.insert(*f).second) (*f)->maxDynamicBytes = sharedWithoutOptIn - staticBytes(*f);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction f) {
    ENTER_CONTEXT();
    REQUIRE(isFunction(f), INVALID_HANDLE);
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = state.values["local bytes"]; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = state.values["registers"]; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute attribute, int value) {
    ENTER_CONTEXT();
    REQUIRE(isFunction(f), INVALID_HANDLE);
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, INVALID_VALUE);
    REQUIRE(value >= 0 && staticBytes(f) + value <= state.cards[current()->card].optInSharedBytes, INVALID_VALUE);
    f->maxDynamicBytes = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction f, size_t index, size_t* offset, size_t* size) {
    ENTER_CONTEXT();
    REQUIRE(isFunction(f) && index < size_t(f->entry->paramCount), INVALID_VALUE);
    *offset = offsets(*f->entry)[index];
    *size = f->entry->paramSizes[index];
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction f, int threads, size_t dynamicBytes) {
    ENTER_CONTEXT();
    REQUIRE(isFunction(f) && threads > 0, INVALID_VALUE);
    long whole = (threads + 31) / 32 * 32, shared = std::max<long>(staticBytes(f) + dynamicBytes, 1);
    *blocks = std::min({16L, threadsPerMultiprocessor / whole, registersPerMultiprocessor / (whole * state.values["registers"]),
                        state.cards[current()->card].optInSharedBytes / shared});
    if (threads > maxThreads(f) || dynamicBytes > size_t(f->maxDynamicBytes)) *blocks = 0;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned blocksX, unsigned blocksY, unsigned blocksZ, unsigned threadsX, unsigned threadsY,
                        unsigned threadsZ, unsigned dynamicBytes, CUstream stream, void** params, void** extra) {
    ENTER_STREAM(stream);
    if (int status = state.values["exit"]) exit(status);
    REQUIRE(isFunction(f), INVALID_HANDLE);
    unsigned long long threads = 1ull * threadsX * threadsY * threadsZ;
    REQUIRE(blocksX - 1 < 0x7fffffff && blocksY - 1 < 65535 && blocksZ - 1 < 65535, INVALID_VALUE);
    REQUIRE(threadsX <= 1024 && threadsY <= 1024 && threadsZ <= 64 && threads - 1 < 1024, INVALID_VALUE);
    REQUIRE(dynamicBytes <= unsigned(f->maxDynamicBytes), INVALID_VALUE);
    REQUIRE(int(threads) <= maxThreads(f), LAUNCH_OUT_OF_RESOURCES);
    std::vector<char> packed;
    if (CUresult error = gather(*f->entry, params, extra, packed)) return error;
    state.values["blocks"] = blocksX;
    state.values["threads"] = threadsX;
    stream->work.push_back([=]() mutable {
        REQUIRE(functions.count(f), LAUNCH_FAILED);
        std::vector<void*> each;
        for (size_t offset : offsets(*f->entry)) each.push_back(packed.data() + offset);
        exposeCard(f->context->card);
        return runGrid(*f->entry, {blocksX, blocksY, blocksZ}, {threadsX, threadsY, threadsZ}, dynamicBytes, each.data());
    });
    return CUDA_SUCCESS;
}

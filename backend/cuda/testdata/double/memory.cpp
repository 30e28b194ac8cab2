// Device memory, pools, pinned memory and copies.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "double.h"

struct CUmemPoolHandle_st {
    CUdevice card;
    cuuint64_t threshold;
    // Freed memory that the pool keeps. It is as if too fragmented to use again.
    size_t cached;
    bool peerAccess;
};

namespace {

struct Allocation {
    CUcontext context;
    CUmemoryPool pool; // or null
    size_t size;
    char* mapping;
    size_t mapped;
    bool usable; // its stream has reached its allocation
    bool exposed;
};

auto& allocations = *new std::map<CUdeviceptr, Allocation>;
auto& deviceMapped = *new std::set<const void*>;
auto& pinned = *new std::map<const char*, size_t>;
const size_t page = sysconf(_SC_PAGESIZE);

size_t roundUp(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

// find returns the allocation that holds a whole range, or the end of allocations.
auto find(CUdeviceptr address, size_t size) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) return allocations.end();
    auto found = std::prev(after);
    size_t offset = address - found->first;
    return offset < found->second.size && size <= found->second.size - offset ? found : allocations.end();
}

bool isOn(CUcontext context, CUdeviceptr address, size_t size) {
    auto found = find(address, size);
    return found != allocations.end() && found->second.context->card == context->card;
}

void expose(Allocation& a) {
    if (!a.exposed) mprotect(a.mapping, a.mapped, PROT_READ | PROT_WRITE);
    a.exposed = true;
}

// reach makes a range addressable for work that is running, if it still may be used.
bool reach(CUdeviceptr address, size_t size) {
    auto found = find(address, size);
    if (found == allocations.end() || !found->second.usable) return false;
    expose(found->second);
    return true;
}

CUresult allocate(CUdeviceptr* address, size_t size, CUmemoryPool pool) {
    Card& card = state.cards[current()->card];
    REQUIRE(size > 0, INVALID_VALUE);
    REQUIRE(size <= memoryOf(current()->card) - card.used, OUT_OF_MEMORY);
    size_t mapped = roundUp(size, page), rubbish = std::min<size_t>(size, 1 << 20);
    char* mapping = static_cast<char*>(mmap(nullptr, mapped + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    REQUIRE(mapping != MAP_FAILED, OUT_OF_MEMORY);
    mapping += page;
    char* start = born(mapping + mapped - roundUp(size, 256), "memory");
    *address = CUdeviceptr(start);
    card.used += size;
    expose(allocations[*address] = {current(), pool, size, mapping, mapped, !pool, false});
    memset(start, 0xa5, rubbish);
    memset(start + size - rubbish, 0xa5, rubbish);
    hideAll();
    return CUDA_SUCCESS;
}

// release keeps the addresses reserved, so that a later use of them faults.
CUresult release(CUdeviceptr address) {
    auto found = allocations.find(address);
    REQUIRE(found != allocations.end(), INVALID_VALUE);
    Allocation& a = found->second;
    mmap(a.mapping, a.mapped, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (isLive(a.pool, "pool"))
        a.pool->cached += a.size;
    else
        state.cards[a.context->card].used -= a.size;
    state.live.erase(reinterpret_cast<void*>(address));
    allocations.erase(found);
    return CUDA_SUCCESS;
}

void trim(CUmemoryPool pool, size_t keep) {
    size_t excess = pool->cached - std::min(pool->cached, keep);
    pool->cached -= excess;
    state.cards[pool->card].used -= excess;
}

// checkHost refuses device memory, and a range that is only partly pinned.
CUresult checkHost(const void* host, size_t size) {
    const char* start = static_cast<const char*>(host);
    REQUIRE(start && find(CUdeviceptr(start), 1) == allocations.end(), INVALID_VALUE);
    for (auto [first, length] : pinned) {
        if (start >= first + length || start + size <= first) continue;
        REQUIRE(start >= first && start + size <= first + length, INVALID_VALUE);
        state.values["pinned copies"]++;
    }
    return CUDA_SUCCESS;
}

CUresult issueCopy(CUstream stream, CUdeviceptr to, bool toDevice, CUdeviceptr from, bool fromDevice, size_t size) {
    REQUIRE(to + size <= from || from + size <= to, INVALID_VALUE);
    stream->work.push_back([=] {
        REQUIRE((!toDevice || reach(to, size)) && (!fromDevice || reach(from, size)), ILLEGAL_ADDRESS);
        memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), size);
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

template <class T> CUresult issueFill(CUstream stream, CUdeviceptr to, T value, size_t count) {
    REQUIRE(to % sizeof value == 0 && isOn(current(), to, count * sizeof value), INVALID_VALUE);
    stream->work.push_back([=] {
        REQUIRE(reach(to, count * sizeof value), ILLEGAL_ADDRESS);
        std::fill_n(reinterpret_cast<T*>(to), count, value);
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

// isMapped reports whether the current context can address an allocation.
bool isMapped(const Allocation& a) {
    return a.context->card == current()->card || (a.pool ? a.pool->peerAccess : current()->peers.count(a.context));
}

} // namespace

void exposeCard(CUdevice card) {
    for (auto& [address, a] : allocations)
        if (a.context->card == card && a.usable) expose(a);
}

void hideAll() {
    for (auto& [address, a] : allocations) {
        if (a.exposed) mprotect(a.mapping, a.mapped, PROT_NONE);
        a.exposed = false;
    }
}

void releaseCached(CUcontext context) {
    for (auto& [handle, kind] : state.live)
        if (auto pool = CUmemoryPool(handle); kind == "pool" && pool->card == context->card) trim(pool, pool->threshold);
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
    ENTER_CONTEXT();
    *total = memoryOf(current()->card);
    *free = *total - state.cards[current()->card].used;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
    ENTER_CONTEXT();
    return allocate(address, size, nullptr);
}

CUresult cuMemFree(CUdeviceptr address) {
    ENTER_CONTEXT();
    if (CUresult error = drainContext()) return error;
    return release(address);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* props) {
    ENTER();
    CUmemPoolProps plain{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, props->location.id & 1}};
    REQUIRE(memcmp(props, &plain, sizeof plain) == 0, INVALID_VALUE);
    REQUIRE(state.cards[props->location.id].hasPools, NOT_SUPPORTED);
    *pool = born(new CUmemPoolHandle_st{props->location.id}, "pool");
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
    ENTER();
    REQUIRE(isLive(pool, "pool") && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, INVALID_VALUE);
    pool->threshold = *static_cast<cuuint64_t*>(value);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* access, size_t count) {
    ENTER();
    REQUIRE(isLive(pool, "pool") && count == 1 && access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE, INVALID_VALUE);
    REQUIRE(access->location.type == CU_MEM_LOCATION_TYPE_DEVICE && access->location.id == 1 - pool->card, INVALID_VALUE);
    REQUIRE(!state.values["no peer access"], INVALID_DEVICE);
    pool->peerAccess = true;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep) {
    ENTER();
    REQUIRE(isLive(pool, "pool"), INVALID_VALUE);
    trim(pool, keep);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
    ENTER();
    REQUIRE(isLive(pool, "pool"), INVALID_VALUE);
    trim(pool, 0);
    state.live.erase(pool);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool, CUstream stream) {
    ENTER_STREAM(stream);
    REQUIRE(isLive(pool, "pool") && pool->card == current()->card, INVALID_VALUE);
    if (CUresult error = allocate(address, size, pool)) return error;
    stream->work.push_back([start = *address] {
        allocations.at(start).usable = true;
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    ENTER_STREAM(stream);
    REQUIRE(allocations.count(address) && allocations[address].pool, INVALID_VALUE);
    stream->work.push_back([=] { return release(address); });
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
    ENTER();
    auto found = find(address, 1);
    REQUIRE(found != allocations.end(), INVALID_VALUE);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *static_cast<int*>(value) = found->second.context->card; break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *static_cast<CUdeviceptr*>(value) = found->first; break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *static_cast<size_t*>(value) = found->second.size; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** host, size_t size, unsigned flags) {
    ENTER_CONTEXT();
    *host = memset(born(new char[size], "host memory"), 0xa5, size);
    if (flags & CU_MEMHOSTALLOC_DEVICEMAP) deviceMapped.insert(*host);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* host) {
    ENTER_CONTEXT();
    REQUIRE(isLive(host, "host memory"), INVALID_VALUE);
    deviceMapped.erase(host);
    state.live.erase(host);
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void* host, size_t size, unsigned flags) {
    ENTER_CONTEXT();
    const char* start = static_cast<const char*>(host);
    REQUIRE(size > 0 && size % page == 0 && size_t(start) % page == 0, INVALID_VALUE);
    for (auto [first, length] : pinned) REQUIRE(start >= first + length || start + size <= first, HOST_MEMORY_ALREADY_REGISTERED);
    pinned[born(start, "pinned memory")] = size;
    if (flags & CU_MEMHOSTREGISTER_DEVICEMAP) deviceMapped.insert(host);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == 0 && deviceMapped.count(host), INVALID_VALUE);
    *address = CUdeviceptr(host);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void* host) {
    ENTER_CONTEXT();
    REQUIRE(pinned.erase(static_cast<const char*>(host)), HOST_MEMORY_NOT_REGISTERED);
    deviceMapped.erase(host);
    state.live.erase(host);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
    ENTER_STREAM(stream);
    REQUIRE(isOn(current(), to, size) && !checkHost(from, size), INVALID_VALUE);
    return issueCopy(stream, to, true, CUdeviceptr(from), false, size);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_STREAM(stream);
    REQUIRE(isOn(current(), from, size) && !checkHost(to, size), INVALID_VALUE);
    return issueCopy(stream, CUdeviceptr(to), false, from, true, size);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_STREAM(stream);
    REQUIRE(isOn(current(), to, size) && isOn(current(), from, size), INVALID_VALUE);
    return issueCopy(stream, to, true, from, true, size);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* c, CUstream stream) {
    ENTER_STREAM(stream);
    bool toDevice = c->dstMemoryType == CU_MEMORYTYPE_DEVICE, fromDevice = c->srcMemoryType == CU_MEMORYTYPE_DEVICE;
    REQUIRE((toDevice || c->dstMemoryType == CU_MEMORYTYPE_HOST) && (fromDevice || c->srcMemoryType == CU_MEMORYTYPE_HOST), INVALID_VALUE);
    REQUIRE(!c->srcXInBytes && !c->srcY && !c->dstXInBytes && !c->dstY && c->WidthInBytes <= std::min(c->dstPitch, c->srcPitch), INVALID_VALUE);
    // Within a card, a pitch that the driver did not choose may be refused.
    REQUIRE(!toDevice || !fromDevice || (c->dstPitch | c->srcPitch) % 4 == 0, INVALID_VALUE);
    CUdeviceptr to = toDevice ? c->dstDevice : CUdeviceptr(c->dstHost), from = fromDevice ? c->srcDevice : CUdeviceptr(c->srcHost);
    auto valid = [&](CUdeviceptr start, bool onDevice, size_t pitch) {
        size_t size = (c->Height - 1) * pitch + c->WidthInBytes;
        return onDevice ? isOn(current(), start, size) : !checkHost(reinterpret_cast<void*>(start), size);
    };
    REQUIRE(valid(to, toDevice, c->dstPitch) && valid(from, fromDevice, c->srcPitch), INVALID_VALUE);
    state.values["strided copies"]++;
    for (size_t y = 0; y < c->Height; y++)
        if (CUresult error = issueCopy(stream, to + y * c->dstPitch, toDevice, from + y * c->srcPitch, fromDevice, c->WidthInBytes)) return error;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t size, CUstream stream) {
    ENTER_STREAM(stream);
    REQUIRE(isLive(toContext, "context") && isLive(fromContext, "context"), INVALID_CONTEXT);
    REQUIRE(isOn(toContext, to, size) && isOn(fromContext, from, size), INVALID_VALUE);
    bool direct = isMapped(find(to, size)->second) && isMapped(find(from, size)->second);
    state.values[direct ? "direct peer copies" : "staged peer copies"]++;
    return issueCopy(stream, to, true, from, true, size);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
    ENTER_STREAM(stream);
    return issueFill(stream, to, value, count);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
    ENTER_STREAM(stream);
    return issueFill(stream, to, value, count);
}

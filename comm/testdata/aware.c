// Makes MPICH stand in for a CUDA-aware MPI, over the CUDA test double, whose
// memory faults when the host touches it. It copies through the driver, as such
// a library does, and ends the process if no context is current then.
#include <cuda.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static struct transfer {
    MPI_Request request;
    void* host; // null if the slot is free
    CUdeviceptr to;
    size_t size;
} transfers[256];

static atomic_long sends, receives;

long aware_sends(void) { return sends; }
long aware_receives(void) { return receives; }
int MPIX_Query_cuda_support(void) { return 1; }

static void require(int condition, const char* what) {
    if (condition) return;
    fprintf(stderr, "aware.c: %s failed\n", what);
    _Exit(70);
}

// Without a current context, a device's address passes for the host's and faults.
static int onDevice(const void* p) {
    CUcontext context = NULL;
    int card;
    return cuCtxGetCurrent(&context) == CUDA_SUCCESS && context &&
           cuPointerGetAttribute(&card, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (CUdeviceptr)p) == CUDA_SUCCESS;
}

static void copy(void* host, CUdeviceptr device, size_t size, int up) {
    CUstream s;
    require(cuStreamCreate(&s, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS, "cuStreamCreate");
    require((up ? cuMemcpyHtoDAsync(device, host, size, s) : cuMemcpyDtoHAsync(host, device, size, s)) == CUDA_SUCCESS, "a copy");
    require(cuStreamSynchronize(s) == CUDA_SUCCESS && cuStreamDestroy(s) == CUDA_SUCCESS, "cuStreamSynchronize");
}

static struct transfer* begin(CUdeviceptr to, size_t size) {
    struct transfer* t = transfers;
    while (t->host) require(++t < transfers + 256, "finding a slot");
    *t = (struct transfer){.host = malloc(size), .to = to, .size = size};
    return t;
}

int MPI_Isend(const void* from, int n, MPI_Datatype type, int rank, int tag, MPI_Comm comm, MPI_Request* request) {
    if (!onDevice(from)) return PMPI_Isend(from, n, type, rank, tag, comm, request);
    struct transfer* t = begin(0, n);
    copy(t->host, (CUdeviceptr)from, n, 0);
    int result = PMPI_Isend(t->host, n, type, rank, tag, comm, request);
    t->request = *request;
    sends++;
    return result;
}

int MPI_Imrecv(void* to, int n, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
    if (!onDevice(to)) return PMPI_Imrecv(to, n, type, message, request);
    struct transfer* t = begin((CUdeviceptr)to, n);
    int result = PMPI_Imrecv(t->host, n, type, message, request);
    t->request = *request;
    receives++;
    return result;
}

int MPI_Testsome(int n, MPI_Request requests[], int* ended, int indices[], MPI_Status statuses[]) {
    MPI_Request before[n];
    for (int i = 0; i < n; i++) before[i] = requests[i];
    int result = PMPI_Testsome(n, requests, ended, indices, statuses);
    for (int i = 0; i < *ended; i++) {
        for (struct transfer* t = transfers; t < transfers + 256; t++) {
            if (!t->host || t->request != before[indices[i]]) continue;
            if (t->to) copy(t->host, t->to, t->size, 1);
            free(t->host);
            t->host = NULL;
            break;
        }
    }
    return result;
}

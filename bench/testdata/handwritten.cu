// The streams, the eight kernels, reduce, scan, sort and the launch, as one writes
// them in CUDA C and CUB: fast math, no index checks, a thread for an element.
// Each run ends with a wait for the stream, as package bench's do. The script
// "versus" builds and runs it.
#include <cub/cub.cuh>
#include <functional>
#include <vector>

#include "peer.h"

constexpr int threads = 256;
static cudaStream_t stream;
static int processors;

// A benchmark's prepare sets these.
static std::function<void()> issue;
static std::function<double()> checksum;

static void check(cudaError_t status) {
  if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status)), exit(1);
}

static void finish() { check(cudaGetLastError()), check(cudaStreamSynchronize(stream)); }

static unsigned blocks(long count, long each = threads) { return (count + each - 1) / each; }

template <class T, class At>
static T* make(long count, At at) {
  std::vector<T> host(count);
  for (long i = 0; i < count; i++) host[i] = at(i);
  T* p;
  check(cudaMalloc(&p, count * sizeof(T)));
  check(cudaMemcpyAsync(p, host.data(), count * sizeof(T), cudaMemcpyHostToDevice, stream));
  finish();
  return p;
}

template <class T>
static T* filled(long count, T x = 0) { return make<T>(count, [=](long) { return x; }); }

template <class T = float>
static T* uniform(long count, float lo, float hi) { return make<T>(count, [=](long) { return T(lo + (hi - lo) * next_fraction()); }); }

template <class T>
static std::vector<T> download(const T* p, long count) {
  std::vector<T> host(count);
  check(cudaMemcpyAsync(host.data(), p, count * sizeof(T), cudaMemcpyDeviceToHost, stream));
  finish();
  return host;
}

template <class T>
static double mean(const T* p, long count) {
  double sum = 0;
  for (T x : download(p, count)) sum += x;
  return sum / count;
}

static double hash(const uint32_t* p, long count) {
  uint64_t h = 0;
  for (uint32_t x : download(p, count)) h = hashed(h, x);
  return h >> 12;
}

__device__ long element() { return (long)blockIdx.x * blockDim.x + threadIdx.x; }

enum Stream { copy, mul, add, triad };

template <Stream kind>
__global__ void stream_kernel(long n, double* __restrict__ out, const double* __restrict__ x, const double* __restrict__ y) {
  if (long i = element(); i < n) out[i] = kind == copy ? x[i] : kind == mul ? 0.4 * x[i] : kind == add ? x[i] + y[i] : x[i] + 0.4 * y[i];
}

template <Stream kind>
static void prepare_stream() {
  double *out = filled<double>(size), *x = filled(size, kind == mul ? 0.3 : kind == triad ? 0.2 : 0.1), *y = filled(size, kind == add ? 0.2 : 0.3);
  issue = [=] { stream_kernel<kind><<<blocks(size), threads, 0, stream>>>(size, out, x, y); };
  checksum = [=] { return mean(out, size); };
}

__global__ void dot(long n, double* total, const double* __restrict__ x, const double* __restrict__ y) {
  using Reduce = cub::BlockReduce<double, threads>;
  __shared__ Reduce::TempStorage storage;
  double sum = 0;
#pragma unroll 4
  for (long i = element(); i < n; i += (long)gridDim.x * threads) sum += x[i] * y[i];
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

static void prepare_dot() {
  double *total = filled<double>(1), *x = filled(size, 0.32), *y = filled(size, 0.2);
  issue = [=] {
    check(cudaMemsetAsync(total, 0, sizeof *total, stream));
    dot<<<std::min(blocks(size), 8u * processors), threads, 0, stream>>>(size, total, x, y);
  };
  checksum = [=] { return mean(total, 1) / size; };
}

__global__ void mandelbrot(int n, float* steps) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y, count = 0;
  if (column >= n || row >= n) return;
  float pixel = __fdiv_rn(3, n), re = __fmul_rn(column, pixel) - 2, im = __fmul_rn(row, pixel) - 1.5f, x = 0, y = 0;
  for (; count < 256 && x * x + y * y <= 4; count++) {
    float twice = 2 * x;
    x = x * x - y * y + re;
    y = twice * y + im;
  }
  steps[(long)row * n + column] = count;
}

static void prepare_mandelbrot() {
  float* steps = filled<float>(size * size);
  issue = [=] { mandelbrot<<<dim3(blocks(size, 16), blocks(size, 16)), dim3(16, 16), 0, stream>>>(size, steps); };
  checksum = [=] { return mean(steps, size * size); };
}

// The approximation 26.2.17 of Abramowitz and Stegun.
__device__ float cumulative(float x) {
  float t = 1 / (1 + 0.2316419f * fabsf(x));
  float series = 0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f)));
  float tail = 0.39894228f * expf(-0.5f * x * x) * t * series;
  return x > 0 ? 1 - tail : tail;
}

__global__ void blackscholes(long n, float* __restrict__ call, float* __restrict__ put, const float* __restrict__ spots,
                             const float* __restrict__ strikes, const float* __restrict__ years, float rate, float volatility) {
  long i = element();
  if (i >= n) return;
  float spot = spots[i], strike = strikes[i], t = years[i], spread = volatility * sqrtf(t);
  float d = (logf(spot / strike) + (rate + volatility * volatility / 2) * t) / spread;
  float above = cumulative(d), below = cumulative(d - spread), present = strike * expf(-rate * t);
  call[i] = spot * above - present * below;
  put[i] = present * (1 - below) - spot * (1 - above);
}

static void prepare_blackscholes() {
  float *spot = uniform(size, 5, 30), *strike = uniform(size, 1, 100), *years = uniform(size, 0.25f, 10);
  float *call = filled<float>(size), *put = filled<float>(size);
  issue = [=] { blackscholes<<<blocks(size), threads, 0, stream>>>(size, call, put, spot, strike, years, 0.02f, 0.3f); };
  checksum = [=] { return mean(call, size) + mean(put, size); };
}

// Bodies holds n of each of x, y, z and mass. A block stages as many as it has threads.
__global__ void nbody(int n, float* __restrict__ pull, const float* __restrict__ bodies, float softening) {
  __shared__ float4 staged[threads];
  auto body = [=](int i) { return i < n ? make_float4(bodies[i], bodies[n + i], bodies[2 * n + i], bodies[3 * n + i]) : make_float4(0, 0, 0, 0); };
  int i = element();
  float4 own = body(i);
  float ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += threads) {
    staged[threadIdx.x] = body(first + threadIdx.x);
    __syncthreads();
#pragma unroll 16
    for (int j = 0; j < threads; j++) {
      float4 other = staged[j];
      float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      float inverse = rsqrtf(softening + dx * dx + dy * dy + dz * dz), strength = other.w * inverse * inverse * inverse;
      ax += strength * dx, ay += strength * dy, az += strength * dz;
    }
    __syncthreads();
  }
  if (i < n) pull[i] = sqrtf(ax * ax + ay * ay + az * az);
}

static void prepare_nbody() {
  float *bodies = uniform(4 * size, 0, 1), *pull = filled<float>(size);
  issue = [=] { nbody<<<blocks(size), threads, 0, stream>>>(size, pull, bodies, 0.01f); };
  checksum = [=] { return mean(pull, size); };
}

__global__ void stencil(long n, float* __restrict__ next, const float* __restrict__ u) {
  long x = element(), y = blockIdx.y * blockDim.y + threadIdx.y, i = (blockIdx.z * n + y) * n + x;
  if (x < 1 || x > n - 2 || y < 1 || y > n - 2 || blockIdx.z < 1 || blockIdx.z > n - 2) return;
  next[i] = 0.4f * u[i] + 0.1f * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]);
}

static void prepare_stencil() {
  long cells = size * size * size;
  float *u = uniform(cells, 0, 1), *next = filled<float>(cells);
  issue = [=] { stencil<<<dim3(blocks(size, 64), blocks(size, 4), size), dim3(64, 4), 0, stream>>>(size, next, u); };
  checksum = [=] { return mean(next, cells); };
}

// with_scratch sets issue to a call of CUB, after asking it how much memory it needs.
template <class Call>
static void with_scratch(Call call) {
  size_t bytes = 0;
  check(call(nullptr, bytes));
  void* scratch = filled<char>(bytes + 1);
  issue = [=]() mutable { check(call(scratch, bytes)); };
}

__global__ void histogram(long n, uint32_t* bins, const uint8_t* __restrict__ data) {
  __shared__ uint32_t counts[threads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (long i = element(); i < n / 4; i += (long)gridDim.x * threads) {
    uchar4 four = reinterpret_cast<const uchar4*>(data)[i];
    atomicAdd(&counts[four.x], 1), atomicAdd(&counts[four.y], 1), atomicAdd(&counts[four.z], 1), atomicAdd(&counts[four.w], 1);
  }
  if (long i = n / 4 * 4 + element(); i < n) atomicAdd(&counts[data[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

static void prepare_histogram() {
  uint8_t* data = uniform<uint8_t>(size, 0, 256);
  uint32_t* bins = filled<uint32_t>(256);
  issue = [=] {
    check(cudaMemsetAsync(bins, 0, 256 * sizeof *bins, stream));
    histogram<<<std::min(blocks(size), 8u * processors), threads, 0, stream>>>(size, bins, data);
  };
  checksum = [=] { return mean(bins + 7, 1); };
}

// A block of 16 × 16 threads computes 64 × 64 of the product, and each thread keeps 4 × 4 in registers.
__global__ void matmul(long n, float* __restrict__ c, const float* __restrict__ a, const float* __restrict__ b) {
  constexpr int tile = 64, depth = 16;
  __shared__ __align__(16) float left[depth][tile + 4], right[depth][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const long top = blockIdx.y * tile, side = blockIdx.x * tile;
  auto at = [=](const float* m, long row, long column) { return row < n && column < n ? m[row * n + column] : 0; };
  float sums[4][4] = {};
  for (long first = 0; first < n; first += depth) {
    for (int i = 0; i < tile; i += 16) left[x][i + y] = at(a, top + i + y, first + x), right[y][i + x] = at(b, first + y, side + i + x);
    __syncthreads();
#pragma unroll
    for (int j = 0; j < depth; j++)
      for (int r = 0; r < 4; r++)
        for (int s = 0; s < 4; s++) sums[r][s] += left[j][4 * y + r] * right[j][4 * x + s];
    __syncthreads();
  }
  for (int r = 0; r < 4; r++)
    for (int s = 0; s < 4; s++)
      if (long row = top + 4 * y + r, column = side + 4 * x + s; row < n && column < n) c[row * n + column] = sums[r][s];
}

static void prepare_matmul() {
  float *a = uniform(size * size, 0, 1), *b = uniform(size * size, 0, 1), *c = filled<float>(size * size);
  issue = [=] { matmul<<<dim3(blocks(size, 64), blocks(size, 64)), dim3(16, 16), 0, stream>>>(size, c, a, b); };
  checksum = [=] { return mean(c, size * size); };
}

// CUB is quickest with a count of 32 bits.
static int count() {
  if (size > INT32_MAX) fprintf(stderr, "the size must be below 2^31\n"), exit(1);
  return size;
}

static void prepare_reduce() {
  uint32_t *src = make<uint32_t>(size, scrambled), *sum = filled<uint32_t>(1);
  with_scratch([=](void* scratch, size_t& bytes) { return cub::DeviceReduce::Sum(scratch, bytes, src, sum, count(), stream); });
  checksum = [=] { return hash(sum, 1); };
}

static void prepare_scan() {
  uint32_t *src = make<uint32_t>(size, scrambled), *dst = filled<uint32_t>(size);
  with_scratch([=](void* scratch, size_t& bytes) { return cub::DeviceScan::InclusiveSum(scratch, bytes, src, dst, count(), stream); });
  checksum = [=] { return hash(dst, size); };
}

static void prepare_sort() {
  uint32_t *src = make<uint32_t>(size, scrambled), *dst = filled<uint32_t>(size);
  with_scratch([=](void* scratch, size_t& bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, src, dst, count(), 0, 32, stream); });
  checksum = [=] { return hash(dst, size); };
}

__global__ void empty() {}

template <bool waited>
static void prepare_launch() {
  issue = [] {
    for (long i = 0; i < size; i++) {
      empty<<<1, threads, 0, stream>>>();
      if (waited) finish();
    }
  };
  checksum = [] { return 0.0; };
}

template <void (*prepare)()>
static Benchmark benchmark(const char* name) {
  auto start = [] {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    prepare();
  };
  return {name, start, [] { issue(), finish(); }, [] { return checksum(); }};
}

int main(int argc, char** argv) {
  const Benchmark all[] = {
      benchmark<prepare_stream<copy>>("copy"),
      benchmark<prepare_stream<mul>>("mul"),
      benchmark<prepare_stream<add>>("add"),
      benchmark<prepare_stream<triad>>("triad"),
      benchmark<prepare_dot>("dot"),
      benchmark<prepare_mandelbrot>("mandelbrot"),
      benchmark<prepare_blackscholes>("blackscholes"),
      benchmark<prepare_nbody>("nbody"),
      benchmark<prepare_stencil>("stencil"),
      benchmark<prepare_histogram>("histogram"),
      benchmark<prepare_matmul>("matmul"),
      benchmark<prepare_reduce>("reduce"),
      benchmark<prepare_scan>("scan"),
      benchmark<prepare_sort>("sort"),
      benchmark<prepare_launch<true>>("launch-blocking"),
      benchmark<prepare_launch<false>>("launch-queued"),
      benchmark<prepare_launch<true>>("launch-waited"),
      {},
  };
  return serve(argc, argv, all);
}

// The group "newcomer" in C with OpenMP: the loops of internal/kernels/newcomer.go,
// no more tuned than they are. Sizes that are arguments there are unknown to the
// compiler here too. The script "versus" builds and runs it.
#include <math.h>

#include "peer.h"

static void *allocate(long count, size_t each) {
  void *p = calloc(count, each);
  if (!p) perror("calloc"), exit(1);
  return p;
}

static float *random_floats(long count, float limit) {
  float *p = allocate(count, sizeof *p);
  for (long i = 0; i < count; i++) p[i] = limit * next_fraction();
  return p;
}

static volatile const long dims = 8, clusters = 16, columns = 500;

static uint8_t *image, *new_image;

static void random_image(float limit) {
  image = allocate(size, size), new_image = allocate(size, size);
  for (long i = 0; i < size * size; i++) image[i] = limit * next_fraction();
}

static void prepare_blur(void) { random_image(256); }
static void prepare_life(void) { random_image(2); }

static double hash_image(void) {
  uint64_t hash = 0;
  for (long i = 0; i < size * size; i++) hash = hashed(hash, new_image[i]);
  return hash >> 12;
}

static inline int clamp(int x, int most) { return x < 0 ? 0 : x > most ? most : x; }

static void blur(void) {
  static const int weights[5] = {1, 4, 6, 4, 1};
  const uint8_t *restrict from = image;
  uint8_t *restrict to = new_image;
  const int n = size;
#pragma omp parallel for
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      int sum = 0;
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) sum += weights[dy + 2] * weights[dx + 2] * from[(long)clamp(y + dy, n - 1) * n + clamp(x + dx, n - 1)];
      to[(long)y * n + x] = sum / 256;
    }
}

static void life(void) {
  const uint8_t *restrict from = image;
  uint8_t *restrict to = new_image;
  const long n = size;
#pragma omp parallel for
  for (long i = 0; i < n * n; i++) {
    long x = i % n, y = i / n;
    int neighbours = 0;
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++)
        if (dx || dy) neighbours += from[(y + dy + n) % n * n + (x + dx + n) % n];
    to[i] = neighbours == 3 || (neighbours == 2 && from[i]);
  }
}

static float *points, *centres;
static int32_t *labels;

static void prepare_kmeans(void) {
  centres = random_floats(clusters * dims, 1);
  points = random_floats(size * dims, 1);
  labels = allocate(size, sizeof *labels);
}

static void kmeans(void) {
  const long width = dims, count = clusters;
#pragma omp parallel for
  for (long i = 0; i < size; i++) {
    int nearest = 0;
    float least = 1e30f;
    for (int c = 0; c < count; c++) {
      float distance = 0;
      for (long d = 0; d < width; d++) {
        float gap = points[i * width + d] - centres[c * width + d];
        distance += gap * gap;
      }
      if (distance < least) nearest = c, least = distance;
    }
    labels[i] = nearest;
  }
}

static double weigh_labels(void) {
  double sum = 0;
  for (long i = 0; i < size; i++) sum += weighted(i, labels[i]);
  return sum / size;
}

static float *scores, *chances;

static void prepare_softmax(void) { scores = random_floats(size * columns, 8), chances = allocate(size * columns, sizeof *chances); }

static void softmax(void) {
  const long width = columns;
#pragma omp parallel for
  for (long r = 0; r < size; r++) {
    const float *restrict row = scores + r * width;
    float *restrict out = chances + r * width, highest = row[0], sum = 0;
    for (long c = 0; c < width; c++) highest = fmaxf(highest, row[c]);
    for (long c = 0; c < width; c++) sum += out[c] = expf(row[c] - highest);
    for (long c = 0; c < width; c++) out[c] /= sum;
  }
}

static double weigh_chances(void) {
  double sum = 0;
  for (long i = 0; i < size * columns; i++) sum += weighted(i, chances[i]);
  return sum / (size * columns);
}

enum { reflected, absorbed, transmitted };
static uint32_t fates[3];

static inline float xorshift(uint32_t *x) {
  *x ^= *x << 13, *x ^= *x >> 17, *x ^= *x << 5;
  return (float)((*x >> 8) + 1) / (1 << 24);
}

static inline int fate(uint32_t random) {
  for (float depth = 0, cosine = 1;; cosine = 2 * xorshift(&random) - 1) {
    depth -= cosine * logf(xorshift(&random));
    if (depth < 0) return reflected;
    if (depth > 4) return transmitted;
    if (xorshift(&random) > 0.9f) return absorbed;
  }
}

static void prepare_photons(void) {}

static void photons(void) {
  memset(fates, 0, sizeof fates);
#pragma omp parallel for reduction(+ : fates)
  for (long i = 0; i < size; i++) fates[fate((uint32_t)i * 2654435761u | 1)]++;
}

static double weigh_fates(void) { return (weighted(0, fates[0]) + weighted(1, fates[1]) + weighted(2, fates[2])) / 3; }

typedef struct {
  float place[3], velocity[3], drag;
  int32_t bounces;
} Ball;
static Ball *balls, *moved;

static void prepare_bounce(void) {
  balls = allocate(size, sizeof *balls), moved = allocate(size, sizeof *moved);
  for (Ball *b = balls; b < balls + size; b++) {
    for (int axis = 0; axis < 3; axis++) b->place[axis] = next_fraction(), b->velocity[axis] = 2 * next_fraction() - 1;
    b->drag = next_fraction();
  }
}

static void bounce(void) {
  const float step = 0.125f;
#pragma omp parallel for
  for (long i = 0; i < size; i++) {
    Ball b = balls[i];
    b.velocity[2] -= 9.81f * step;
    for (int axis = 0; axis < 3; axis++) {
      b.velocity[axis] *= 1 - b.drag * step;
      b.place[axis] += b.velocity[axis] * step;
      if (b.place[axis] < 0 || b.place[axis] > 1) b.velocity[axis] = -b.velocity[axis], b.bounces++;
    }
    moved[i] = b;
  }
}

static double weigh_balls(void) {
  double sum = 0;
  for (long i = 0; i < size; i++) {
    float figure = moved[i].drag + moved[i].bounces;
    for (int axis = 0; axis < 3; axis++) figure += moved[i].place[axis] + moved[i].velocity[axis];
    sum += weighted(i, figure);
  }
  return sum / size;
}

int main(int argc, char **argv) {
  const Benchmark all[] = {
      {"blur", prepare_blur, blur, hash_image},
      {"life", prepare_life, life, hash_image},
      {"kmeans", prepare_kmeans, kmeans, weigh_labels},
      {"softmax", prepare_softmax, softmax, weigh_chances},
      {"photons", prepare_photons, photons, weigh_fates},
      {"bounce", prepare_bounce, bounce, weigh_balls},
      {0},
  };
  return serve(argc, argv, all);
}

// What the programs that "guanaco bench --peer" starts have in common: the
// protocol of bench.Program, and the inputs and checksums of package bench.
// It is both C and C++.
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A run returns when its work is done.
typedef struct {
  const char *name;
  void (*prepare)(void), (*run)(void);
  double (*checksum)(void);
} Benchmark;

static long size;

static uint32_t generator = 1;
static inline float next_fraction(void) {
  generator = 1664525 * generator + 1013904223;
  return (float)(generator >> 8) / (1 << 24);
}

static inline uint32_t scrambled(long i) {
  uint64_t x = (uint64_t)(i + 1) * 0x9E3779B97F4A7C15;
  return (uint32_t)((x ^ x >> 32) * 0xD6E8FEB86659FD93 >> 32);
}

// The term of bench.Weighted for element i.
static inline double weighted(long i, double x) { return (x > 0 ? x : -2 * x) * ((uint32_t)(i + 1) * 2654435761u) / (1u << 31); }

// A step of bench.Hash, whose result is the last one shifted right by 12.
static inline uint64_t hashed(uint64_t hash, uint64_t x) {
  hash = (hash + x + 1) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

static double time_runs(const Benchmark *b, long runs) {
  double start = now();
  while (runs-- > 0) b->run();
  return now() - start;
}

// serve is main. The list ends with a benchmark that has no name.
static int serve(int argc, char **argv, const Benchmark *b) {
  if (argc != 3 || (size = atol(argv[2])) < 1) return fprintf(stderr, "usage: guanaco bench --peer %s\n", argv[0]), 2;
  while (b->name && strcmp(b->name, argv[1])) b++;
  if (!b->name) return puts("absent"), 0;
  b->prepare();
  puts("ready");
  char line[64];
  while (fflush(stdout), fgets(line, sizeof line, stdin)) {
    long runs;
    printf("%.17g\n", sscanf(line, "run %ld", &runs) == 1 ? time_runs(b, runs) : b->checksum());
  }
  return 0;
}

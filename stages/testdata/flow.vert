#version 450
layout(location = 0) in int x;
layout(location = 0) out ivec4 a;
layout(location = 1) out ivec4 b;
int calls;

int cases(int v) {
  int r = 0;
  switch (v & 7) {
  case 1: r += 1;
  default: r += 10; if (v > 8) break;
  case 2: case 3: r += 100; break;
  case 5: return -1;
  case 6: break;
  }
  return r;
}

int collatz(int v) {
  int steps = 0;
  while (v > 1) {
    steps++;
    if (v % 2 == 0) { v /= 2; continue; }
    v = 3 * v + 1;
  }
  return steps;
}

int search(int v) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 3; j++)
      if (i * j + j == v) return 10 * i + j;
  return -1;
}

void swap(inout int p, inout int q) { int t = p; p = q; q = t; calls++; }

void main() {
  int p = 1, q = 2, n = x;
  do swap(p, q); while (--n > 0);
  int small[4] = int[](5, 6, 7, 8), big[64];
  const int primes[6] = int[](2, 3, 5, 7, 11, 13);
  small[x] = 0;
  for (int i = 0; i < x; i++) big[4 * i] = i + 1;
  a = ivec4(cases(x), collatz(x), search(x), 10 * p + q);
  b = ivec4(calls, small[3] + small[x / 4], big[2 * x], primes[x - 1]);
}

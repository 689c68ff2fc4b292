#include "hook/molecule/model/superpose.h"

#include <math.h>
#include <stdbool.h>

/* Jacobi's method converges quadratically, in about five sweeps. */
enum { MOST_SWEEPS = 30 };

static void rotate(double *a, double *b, double cosine, double sine) {
  double first = *a;
  *a = cosine * first - sine * *b;
  *b = sine * first + cosine * *b;
}

/* Leaves the eigenvalues on the diagonal, and turns the columns of `vectors` with them. */
static void diagonalise(double m[4][4], double vectors[4][4]) {
  bool turned = true;
  for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
    double scale = fabs(m[0][0]) + fabs(m[1][1]) + fabs(m[2][2]) + fabs(m[3][3]);
    turned = false;
    for (int p = 0; p < 3; p++)
      for (int q = p + 1; q < 4; q++) {
        if (!(fabs(m[p][q]) > 1e-17 * scale))
          continue;
        double half = (m[q][q] - m[p][p]) / 2;
        double tangent = m[p][q] / (half + copysign(sqrt(half * half + m[p][q] * m[p][q]), half));
        double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
        for (int k = 0; k < 4; k++) {
          rotate(&m[k][p], &m[k][q], cosine, sine);
          rotate(&vectors[k][p], &vectors[k][q], cosine, sine);
        }
        for (int k = 0; k < 4; k++)
          rotate(&m[p][k], &m[q][k], cosine, sine);
        m[p][q] = m[q][p] = 0;
        turned = true;
      }
  }
}

tug_superposition tug_superpose(const double correlation[9]) {
  const double *c = correlation, trace = c[0] + c[4] + c[8];
  double m[4][4] = {{trace}}, vectors[4][4] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
  for (int a = 0; a < 3; a++) {
    int next = (a + 1) % 3, last = (a + 2) % 3;
    m[0][a + 1] = m[a + 1][0] = c[3 * last + next] - c[3 * next + last];
    for (int b = 0; b < 3; b++)
      m[a + 1][b + 1] = c[3 * a + b] + c[3 * b + a] - (a == b ? trace : 0);
  }
  diagonalise(m, vectors);
  int best = 0;
  for (int k = 1; k < 4; k++)
    best = m[k][k] > m[best][best] ? k : best;
  tug_superposition fit = {.margin = HUGE_VAL};
  for (int k = 0; k < 4; k++)
    fit.margin = k == best ? fit.margin : fmin(fit.margin, m[best][best] - m[k][k]);
  const double w = vectors[0][best], v[3] = {vectors[1][best], vectors[2][best], vectors[3][best]};
  for (int a = 0; a < 3; a++) {
    int next = (a + 1) % 3, last = (a + 2) % 3;
    fit.rotation[a][a] = 1 - 2 * (v[next] * v[next] + v[last] * v[last]);
    fit.rotation[a][next] = 2 * (v[a] * v[next] - w * v[last]);
    fit.rotation[next][a] = 2 * (v[a] * v[next] + w * v[last]);
  }
  return fit;
}

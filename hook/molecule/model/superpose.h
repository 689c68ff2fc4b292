/* The rotation that best lays one set of positions on another, by Horn's quaternion method
 * (J. Opt. Soc. Am. A 4, 629). It is never a reflection. */
#ifndef TUG_MOLECULE_MODEL_SUPERPOSE_H
#define TUG_MOLECULE_MODEL_SUPERPOSE_H

typedef struct tug_superposition {
  double rotation[3][3];
  /* How far the best fit stands above the next stationary one. It is 0 where many rotations fit
   * alike, as for atoms on a line. */
  double margin;
} tug_superposition;

/* `correlation` holds the weighted sum of y_a r_b at 3 a + b, with either set centred. The rotation
 * R minimises the weighted sum of |y - R r|^2. */
tug_superposition tug_superpose(const double correlation[9]);

#endif

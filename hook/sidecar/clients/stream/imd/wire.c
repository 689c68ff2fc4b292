#include "hook/sidecar/clients/stream/imd/wire.h"

#include <arpa/inet.h>
#include <string.h>

static bool has(const tug_imd_format *format, uint32_t field) {
  return format->fields & field;
}

static char *put_header(char *at, tug_imd_type type, int32_t value) {
  const uint32_t header[2] = {htonl(type), htonl((uint32_t)value)};
  return mempcpy(at, header, sizeof header);
}

static char *put_floats(char *at, const double *values, int count, double scale) {
  for (int i = 0; i < count; i++)
    at = mempcpy(at, &(float){(float)(scale * values[i])}, sizeof(float));
  return at;
}

char *tug_imd_interleave(const float *planar, int32_t atom_count, const int32_t *ids, int32_t count,
                         float scale, char *to) {
  size_t all = (size_t)atom_count;
  for (int32_t j = 0; j < count; j++) {
    const float *x = &planar[ids[j]];
    const float vector[3] = {scale * x[0], scale * x[all], scale * x[2 * all]};
    to = mempcpy(to, vector, sizeof vector);
  }
  return to;
}

static char *put_vectors(char *at, tug_imd_type type, const tug_imd_format *format,
                         const float *planar, float scale) {
  return tug_imd_interleave(planar, format->atom_count, format->ids, format->count, scale,
                            put_header(at, type, format->count));
}

static char *put_energies(char *at, const tug_snapshot *snapshot, double scale) {
  const tug_energies e = snapshot->energies ? *snapshot->energies : (tug_energies){0};
  const double terms[] = {e.total, e.potential, e.van_der_waals, e.electrostatic,
                          e.bond,  e.angle,     e.dihedral,      e.improper};
  at = put_header(at, TUG_IMD_ENERGIES, 1);
  at = mempcpy(at, &(int32_t){(int32_t)(snapshot->evaluation->step & INT32_MAX)}, sizeof(int32_t));
  return put_floats(put_floats(at, &e.temperature, 1, 1), terms, 8, scale);
}

size_t tug_imd_frame_room(const tug_imd_format *format) {
  const size_t all_but_vectors = 6 * TUG_IMD_HEADER_BYTES + 24 + 40 + 36;
  size_t arrays =
      1 + (size_t)has(format, TUG_FIELD_VELOCITIES) + (size_t)has(format, TUG_FIELD_TOTALS);
  return all_but_vectors + arrays * 3 * sizeof(float) * (size_t)format->count;
}

size_t tug_imd_put_greeting(const tug_imd_format *format, char *to) {
  /* The version is not swapped: from it, the viewer learns our byte order. */
  const uint32_t handshake[2] = {htonl(TUG_IMD_HANDSHAKE), (uint32_t)format->version};
  const uint8_t session[] = {true,
                             has(format, TUG_FIELD_ENERGIES),
                             true,
                             true,
                             format->wrapped,
                             has(format, TUG_FIELD_VELOCITIES),
                             has(format, TUG_FIELD_TOTALS)};
  char *at = mempcpy(to, handshake, sizeof handshake);
  if (format->version == 3)
    at = mempcpy(put_header(at, TUG_IMD_SESSION, sizeof session), session, sizeof session);
  return (size_t)(at - to);
}

size_t tug_imd_put_frame(const tug_imd_format *format, const tug_snapshot *snapshot, char *to) {
  double scale = tug_imd_energy_scale(format->version);
  char *at = to;
  if (format->version == 3) {
    at = put_header(at, TUG_IMD_TIME, 1);
    at = mempcpy(at, &snapshot->evaluation->dt, sizeof snapshot->evaluation->dt);
    at = mempcpy(at, &snapshot->evaluation->time, sizeof snapshot->evaluation->time);
    at = mempcpy(at, &snapshot->evaluation->step, sizeof snapshot->evaluation->step);
  }
  /* Version 2 has no other place for the step. */
  if (format->version == 2 || has(format, TUG_FIELD_ENERGIES))
    at = put_energies(at, snapshot, scale);
  if (format->version == 3)
    at = put_floats(put_header(at, TUG_IMD_BOX, 1), snapshot->evaluation->cell, 9, 1);
  at = put_vectors(at, TUG_IMD_COORDINATES, format, snapshot->positions, 1);
  if (has(format, TUG_FIELD_VELOCITIES))
    at = put_vectors(at, TUG_IMD_VELOCITIES, format, snapshot->velocities, 1);
  if (has(format, TUG_FIELD_TOTALS))
    at = put_vectors(at, TUG_IMD_FORCES, format, snapshot->forces, (float)scale);
  return (size_t)(at - to);
}

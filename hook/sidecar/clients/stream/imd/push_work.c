#include "hook/sidecar/clients/stream/imd/push_work.h"

tug_status tug_push_work_create(tug_push_work *self, const tug_run *run, int32_t capacity,
                                tug_error *error) {
  tug_push_log_name(&self->log, run, "imd");
  self->atoms = calloc((size_t)capacity, sizeof *self->atoms);
  self->spare = calloc((size_t)capacity, sizeof *self->spare);
  self->places = calloc((size_t)run->structure->atom_count, sizeof *self->places);
  return self->atoms && self->spare && self->places ? TUG_OK : TUG_NO_MEMORY(error);
}

void tug_push_work_destroy(tug_push_work *self) {
  tug_push_log_close(&self->log);
  free(self->atoms);
  free(self->spare);
  free(self->places);
}

static void write_row(tug_push_work *self, const tug_pushed_atom *atom, const double force[3]) {
  char id[16];
  snprintf(id, sizeof id, "%d", atom->id);
  tug_push_log_add(&self->log, self->step, id, force, atom->work);
}

static void end_pushes(tug_push_work *self) {
  for (const tug_pushed_atom *atom = self->atoms; atom < self->atoms + self->count; atom++) {
    self->places[atom->id] = 0;
    if (!atom->goes_on)
      write_row(self, atom, (double[3]){0});
  }
  self->count = 0;
}

/* The engine may have wrapped the atom, which is no move. */
static double work_between(const tug_pushed_atom *from, const tug_pushed_atom *to,
                           const tug_cell *cell, const double vectors[9]) {
  double back[3], images[3];
  for (int c = 0; c < 3; c++)
    back[c] = from->position[c] - to->position[c];
  tug_cell_images(cell, back, images);
  tug_cell_shift(vectors, (double[3]){-images[0], -images[1], -images[2]}, back);
  return -(tug_dot(from->force, back) + tug_dot(to->force, back)) / 2;
}

void tug_push_work_step(tug_push_work *self, const tug_evaluation *evaluation, const tug_list *list,
                        const double *forces, const double *positions) {
  tug_cell cell;
  bool follows =
      list->count && evaluation->kind == TUG_NEXT && tug_cell_make(evaluation->cell, &cell);
  self->step = evaluation->step;
  for (ptrdiff_t j = 0; j < list->count; j++) {
    tug_pushed_atom *atom = &self->spare[j];
    *atom = (tug_pushed_atom){.id = list->ids[j]};
    int32_t place = self->places[atom->id];
    tug_pushed_atom *before = place ? &self->atoms[place - 1] : NULL;
    bool changed = !before;
    for (ptrdiff_t c = 0; c < 3; c++) {
      atom->position[c] = positions[j + c * list->count];
      atom->force[c] = forces[3 * j + c];
      changed = changed || atom->force[c] != before->force[c];
    }
    if (before) {
      atom->work =
          before->work + (follows ? work_between(before, atom, &cell, evaluation->cell) : 0);
      before->goes_on = true;
    }
    if (changed)
      write_row(self, atom, atom->force);
  }
  end_pushes(self);
  tug_pushed_atom *now = self->spare;
  self->spare = self->atoms;
  self->atoms = now;
  for (self->count = 0; self->count < list->count; self->count++)
    self->places[now[self->count].id] = self->count + 1;
}

void tug_push_work_stop(tug_push_work *self) {
  self->step++;
  end_pushes(self);
}

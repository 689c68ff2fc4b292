/* The parts of `mdtug doctor`, and how they report. */
#ifndef TUG_CLI_DOCTOR_H
#define TUG_CLI_DOCTOR_H

#include "hook/sidecar/clients/report.h"

#include <sys/types.h>

/* A note limits what can be done here. A problem will make runs fail. */
typedef enum tug_grade { TUG_FINE, TUG_NOTE, TUG_PROBLEM } tug_grade;

typedef struct tug_doctor {
  tug_report report;
  int problems;
  char runtime_folder[100]; /* empty if it cannot be used */
} tug_doctor;

/* Any grade but TUG_FINE has a remedy. */
void tug_doctor_find(tug_doctor *doctor, const char *topic, tug_grade grade, const char *remedy,
                     const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Reaps a child, and kills it if it takes too long. True if it exited with 0. */
bool tug_doctor_await(pid_t child);

void tug_doctor_examine_gpu(tug_doctor *doctor);
void tug_doctor_examine_engines(tug_doctor *doctor);

#endif

#!/usr/bin/env bash
# Submits itself again until the run is complete: sbatch job.sbatch CONF.yaml -- ENGINE ARGS...
# Put Slurm's options here, since those on sbatch's command line hold for the first job only.
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@300

mdtug run "$@" &
job=$!
# Slurm sends this script SIGUSR1 300 s before the time limit, and SIGTERM on scancel.
out_of_time=
trap 'kill -TERM "$job"; interrupted=yes out_of_time=yes' USR1
trap 'kill -TERM "$job"; interrupted=yes out_of_time=' TERM

# A trapped signal ends the wait early.
interrupted=yes
while [ "$interrupted" ]; do
  interrupted=
  wait "$job"
  status=$?
done

if [ "$out_of_time" ]; then
  # A task of an array submits only itself, and so goes on as the same replica.
  exec sbatch ${SLURM_ARRAY_TASK_ID:+"--array=$SLURM_ARRAY_TASK_ID"} "$0" "$@"
fi
exit "$status"

#!/bin/sh
# The windows as a Slurm array: sbatch umbrella.sbatch [LAMMPS OPTIONS]
#SBATCH --array=0-7
#SBATCH --ntasks=4
window=$SLURM_ARRAY_TASK_ID
exec mpirun -n "$SLURM_NTASKS" lmp -in umbrella.lmp -var window "$window" -log "log.$window" "$@"

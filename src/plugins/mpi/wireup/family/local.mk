# Spawned steps, in srun.

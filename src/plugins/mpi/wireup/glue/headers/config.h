/*
 * Slurm's internal headers include their build's config.h, and need none of it.
 */

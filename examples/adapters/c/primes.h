extern long divisions;

/* The number of primes below a limit, or -1 if the limit is negative. */
int count_primes(int below);

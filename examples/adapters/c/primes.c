/* The code under test. It is a file of its own, so the compiler cannot lift it out of the timed loop. */
#include "primes.h"

long divisions;

static int is_prime(int number) {
    for (long divisor = 2; divisor * divisor <= number; divisor++) {
        divisions++;
        if (number % divisor == 0) return 0;
    }
    return 1;
}

int count_primes(int below) {
    if (below < 0) return -1;
    int found = 0;
    for (int number = 2; number < below; number++) found += is_prime(number);
    return found;
}

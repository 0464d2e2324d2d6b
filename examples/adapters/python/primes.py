"""The code under test."""

divisions = 0


def count_primes(below: int) -> int:
    global divisions
    if below < 0:
        raise ValueError("the limit is negative")
    found = 0
    for number in range(2, below):
        divisor = 2
        while divisor * divisor <= number:
            divisions += 1
            if number % divisor == 0:
                break
            divisor += 1
        else:
            found += 1
    return found

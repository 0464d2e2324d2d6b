// The code under test.
const counters = { divisions: 0 };

function countPrimes(below) {
  if (below < 0) throw new RangeError("the limit is negative");
  let found = 0;
  numbers: for (let number = 2; number < below; number++) {
    for (let divisor = 2; divisor * divisor <= number; divisor++) {
      counters.divisions++;
      if (number % divisor === 0) continue numbers;
    }
    found++;
  }
  return found;
}

module.exports = { countPrimes, counters };

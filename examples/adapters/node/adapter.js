// A perfgate adapter for Node. It says what it observed, and never whether that is right.
const readline = require("node:readline");
const { countPrimes, counters } = require("./primes.js");

const ENVELOPE = {
  formatVersion: 1,
  implementation: { id: "primes-node", version: "1" },
  capabilities: ["stream"],
};
const METRICS = [
  { id: "run.elapsed", unit: "ns/iteration", primary: true, pairedOnly: ["portable"] },
  { id: "run.divisions", unit: "count/iteration", exact: true },
];

function measure(below, asked) {
  let value;
  for (let i = 0; i < asked.warmupIterations; i++) countPrimes(below);
  counters.divisions = 0;
  const start = process.hrtime.bigint();
  for (let i = 0; i < asked.iterations; i++) value = countPrimes(below);
  const elapsed = Number(process.hrtime.bigint() - start);
  const totals = { "run.elapsed": elapsed, "run.divisions": counters.divisions };
  const metrics = asked.metrics.map((metric) => ({ ...metric, value: totals[metric.id] / asked.iterations }));
  // With the last timed result, the driver can see that the timed code did the work.
  return { status: "ok", value, measurement: { profile: asked.profile, metrics } };
}

function observe({ input, measurement }) {
  if (!Number.isInteger(input?.below)) return { status: "error", detail: "The input must be {below: INTEGER}." };
  try {
    return measurement ? measure(input.below, measurement) : { status: "ok", value: countPrimes(input.below) };
  } catch (error) {
    if (!(error instanceof RangeError)) return { status: "error", detail: String(error) };
    return { status: "rejected", diagnostics: [{ phase: "runtime", code: "negative-limit" }] };
  }
}

function send(fields) {
  process.stdout.write(JSON.stringify({ ...ENVELOPE, ...fields }) + "\n");
}

if (process.argv.at(-1) === "--describe") {
  send({ performanceProfiles: ["portable"], metrics: METRICS });
} else {
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const { requestDigest, cases } = JSON.parse(line);
    const observations = Object.fromEntries(cases.map((one) => [one.id, observe(one)]));
    send({ requestDigest, observations, origins: [require.resolve("./primes.js")] });
  });
}

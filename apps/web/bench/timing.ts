/** The process's, in microseconds. */
export function processorTime(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** The processor time of `work`. */
export function seconds(work: () => void): number {
  const start = processorTime();
  work();
  return (processorTime() - start) / 1e6;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** Prints a line as the Rust benchmarks do. */
export function report(name: string, figure: number, side: "at most" | "at least", bound: number, basis: string): void {
  const isMet = side === "at most" ? figure <= bound : figure >= bound;
  console.log(`figure | ${name} | ${figure.toFixed(2)} | ${side} ${bound}: ${isMet ? "met" : "MISSED"} | ${basis}`);
}

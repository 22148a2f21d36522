import "./catch-up.ts";

// One at a time, as those that are timed need the machine to themselves.
await import("./rally.ts");
await import("./sizes.ts");

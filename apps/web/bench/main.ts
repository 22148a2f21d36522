import "./catch-up.ts";

// Only now, as that one is timed and needs the machine to itself.
await import("./sizes.ts");

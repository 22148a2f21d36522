//! The TypeScript declarations that an export writes.

mod typescript;

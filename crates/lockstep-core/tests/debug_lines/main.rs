//! Debug lines, of a world whose readings each test sets.

mod bodies;
mod marks;
mod shapes;
mod world;

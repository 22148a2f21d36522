//! Baking, on glTF files that the tests write.

mod bad_files;
mod buffers;
mod meshes;
mod model;
mod roles;
mod shapes;
mod transforms;
mod worlds;
